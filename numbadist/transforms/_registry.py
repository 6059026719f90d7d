"""Find a transform from unconstrained numbers to a constraint's set."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as c
from numbadist.transforms._base import Transform
from numbadist.transforms._combined import (
    CatTransform,
    ComposeTransform,
    IndependentTransform,
    StackTransform,
    identity_transform,
    piece_length,
)
from numbadist.transforms._elementwise import (
    AffineTransform,
    ExpTransform,
    SigmoidTransform,
    _IntervalTransform,
)
from numbadist.transforms._normalized import _CorrMatrixTransform, _SphereTransform
from numbadist.transforms._structured import (
    CorrCholeskyTransform,
    LowerCholeskyTransform,
    PositiveDefiniteTransform,
    SoftmaxTransform,
    StickBreakingTransform,
)

Factory = Callable[[Any], Transform]
Kind = c.Constraint | type[c.Constraint]


class ConstraintRegistry:
    """Call it on a constraint for a transform whose results meet that constraint."""

    def __init__(self, name: str = "ConstraintRegistry") -> None:
        self._name, self._factories = name, dict[Any, Factory]()

    @overload
    def register(self, constraint: Kind) -> Callable[[Factory], Factory]: ...

    @overload
    def register(self, constraint: Kind, factory: Factory) -> Factory: ...

    def register(self, constraint: Kind, factory: Factory | None = None) -> Callable[..., object]:
        """Set the transform that is used for a class of constraints.

        Parameters
        ----------
        constraint : Constraint or type
            The class, or an instance that stands for its class. `constraints.real` and
            `constraints.nonnegative` stand for themselves alone.
        factory : callable, optional
            A function from a constraint to a transform. Leave it out to use `register` as a
            decorator.
        """
        if factory is None:
            return functools.partial(self.register, constraint)
        kind = constraint if isinstance(constraint, type) else type(constraint)
        if not issubclass(kind, c.Constraint):
            raise TypeError(f"{self._name}.register takes a constraint, got {constraint!r}")
        alone = constraint is c.real or constraint is c.nonnegative
        self._factories[id(constraint) if alone else kind] = factory
        return factory

    def __call__(self, constraint: c.Constraint) -> Transform:
        if not isinstance(constraint, c.Constraint):
            raise TypeError(f"{self._name} takes a constraint, got {type(constraint).__name__}")
        for key in (id(constraint), type(constraint)):
            if key in self._factories:
                return self._factories[key](constraint)
        raise NotImplementedError(f"{self._name} has no transform to {constraint!r}")


biject_to = ConstraintRegistry("biject_to")
biject_to.__doc__ = """Return a bijection from unconstrained numbers to a set.

It has a log-Jacobian, as Hamiltonian Monte Carlo and variational inference need.

Parameters
----------
constraint : Constraint
    The set to reach, such as a distribution's `support`.

Returns
-------
Transform
    The bijection. A set that has none raises `NotImplementedError`.

Notes
-----
`biject_to.register(constraint_class, factory)` adds a rule of your own, where `factory` is a
function from a constraint to a transform. It also works as a decorator of that function.
"""
transform_to = ConstraintRegistry("transform_to")
transform_to.__doc__ = """Return a map from unconstrained numbers to a set, for optimization.

It may be cheaper than the one from `biject_to`, but it may have more inputs than the set has
dimensions, and then has no log-Jacobian.

Parameters
----------
constraint : Constraint
    The set to reach. Unlike `biject_to`, this also takes `sphere`, `lower_cholesky`,
    `positive_definite` and `positive_semidefinite`.

Returns
-------
Transform
    The map. A set that has none raises `NotImplementedError`.

Notes
-----
`transform_to.register` adds a rule of your own, as for `biject_to`.
"""


def _shifted(first: Transform, loc: ArrayLike, scale: ArrayLike) -> Transform:
    if np.isscalar(loc) and np.isscalar(scale) and loc == 0 and scale == 1:
        return first
    return ComposeTransform([first, AffineTransform(loc, scale)])


def _to_range(constraint: Any) -> Transform:
    low = getattr(constraint, "lower_bound", -np.inf)
    high = getattr(constraint, "upper_bound", np.inf)
    has_low, has_high = np.isfinite(low), np.isfinite(high)
    if not has_low.any() and not has_high.any():
        return identity_transform
    if has_low.all() and has_high.all():
        width = np.subtract(high, low) if isinstance(high, list | tuple) else high - low
        return _shifted(SigmoidTransform(), low, width)
    if has_low.all() and not has_high.any():
        return _shifted(ExpTransform(), low, 1)
    if has_high.all() and not has_low.any():
        return _shifted(ExpTransform(), high, -1)
    return _IntervalTransform(low, high)


def _fill(registry: ConstraintRegistry) -> None:
    def to_independent(constraint: c.independent) -> Transform:
        inner = registry(constraint.base_constraint)
        return IndependentTransform(inner, constraint.reinterpreted_batch_ndims)

    def to_cat(constraint: c.cat) -> Transform:
        parts, dim = list(map(registry, constraint.cseq)), constraint.dim
        pairs = zip(parts, constraint.lengths, strict=True)
        return CatTransform(parts, dim, [piece_length(part.inv, n, dim) for part, n in pairs])

    for kind in (c.interval, c.half_open_interval, c.greater_than, c.greater_than_eq, c.less_than):
        registry.register(kind, _to_range)
    registry.register(c.independent, to_independent)
    registry.register(c.cat, to_cat)
    registry.register(c.stack, lambda s: StackTransform(map(registry, s.cseq), s.dim))
    registry.register(c.corr_cholesky, lambda _: CorrCholeskyTransform())
    registry.register(c.corr_matrix, lambda _: _CorrMatrixTransform())


_fill(biject_to)
_fill(transform_to)
biject_to.register(c.simplex, lambda _: StickBreakingTransform())
transform_to.register(c.simplex, lambda _: SoftmaxTransform())
transform_to.register(c.sphere, lambda _: _SphereTransform())
transform_to.register(c.lower_cholesky, lambda _: LowerCholeskyTransform())
transform_to.register(c.positive_definite, lambda _: PositiveDefiniteTransform())
transform_to.register(c.positive_semidefinite, lambda _: PositiveDefiniteTransform())
