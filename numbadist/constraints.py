"""Sets of values, as in torch.distributions.constraints. A distribution's `support` is one.

Notes
-----
Sets of vectors and matrices allow for rounding, by the amount ρ that it can change a sum of K
numbers taken in any order. In float64, ρ is 0. In float32 it is (K + 128)·2⁻²⁴, which is 0.003 for
a softmax over 50,000 classes, and never more than 2⁻⁷. Proportions and unit vectors in float16 get
a further 2⁻⁹.

The precision is read from the numbers themselves, so a float32 result is judged the same after it
is converted to float64. The densities of the multivariate families, `Generator.choice` and
`Generator.multinomial` make the same allowance. No rule depends on the scales of the variables.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from operator import ge, gt, le, lt
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numbadist._autodiff import refuse_autodiff
from numbadist._engine.backend import Array, Backend, CudaArray
from numbadist._engine.casts import cast, widened
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of
from numbadist._math.rounding import ASYMMETRY, SLACK, rounding_of_entries, rounding_of_shares

__all__ = [
    "Constraint",
    "MixtureSameFamilyConstraint",
    "boolean",
    "cat",
    "corr_cholesky",
    "corr_matrix",
    "dependent",
    "dependent_property",
    "greater_than",
    "greater_than_eq",
    "half_open_interval",
    "independent",
    "integer_interval",
    "interval",
    "is_dependent",
    "less_than",
    "lower_cholesky",
    "lower_triangular",
    "multinomial",
    "nonnegative",
    "nonnegative_integer",
    "one_hot",
    "positive",
    "positive_definite",
    "positive_integer",
    "positive_semidefinite",
    "real",
    "real_vector",
    "simplex",
    "sphere",
    "square",
    "stack",
    "symmetric",
    "unit_interval",
]


Bound: TypeAlias = float | np.number | Sequence[float] | np.ndarray | CudaArray
Booleans: TypeAlias = NDArray[np.bool_]
"""An answer for each event. It is a NumPy scalar if there is only one."""


class Constraint:
    """A set of values, such as the support of a distribution or the range of a parameter.

    Attributes
    ----------
    is_discrete : bool
        Whether the values are discrete, as integers are.
    event_dim : int
        The number of last axes that make one value: 0 for numbers, 1 for vectors and 2 for
        matrices.
    """

    is_discrete = False
    event_dim = 0

    def check(self, value: ArrayLike) -> Booleans:
        """Test which values lie in the set.

        Parameters
        ----------
        value : array_like
            The values to test. Their last `event_dim` axes make one value.

        Returns
        -------
        array of bool
            One answer for each value.
        """
        raise NotImplementedError(f"{type(self).__name__} has no check")


def _gpu_of(part: object) -> Backend | None:
    """The device of an array, or of the first bound within a constraint that is on a GPU."""
    if hasattr(part, "__cuda_array_interface__"):
        return backend_of(part)
    if not isinstance(part, Constraint):
        return None
    inner = (p for own in vars(part).values() for p in (own if type(own) is list else [own]))
    return next(filter(None, map(_gpu_of, inner)), None)


class _Set(Constraint):
    """A subclass writes `_holds`, which is given an array on the same device as its bounds."""

    def check(self, value: ArrayLike) -> Booleans:
        try:
            if gpu := _gpu_of(value) or _gpu_of(self):
                on_gpu = hasattr(value, "__cuda_array_interface__")
                x = gpu.put(value if on_gpu else np.asarray(value))  # type: ignore[arg-type]
            else:
                x = self._host_array(value)
        except (RuntimeError, TypeError):
            refuse_autodiff(value, f"{self!r}.check: value")
            raise
        if self.event_dim and x.ndim < self.event_dim:
            raise ValueError(
                f"{self!r}: a value needs at least {self.event_dim} axes, got shape {x.shape}"
            )
        with (gpu or CPU).selected(), np.errstate(all="ignore"):
            return self._holds(x)

    def _host_array(self, value: Any) -> Array:
        """A labelled or a lazy array gets an answer of its own kind."""
        return value if hasattr(value, "__array_ufunc__") else np.asarray(value)

    def _holds(self, x: Array) -> Booleans:
        raise NotImplementedError


def _compare(order: Callable[..., Booleans], x: Array, bound: Any) -> Booleans:
    if hasattr(x, "__cuda_array_interface__"):
        # A number is rounded to the precision of x, as NumPy would round it.
        dtype = np.result_type(x.dtype, bound) if type(bound) is float else None
        on_gpu = hasattr(bound, "__cuda_array_interface__")
        if type(bound) is not int:
            bound = widened(backend_of(x).put(bound if on_gpu else np.asarray(bound, dtype)))
        x = widened(x)
    return order(x, bound)


def _is_whole(x: Array) -> Booleans:
    return np.isfinite(x) & (x == np.floor(x))


def _epsilon(x: Array) -> float:
    return float(np.finfo(x.dtype if x.dtype.kind == "f" else float).eps)


def _is_small(error: Array, allowed: float, terms: Array) -> Booleans:
    """Whether the error of a sum along the last axis is allowed, or can come from rounding."""
    small = abs(error) < allowed
    if small.all() or not terms.size:
        return small
    return abs(error) < allowed + rounding_of_shares(terms)


# Sets of numbers


class interval(_Set):
    """The real numbers between two bounds, both included.

    Parameters
    ----------
    lower_bound, upper_bound : array_like
        The least and the greatest value. Either may be infinite.
    """

    def __init__(self, lower_bound: Bound, upper_bound: Bound) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def _holds(self, x: Array) -> Booleans:
        return _compare(ge, x, self.lower_bound) & _compare(le, x, self.upper_bound)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.lower_bound}, {self.upper_bound})"


class half_open_interval(interval):
    """The real numbers between two bounds, of which only the lower is included.

    Parameters
    ----------
    lower_bound : array_like
        The least value.
    upper_bound : array_like
        The bound that every value lies below.
    """

    def _holds(self, x: Array) -> Booleans:
        return _compare(ge, x, self.lower_bound) & _compare(lt, x, self.upper_bound)


class integer_interval(interval):
    """The integers between two bounds, both included.

    Parameters
    ----------
    lower_bound, upper_bound : array_like
        The least and the greatest value. Either may be infinite.
    """

    is_discrete = True

    def _holds(self, x: Array) -> Booleans:
        return super()._holds(x) & _is_whole(x)


class greater_than(_Set):
    """The real numbers above a bound, which is not included.

    Parameters
    ----------
    lower_bound : array_like
        The bound that every value lies above.
    """

    def __init__(self, lower_bound: Bound) -> None:
        self.lower_bound = lower_bound

    def _holds(self, x: Array) -> Booleans:
        return _compare(gt, x, self.lower_bound)

    def __repr__(self) -> str:
        return f"greater_than({self.lower_bound})"


class greater_than_eq(interval):
    """The real numbers at or above a bound.

    Parameters
    ----------
    lower_bound : array_like
        The least value.
    """

    def __init__(self, lower_bound: Bound) -> None:
        super().__init__(lower_bound, np.inf)

    def __repr__(self) -> str:
        return f"greater_than_eq({self.lower_bound})"


class less_than(_Set):
    """The real numbers below a bound, which is not included.

    Parameters
    ----------
    upper_bound : array_like
        The bound that every value lies below.
    """

    def __init__(self, upper_bound: Bound) -> None:
        self.upper_bound = upper_bound

    def _holds(self, x: Array) -> Booleans:
        return _compare(lt, x, self.upper_bound)

    def __repr__(self) -> str:
        return f"less_than({self.upper_bound})"


class _Complex(_Set):
    def _holds(self, x: Array) -> Booleans:
        return ~np.isnan(x)

    def __repr__(self) -> str:
        return "complex"


# Sets of vectors and matrices


class _Events(_Set):
    """A set whose members span `event_dim` axes."""

    _name: str

    def _host_array(self, value: Any) -> Array:
        return np.asarray(value)

    def __repr__(self) -> str:
        return self._name


class _Simplex(_Events):
    """Non-negative vectors that sum to 1, within 1e-6 + ρ."""

    _name, event_dim = "simplex", 1

    def _holds(self, x: Array) -> Booleans:
        return (widened(x) >= 0).all(-1) & _is_small(x.sum(-1, dtype=float) - 1, SLACK, x)


class _Sphere(_Events):
    """Vectors of length 1, within 1e-6 + ρ."""

    _name, event_dim = "sphere", 1

    def _holds(self, x: Array) -> Booleans:
        return _is_small(np.sqrt(np.square(cast(x, float)).sum(-1)) - 1, SLACK, x)


class _OneHot(_Events):
    """Vectors with a single 1 among zeros."""

    _name, event_dim, is_discrete = "one_hot", 1, True

    def _holds(self, x: Array) -> Booleans:
        return ((x == 0) | (x == 1)).all(-1) & (x.sum(-1) == 1)


class multinomial(_Events):
    """Vectors of non-negative integers with a bounded sum.

    Parameters
    ----------
    upper_bound : array_like
        The greatest sum.
    """

    event_dim, is_discrete = 1, True

    def __init__(self, upper_bound: Bound) -> None:
        self.upper_bound = upper_bound

    def _holds(self, x: Array) -> Booleans:
        return ((x >= 0) & _is_whole(x)).all(-1) & _compare(
            le, x.sum(-1, dtype=float), self.upper_bound
        )

    def __repr__(self) -> str:
        return f"multinomial({self.upper_bound})"


def _diagonal(x: Array) -> Array:
    return x.diagonal(0, -2, -1)


class _LowerTriangular(_Events):
    """Matrices with zeros above the diagonal."""

    _name, event_dim = "lower_triangular", 2

    def _holds(self, x: Array) -> Booleans:
        return (np.tril(x) == x).all((-2, -1))


class _LowerCholesky(_LowerTriangular):
    """Lower-triangular matrices with a positive diagonal."""

    _name = "lower_cholesky"

    def _holds(self, x: Array) -> Booleans:
        return super()._holds(x) & (widened(_diagonal(x)) > 0).all(-1)


class _CorrCholesky(_LowerCholesky):
    """Cholesky factors of correlation matrices: each row has length 1."""

    _name = "corr_cholesky"

    def _holds(self, x: Array) -> Booleans:
        error = np.sqrt(np.square(x.astype(float)).sum(-1)) - 1
        return super()._holds(x) & _is_small(error, 10 * x.shape[-1] * _epsilon(x), x).all(-1)


class _Square(_Events):
    """Square matrices."""

    _name, event_dim = "square", 2

    def _holds(self, x: Array) -> Booleans:
        is_square = x.shape[-2] == x.shape[-1]
        if is_square and x.shape[-1]:
            return self._square_holds(x)
        return np.full_like(x.sum((-2, -1)), is_square, dtype=bool)[()]

    def _square_holds(self, x: Array) -> Booleans:
        return np.ones_like(x[..., 0, 0], dtype=bool)[()]


class _Symmetric(_Square):
    """Matrices with Aᵢⱼ = Aⱼᵢ, within 1e-5 + ρ times the larger of that entry and √(AᵢᵢAⱼⱼ)."""

    _name = "symmetric"

    def _square_holds(self, x: Array) -> Booleans:
        x, root = x * 1.0, np.sqrt(abs(_diagonal(x) * 1.0))
        scale = np.maximum(abs(x), root[..., None] * root[..., None, :])
        allowed = (ASYMMETRY + rounding_of_entries(x)) * scale
        mirrored = x.swapaxes(-2, -1)
        close = np.isfinite(x) & (abs(x - mirrored) <= allowed)
        return ((x == mirrored) | close).all((-2, -1))


class _PositiveSemidefinite(_Symmetric):
    """Symmetric matrices with no eigenvalue below 0 by more than rounding."""

    _name = "positive_semidefinite"

    def _square_holds(self, x: Array) -> Booleans:
        good = super()._square_holds(x) & np.isfinite(x).all((-2, -1))
        values = np.linalg.eigvalsh(cast(np.where(np.isfinite(x), x, 0), float))
        return good & (values[..., 0] >= -4 * x.shape[-1] * _epsilon(x) * values[..., -1])


class _PositiveDefinite(_Symmetric):
    """Symmetric matrices that have a Cholesky factor."""

    _name = "positive_definite"

    def _square_holds(self, x: Array) -> Booleans:
        # LAPACK's batched routine raises at the first failure, where each matrix needs an answer.
        factor = cast(x, float, copy=True)
        for j in range(x.shape[-1]):
            known = factor[..., j:, :j] @ factor[..., j, :j, None]
            column = factor[..., j:, j] - known[..., 0]
            factor[..., j:, j] = column / np.sqrt(column[..., :1])
        return super()._square_holds(x) & (_diagonal(factor) > 0).all(-1)


class _CorrMatrix(_PositiveDefinite):
    """Positive definite matrices with 1 on the diagonal, within 1e-5 + ρ."""

    _name = "corr_matrix"

    def _square_holds(self, x: Array) -> Booleans:
        x = cast(x, float)
        is_unit = abs(x - 1.0) <= ASYMMETRY + rounding_of_entries(x)
        return super()._square_holds(x) & _diagonal(is_unit).all(-1)


# Sets made from others


def _require_constraints(owner: str, *given: object) -> None:
    for constraint in given:
        if not isinstance(constraint, Constraint):
            raise TypeError(f"{owner} takes constraints, got {type(constraint).__name__}")


class independent(_Events):
    """Arrays whose entries all meet a constraint, so that more axes make one value.

    Parameters
    ----------
    base_constraint : Constraint
        The constraint on each entry.
    reinterpreted_batch_ndims : int
        The number of last batch axes that join the event.
    """

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        _require_constraints("independent", base_constraint)
        if (ndims := operator.index(reinterpreted_batch_ndims)) < 0:
            raise ValueError(f"independent: reinterpreted_batch_ndims is negative: {ndims}")
        self.base_constraint, self.reinterpreted_batch_ndims = base_constraint, ndims

    @property
    def is_discrete(self) -> bool:  # type: ignore[override]
        return self.base_constraint.is_discrete

    @property
    def event_dim(self) -> int:  # type: ignore[override]
        return self.base_constraint.event_dim + self.reinterpreted_batch_ndims

    def _holds(self, x: Array) -> Booleans:
        return self.base_constraint.check(x).all(tuple(range(-self.reinterpreted_batch_ndims, 0)))  # type: ignore[return-value]

    def __repr__(self) -> str:
        return f"independent({self.base_constraint!r}, {self.reinterpreted_batch_ndims})"


class MixtureSameFamilyConstraint(_Events):
    """The union of the supports of a mixture's components.

    Parameters
    ----------
    base_constraint : Constraint
        The supports of the components, which lie along its last batch axis.
    """

    def __init__(self, base_constraint: Constraint) -> None:
        _require_constraints("MixtureSameFamilyConstraint", base_constraint)
        self.base_constraint = base_constraint

    @property
    def is_discrete(self) -> bool:  # type: ignore[override]
        return self.base_constraint.is_discrete

    @property
    def event_dim(self) -> int:  # type: ignore[override]
        return self.base_constraint.event_dim

    def _holds(self, x: Array) -> Booleans:
        return self.base_constraint.check(np.expand_dims(x, -1 - self.event_dim)).any(-1)  # type: ignore[return-value]

    def __repr__(self) -> str:
        return f"MixtureSameFamilyConstraint({self.base_constraint!r})"


class _Pieces(_Events):
    """One constraint for each piece of a value along the axis `dim`."""

    def __init__(self, cseq: Iterable[Constraint], dim: int, lengths: Iterable[int] | None) -> None:
        self.cseq, self.dim = list(cseq), operator.index(dim)
        self.lengths = [1] * len(self.cseq) if lengths is None else list(lengths)
        name = type(self).__name__
        _require_constraints(name, *self.cseq)
        if not self.cseq or len(self.lengths) != len(self.cseq):
            raise ValueError(f"{name} needs one or more constraints, and a length for each")

    @property
    def is_discrete(self) -> bool:  # type: ignore[override]
        return any(c.is_discrete for c in self.cseq)

    def _check_piece(self, constraint: Constraint, piece: Array, axis: int) -> Booleans:
        """The constraint's answers, with `axis` kept unless it lies within its events."""
        raise NotImplementedError

    def _holds(self, x: Array) -> Booleans:
        if not -x.ndim <= self.dim < x.ndim or x.shape[self.dim] != sum(self.lengths):
            raise ValueError(
                f"{self!r}: axis {self.dim} must have length {sum(self.lengths)}, got {x.shape}"
            )
        axis, batch_ndim = self.dim % x.ndim, x.ndim - self.event_dim
        pieces = np.split(x, list(itertools.accumulate(self.lengths[:-1])), axis)
        answers = [self._check_piece(c, p, axis) for c, p in zip(self.cseq, pieces, strict=True)]
        answers = [good.all(tuple(range(batch_ndim, good.ndim))) for good in answers]  # type: ignore[misc]
        return np.concatenate(answers, axis) if axis < batch_ndim else np.stack(answers).all(0)  # type: ignore[return-value]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.cseq}, dim={self.dim})"


class cat(_Pieces):
    """Arrays made of consecutive pieces that each meet their own constraint.

    Parameters
    ----------
    cseq : iterable of Constraint
        One constraint for each piece.
    dim : int, default 0
        The axis along which the pieces are joined.
    lengths : iterable of int, optional
        The length of each piece. The default is 1 for each.
    """

    def __init__(
        self, cseq: Iterable[Constraint], dim: int = 0, lengths: Iterable[int] | None = None
    ) -> None:
        super().__init__(cseq, dim, lengths)

    @property
    def event_dim(self) -> int:  # type: ignore[override]
        return max(c.event_dim for c in self.cseq)

    def _check_piece(self, constraint: Constraint, piece: Array, axis: int) -> Booleans:
        return constraint.check(piece)


class stack(_Pieces):
    """Arrays whose slices each meet their own constraint.

    Parameters
    ----------
    cseq : iterable of Constraint
        One constraint for each slice.
    dim : int, default 0
        The axis along which the slices are taken.
    """

    def __init__(self, cseq: Iterable[Constraint], dim: int = 0) -> None:
        super().__init__(cseq, dim, None)

    @property
    def event_dim(self) -> int:  # type: ignore[override]
        inner = max(c.event_dim for c in self.cseq)
        return inner + (-inner <= self.dim < 0)

    def _check_piece(self, constraint: Constraint, piece: Array, axis: int) -> Booleans:
        good = constraint.check(piece.squeeze(axis))
        return np.expand_dims(good, min(axis, good.ndim))


class _Dependent(Constraint):
    """A placeholder for a set that depends on other values, and so cannot be checked."""

    def __init__(self, *, is_discrete: bool = NotImplemented, event_dim: int = NotImplemented):
        self._known: dict[str, Any] = {"is_discrete": is_discrete, "event_dim": event_dim}

    def _read(self, name: str) -> bool | int:
        if self._known[name] is NotImplemented:
            raise NotImplementedError(f"{name} of a dependent constraint is not known in advance")
        return self._known[name]

    is_discrete = property(lambda self: self._read("is_discrete"))
    event_dim = property(lambda self: self._read("event_dim"))

    def __call__(self, **known: Any) -> _Dependent:
        """A copy with `is_discrete` or `event_dim` stated."""
        return _Dependent(**self._known | known)

    def check(self, value: ArrayLike) -> Booleans:
        raise ValueError("a dependent constraint cannot be checked")

    def __repr__(self) -> str:
        return "dependent"


class dependent_property(property, _Dependent):
    """A decorator like `property`, for a support that depends on the parameters.

    Read on the class, the property is a dependent constraint.

    Parameters
    ----------
    fn : callable, optional
        The method that returns the constraint. Leave it out to give only the keywords.
    **known : bool or int
        `is_discrete` and `event_dim`, if they are the same for every instance.
    """

    def __init__(self, fn: Callable[..., Any] | None = None, **known: Any) -> None:
        property.__init__(self, fn)
        _Dependent.__init__(self, **known)

    def __call__(self, fn: Callable[..., Constraint]) -> dependent_property:  # type: ignore[override]
        return dependent_property(fn, **self._known)


def is_dependent(constraint: object) -> bool:
    """Return whether a constraint is a placeholder made by `dependent` or `dependent_property`.

    Parameters
    ----------
    constraint : object
        The constraint to test.
    """
    return isinstance(constraint, _Dependent)


real = interval(-np.inf, np.inf)
nonnegative = interval(0.0, np.inf)
positive = greater_than(0.0)
unit_interval = interval(0.0, 1.0)
boolean = integer_interval(0, 1)
nonnegative_integer = integer_interval(0, np.inf)
positive_integer = integer_interval(1, np.inf)
real_vector = independent(real, 1)
simplex = _Simplex()
one_hot = _OneHot()
lower_triangular = _LowerTriangular()
lower_cholesky = _LowerCholesky()
corr_cholesky = _CorrCholesky()
sphere = _Sphere()
square = _Square()
symmetric = _Symmetric()
positive_semidefinite = _PositiveSemidefinite()
positive_definite = _PositiveDefinite()
corr_matrix = _CorrMatrix()
dependent = _Dependent()
_complex = _Complex()
