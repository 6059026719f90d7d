"""What wrappers share, and what they need to know of the laws inside them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core import nested
from numbadist._core.arraymath import aligned, home, spread_to, working_on
from numbadist._core.arrays import PRECISIONS
from numbadist._core.deferral import lazily
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, I64, dtype_of
from numbadist._core.labels import Labels
from numbadist._core.operands import Operands
from numbadist._core.prototypes import PROTOTYPES, Outline, Prototype, outline_of, remember
from numbadist._engine.backend import Array, Backend, Shape, StandIn
from numbadist._engine.casts import assign, cast, widened
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, backend_named
from numbadist._registry import is_ours
from numbadist._rng.keys import DEFAULT_KEY, AnyKey, Continued, KeyTransaction, RngLike, key_of
from numbadist._rng.layout import BLOCK
from numbadist._stored import WRAPPER_VERSION, Record, load_wrapper, stored_class
from numbadist._wrappers.formulas import FORMULAS, Results, Values, as_results, part_of
from numbadist._wrappers.traced_family import TracedFamily

# On the CPU a large call goes in pieces of this many numbers, to keep temporaries in cache.
PIECE, _DRAWN_PIECE = 2**16, 2**20
_OF_A_PROTOTYPE = "_batch_shape", "_event_shape", "_precision", "_plain"
T = TypeVar("T")


class Wrapper(Distribution):
    """A distribution whose formulas call the methods of others.

    This class reads arguments, and settles shapes, precision, device, `out` and the generator. A
    subclass writes `_prepare` and `_check`, and `_log_prob`, `_sample` and so on for the methods
    that it has. Those get arrays of the full shape on the wrapper's own device, which may be that
    of symbols, and may answer in any precision.
    """

    _HAS_FORMULAS = True
    _TAKES_BOTH_SIDES: ClassVar[bool] = False
    """Its formulas of tails and quantiles take a side for each element."""
    _COMMUTES_WITH_TRANSFORMS: ClassVar[bool] = False
    """To transform each number of its draws is to transform those of the law that it wraps."""
    _PREPARES_ONLY_SHAPES: ClassVar[bool] = False
    """`_prepare` reads no value and sets nothing else, so a prototype can stand in for it."""
    _ADAPTER: ClassVar[Callable[[Distribution], Distribution]]
    _LAWS: ClassVar[tuple[str, ...]]
    """The arguments that are distributions, or lists of them. The first is what is wrapped."""
    _NUMBERS: ClassVar[tuple[str, ...]] = ()
    """The arguments that are real numbers, or arrays of them."""
    _SETTINGS: ClassVar[tuple[str, ...]] = ()
    """The arguments whose values decide its shapes."""
    _OF_COMPONENTS: ClassVar[tuple[str, ...]] = ()
    """The arguments whose last axis, or last batch axis, runs over the components of a mixture."""

    _arguments: dict[str, Any]
    _kept: dict[object, Any]
    _own_key: AnyKey | None = None
    _prototype: Prototype | None = None
    _plain = False
    """Its parameters, at any depth, are valid Python numbers."""
    _invalid: tuple[Array, str] | None = None
    """With validation off: the batch elements that broke a rule, and the first such complaint."""

    def _wrap(
        self,
        arguments: dict[str, Any],
        dtype: DTypeLike | None,
        device: Device,
        rng: RngLike,
        validate_args: bool | None,
    ) -> None:
        self._validated = bool(validate_args) or validate_args is None
        self._kept = {}
        outline: tuple[Outline, ...] = (
            type(self),
            self._validated,
            *map(outline_of, arguments.values()),
        )
        for name in self._SETTINGS:
            outline += (arguments[name] if type(arguments[name]) is int else None,)
        is_usual = dtype is None and device is None and None not in outline
        prototype = PROTOTYPES.get(outline) if is_usual else None
        if prototype and prototype.keeps_arguments:
            self._arguments = arguments
        else:
            self._arguments = {k: self._argument(k, value) for k, value in arguments.items()}
        if rng is not None:
            self._key = self._own_key = key_of(rng)
        for d in self._laws():
            if d._key is not DEFAULT_KEY and self._key is DEFAULT_KEY:
                self._key = d._key
        if prototype:
            return self._follow(prototype)
        self._build(arguments, dtype, device)
        if is_usual and not self._invalid:
            shared = {name: getattr(self, name) for name in _OF_A_PROTOTYPE}
            same = all(self._arguments[name] is value for name, value in arguments.items())
            self._prototype = remember(outline, Prototype(shared, same))

    def _follow(self, prototype: Prototype) -> None:
        """Take the shapes from an earlier wrapper of the same types, and check only the values."""
        vars(self).update(prototype.attributes)
        if self._plain:
            if not self._PREPARES_ONLY_SHAPES:
                self._prepare()
            return self._verify()
        with working_on(CPU):
            self._prepare_and_check(not self._PREPARES_ONLY_SHAPES)

    def _prepare_and_check(self, prepare: bool = True) -> None:
        if prepare:
            self._prepare()
        self._verify()
        for d in () if self._event_shape else self._laws():
            self._inherit_faults(d)

    @property
    def _outline(self) -> Outline:
        return self._prototype and (self._prototype, self._plain, self._facts())

    def _build(self, arguments: dict[str, Any], dtype: DTypeLike | None, device: Device) -> None:
        if dtype is not None:
            self._dtype = self._checked_dtype(dtype)
        elif device is None and all(map(_is_plain, self._arguments.values())):
            self._plain = True
            self._prepare()
            return self._verify()
        if any(map(nested.holds_lazy, self._arguments.values())):
            return lazily().defer(self, self._arguments, device)
        precision, backend = nested.context(self._arguments.values())
        asked = None if self._dtype is None else PRECISIONS[self._dtype]
        self._precision = asked or precision
        self._backend = backend if device is None else backend_named(device)
        for name, value in self._arguments.items():
            self._arguments[name] = nested.moved(value, self._backend, asked)
        with working_on(self._backend):
            self._prepare_and_check()
        for name, value in arguments.items():
            self._add_labels(self._labels_of(name, value))

    def _laws(self) -> list[Distribution]:
        return list(map(self._arguments.__getitem__, self._LAWS))

    def _verify(self) -> None:
        with working_on(self._backend):
            self._check()
        self._plain = self._plain and not self._invalid

    def _inner_axes(self, name: str) -> int:
        return int(name in self._OF_COMPONENTS)

    def _labels_of(self, name: str, value: object) -> Labels:
        return nested.labels_within(value, name)

    def _inherit_faults(self, d: Distribution) -> None:
        """A bound or a gate alone may settle an answer, which must not hide an invalid law."""
        found = d._invalid if isinstance(d, Wrapper | TracedFamily) else None
        try:
            if not (isinstance(d, Wrapper) or d._validated):
                d._validate()
        except ValueError as error:
            found = np.isnan(d.log_prob(self._array(np.zeros(d.event_shape)))), str(error)
        if found:
            own = spread_to(self._array(found[0], np.dtype(bool)), d.batch_shape)
            bad, first = self._invalid or (False, found[1])
            self._invalid = self._for_each_element(d, own) | bad, first

    def _for_each_element(self, d: Distribution, flags: Array) -> Array:
        """From flags for an inner law's batch to flags for this one's."""
        return flags

    def _argument(self, name: str, value: Any) -> Any:
        if name in self._LAWS and not isinstance(value, Distribution):
            kind = type(value).__name__
            raise TypeError(f"{self._owner}: {name} must be a distribution, got {kind}")
        if name in self._NUMBERS and value is not None and type(value) is not float:
            return nested.real_argument(value, f"{self._owner}: {name}", copy=self._validated)
        return value

    def _prepare(self) -> None:
        """Check what kinds of thing the arguments are, and set the shapes."""
        raise NotImplementedError

    def _check(self) -> None:
        """`_require` what the arguments' values must satisfy."""

    def _require(self, rule: str, good: Array, **values: ArrayLike) -> None:
        message = nested.fault(f"{self._owner}: {rule}", good, **values)
        if message is None and not isinstance(good, StandIn):
            return
        if self._validated:
            raise ValueError(message)
        bad, first = self._invalid or (False, message or rule)
        self._invalid = ~good | bad, first

    def _array(self, value: Any, dtype: np.dtype = F64) -> Array:
        array = np.asarray(value) if np.isscalar(value) else value
        return cast(self._backend.put(array), dtype)

    def _number(self, name: str, default: float = np.nan) -> Array:
        """An argument in float64, after rounding to the wrapper's precision as a family's is."""
        value = self._arguments[name]
        precision = F64 if self._kind is int and name != "gate" else self._precision or F64
        return cast(self._array(default if value is None else value, precision), F64, copy=True)

    def _finished(self, result: Array, dtype: np.dtype, shape: Shape | None = None) -> Array:
        """A result of its own, with NaN for invalid elements. `shape` is that of its batch.

        A kernel's validity is checked apart from its formulas.
        """
        if self._invalid and dtype.kind == "f" and not isinstance(result, StandIn):
            invalid = spread_to(self._invalid[0], result.shape if shape is None else shape)
            result = np.where(aligned(invalid, result.ndim), np.nan, result)
        result = cast(result, dtype, copy=0 in result.strides)
        return result if result.ndim else result[()]

    # Structure

    @property
    def base_dist(self) -> Distribution:
        """The distribution inside this one, under the name that torch gives it."""
        return self._arguments[self._LAWS[0]]

    def _wrapped(self) -> list[Distribution]:
        """The laws whose values become this one's."""
        return [self.base_dist]

    @cached_property
    def _members(self) -> list[Distribution]:
        """The same laws, each adapted if a user wrote it over arrays."""
        return [d if d._HAS_FORMULAS else Wrapper._ADAPTER(d) for d in self._wrapped()]

    @cached_property
    def _inner(self) -> Distribution:
        return self._members[0]

    @cached_property
    def _kind(self) -> type:
        return self.base_dist._kind

    @cached_property
    def _atoms(self) -> list[Array]:
        """Where a law that has a density also has point masses. NaN stands for none."""
        return []

    @property
    def _peak(self) -> Array | None:
        return None

    @property
    def _on_integers(self) -> bool:
        return self._kind is int

    def _rounds_alike(self, precision: np.dtype) -> bool:
        """Whether a kernel puts the support's ends and point masses just where arrays do."""
        return all(d._rounds_alike(precision) for d in self._members if isinstance(d, Wrapper))

    def _facts(self) -> tuple[tuple[str, object], ...]:
        """Cached attributes that follow from the parameters' values, for a trace to assume."""
        return ()

    @property
    def support(self) -> constraints.Constraint:
        self._require_values("support")
        with working_on(self._backend):
            return self._support_set()

    def _support_set(self) -> constraints.Constraint:
        raise NotImplementedError

    def _default_dtype(self) -> np.dtype:
        return self._inner.dtype if self._kind is int else super()._default_dtype()

    @property
    def params(self) -> dict[str, Any]:
        """The constructor's arguments by name, in order, including any inner distributions."""
        found = dict(self._arguments)
        for name, value in () if self._lazy else found.items():
            if name in self._NUMBERS and value is not None:
                with working_on(self._backend):
                    number = self._array(value) if self._kind is int else self._number(name)
                    number = number if self._kind is int else cast(number, self._precision or F64)
                    found[name] = number if number.ndim else number.dtype.type(number.item())
        return found

    @property
    def has_rsample(self) -> bool:  # type: ignore[override]
        return self._inner.has_rsample

    def _compute_summary(self, quantity: str) -> Array:
        if not hasattr(self, f"_{quantity}"):
            self._lacks(quantity)
        with working_on(self._backend):
            result = getattr(self, f"_{quantity}")()
            shape = self._batch_shape + (() if quantity == "entropy" else self._event_shape)
            kind = {"c": complex, "f": float}.get(result.dtype.kind, int)
            dtype = dtype_of(kind, self._precision or F64)
            return self._finished(spread_to(result, shape).copy(), dtype)

    # Draws

    def _new_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> Array:
        """`out` is left to the caller, as a later step of the draw may yet fail."""
        return self._moved(backend)._drawn(shape, key, dtype)

    @property
    def _draws_in_order(self) -> bool:
        """Whether a draw uses its streams element by element, so that it may be made in pieces."""
        return all(d._draws_in_order for d in self._members if isinstance(d, Wrapper))

    def _require_drawable(self) -> None:
        if self._invalid and self._kind is int:
            raise ValueError(self._invalid[1])  # an integer has no NaN to give

    def _piece_starts(self, count: int) -> range:
        """The rows at which a draw is cut, if it is made in pieces.

        No piece is short, as a law may choose another algorithm for a few draws.
        """
        size = math.prod(self._batch_shape + self._event_shape)
        rows = max(_DRAWN_PIECE // (BLOCK * max(size, 1)), 1) * BLOCK
        whole = count < 2 * rows or not size or self._backend is not CPU
        if whole or not (self._divisible and self._draws_in_order):
            return range(0)
        return range(0, count - rows + 1, rows)

    def _drawn(self, shape: Shape, key: AnyKey, dtype: np.dtype) -> Array:
        self._require_drawable()
        lead = shape[: len(shape) - len(self._batch_shape)]
        ending, count = self._batch_shape + self._event_shape, math.prod(lead)
        with working_on(self._backend), KeyTransaction(key) as transaction:
            if key.continues or not (starts := self._piece_starts(count)):
                result = self._finished(self._sample(lead, transaction, dtype), dtype)
            else:
                result, calls = np.empty(lead + ending, dtype), Continued(transaction)
                flat = result.reshape(count, *ending)
                for start, stop in itertools.pairwise([*starts, count]):
                    part = self._sample((stop - start,), calls.next_piece(), dtype)
                    flat[start:stop] = self._finished(part, dtype)
        return result

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        """Inner laws are drawn through `inner_draw`, as `rng` may be a `PartialDraw`."""
        raise NotImplementedError

    # Densities and tails

    def _operands(
        self, method: str, x: object, weights: object = None, out: Array | None = None
    ) -> Operands:
        """Inner laws must see a Python number or an integer in the precision of the result."""
        operands = super()._operands(method, x, weights, out)
        is_weak = type(x) in (float, complex) or operands.x.dtype.kind in "biu"
        is_weak = is_weak and not (self._on_integers and operands.precision is F64)
        if (is_level := method in ("icdf", "isf")) or (is_weak and self._kind is not int):
            dtype = F64 if is_level else dtype_of(self._kind, operands.precision)
            with working_on(operands.backend):
                return operands._replace(values=(cast(operands.x, dtype), *operands.values[1:]))
        return operands

    def _received(self, operands: Operands) -> tuple[Array, Array | None]:
        """x and the weights, in the full shape of the result."""
        shape, weights = operands.shape, operands.weights
        x = spread_to(operands.x, shape + self._event_shape)
        return x, None if weights is None else spread_to(weights, shape)

    @property
    def _divisible(self) -> bool:
        """Whether a call gives the same answer when it is made in pieces."""
        return all(d._divisible for d in self._members if isinstance(d, Wrapper))

    @property
    def _breadth(self) -> int:
        """How many numbers a formula works on for each element."""
        inner = sum(math.prod(d.batch_shape) for d in self._members)
        return max(inner // max(math.prod(self._batch_shape), 1), 1) * math.prod(self._event_shape)

    def _pieces(self, shape: Shape) -> list[tuple[slice, ...]]:
        """Indices that cut an array along the axes over which the batch does not vary."""
        size = math.prod(shape) * self._breadth
        if size <= PIECE or self._backend is not CPU or not self._divisible:
            return [()]
        cuts, batch = [], (1,) * (len(shape) - len(self._batch_shape)) + self._batch_shape
        for length, own in zip(shape, batch, strict=True):
            step = length if own > 1 else min(max(PIECE * length // size, 1), length)
            cuts.append([slice(start, start + step) for start in range(0, length, step)])
            size = size // length * step
        return list(itertools.product(*cuts))

    def _apply(
        self, formula: str, values: Values, shape: Shape, dtype: np.dtype, out: Array | None = None
    ) -> Results:
        """The method of this name, on the device of the values. A bare result may go in `out`."""
        d = self._moved(home(values[0]))
        with working_on(d._backend):
            return d._in_pieces(getattr(d, formula), values, shape, dtype, out)

    def _in_pieces(
        self,
        function: Callable[..., Array | Results],
        values: Values,
        shape: Shape,
        dtype: np.dtype,
        out: Array | None = None,
    ) -> Results:
        results = {} if out is None else {"": out}
        for piece in self._pieces(shape):
            given = part_of(values, piece)
            own = given[0].shape[: len(shape)]
            for name, part in as_results(function(*given)).items():
                kind = dtype_of(complex, dtype) if part.dtype.kind == "c" else dtype
                part, ending = self._finished(part, kind, own), part.shape[len(shape) :]
                if not piece and out is None:
                    results[name] = part
                    continue
                if name not in results:
                    results[name] = self._backend.empty(shape + ending, kind)
                assign(results[name][piece] if piece else results[name], part)
        return results

    def _compute_values(self, quantity: str, operands: Operands, out: Array | None) -> Array:
        (formula, settings), (x, _) = FORMULAS[quantity], self._received(operands)
        return self._apply(formula, (x, *settings), operands.shape, operands.precision, out)[""]

    def _log_prob(self, x: Array) -> Array:
        raise NotImplementedError

    def _prob(self, x: Array) -> Array:
        return np.exp(widened(self._log_prob(x)))

    # Copies

    def _given(self) -> dict[str, Any]:
        return dict(self._arguments)

    def _options(self) -> dict[str, Any]:
        return super()._options() | {"rng": self._own_key}

    @classmethod
    def _assemble(cls, params: dict[str, Any], weak: bool = False, **options: Any) -> Self:
        self = cls.__new__(cls)
        self._wrap(params, **options)
        return self

    def replace(self, **params: object) -> Self:
        return self._copy(nested.changed(self._owner, self._arguments, params), params)

    def _expanded(self, shape: Shape) -> dict[str, Distribution]:
        return {self._LAWS[0]: self._inner.expand(shape)}

    @cached_property
    def _source(self) -> Distribution:
        """The inner distribution, with an element of its own for each draw of the batch."""
        return self._expanded(self._batch_shape)[self._LAWS[0]]

    @property
    def _sources(self) -> list[Distribution]:
        return [self._source]

    def _stored_form(self) -> tuple[Callable[[Record], object], Record]:
        return load_wrapper, {
            "version": WRAPPER_VERSION,
            "wrapper": stored_class(type(self)),
            "arguments": nested.on_host(self._arguments),
            "options": {k: v for k, v in self._options().items() if k != "weak"},
        }

    def __repr__(self) -> str:
        shown = {name: value for name, value in self.params.items() if value is not None}
        text = nested.described(self._owner, shown)
        hidden = self._dtype is not None and self._dtype != self._inner.dtype
        return f"{text[:-1]}, dtype={self.dtype})" if hidden else text


def _is_plain(value: object) -> bool:
    """A user's subclass with methods of its own may keep arrays anywhere."""
    if (kind := type(value)) is float or value is None or kind is int:
        return True
    if isinstance(value, list):
        return all(map(_is_plain, value))
    is_known = is_ours(kind) or not getattr(value, "_overridden", True)
    return getattr(value, "_plain", False) and is_known


def adapted(d: Distribution) -> Distribution:
    """The law itself or, if a user wrote it over arrays, one that keeps the rules of wrappers."""
    return d if d._HAS_FORMULAS else Wrapper._ADAPTER(d)


def adapts(adapter: type[T]) -> type[T]:
    """The adapter is itself a wrapper, so this module cannot import it."""
    Wrapper._ADAPTER = adapter  # type: ignore[assignment]
    return adapter


def integers(values: Array) -> Array:
    """Whole floats as int64, with the infinities taken to its ends."""
    ends = np.iinfo(I64)
    finite = np.clip(values, -(2.0**62), 2.0**62).astype(I64)
    return np.where(values == np.inf, ends.max, np.where(values == -np.inf, ends.min, finite))
