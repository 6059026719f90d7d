"""Small arrays of symbols, on which code that was written for arrays runs and leaves a graph.

They live on a device of their own, as CuPy's arrays do. Their shapes are known and their values are
not, so `any()` says whether an entry may be true, and `all()` whether every entry must be.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import F32, F64, I64
from numbadist._core.elements.tuples import doubled
from numbadist._engine.backend import NO_CALL, Array, Backend, Shape, StandIn
from numbadist._engine.devices import STAND_IN_DEVICES
from numbadist._engine.emit import converter, groups_type
from numbadist._engine.operation import Numbers, Operation
from numbadist._math.elementary import next_above
from numbadist._math.primitives import copysign, int64
from numbadist._tracing import functions  # noqa: F401 (it tells symbols of NumPy's functions)
from numbadist._tracing.graph import CONSTANT, FUNCTIONS, Node, Primitive, as_node, digest
from numbadist._tracing.law_nodes import packed
from numbadist._tracing.primitives import NONE, items, real, truth, where

_BOOL = np.dtype(bool)
_REARRANGEMENTS = {"broadcast_to", "expand_dims", "moveaxis", "ndim", "shape", "size"}


@scalar
def _rounded_to_single(x: float) -> float:
    return np.float64(np.float32(x))


@scalar
def _next_double(x: float, toward: float) -> float:
    """`np.nextafter`, toward inf or -inf."""
    sign = copysign(1.0, toward)
    return sign * next_above(sign * x) if x != -toward else -sign * 1.7976931348623157e308


@scalar
def _next_single(x: float, toward: float) -> float:
    sign = copysign(1.0, toward)
    stepped = sign * next_above(np.float32(sign * x))  # type: ignore[arg-type]
    return stepped if x != -toward else -sign * 3.4028234663852886e38


_SINGLE = Primitive("single", _rounded_to_single, active=NONE, fold=np.float32)
_NEXT = {F64: Primitive("next", _next_double), F32: Primitive("next_single", _next_single)}
# A formula's own power vectorises, but loses digits that NumPy's keeps.
_UFUNCS: dict[str, Callable[..., Node]] = {
    "power": Primitive("exact_power", "{} ** {}"),
    "signbit": lambda x: np.copysign(1.0, x) < 0,
}


def _objects(nodes: Iterable[Node], shape: Shape) -> np.ndarray:
    return np.fromiter(nodes, object).reshape(shape)


def symbols(node: Node, dtype: np.dtype = F64) -> Array:
    """An array of no axes."""
    return cast(Array, Symbols(_objects([node], ()), _BOOL if node.boolean else dtype))


def nodes_of(array: ArrayLike) -> list[Node]:
    return list(_put(array).nodes.flat)


def from_nodes(nodes: Iterable[Node], shape: Shape, dtype: np.dtype = F64) -> Array:
    return cast(Array, Symbols(_objects(nodes, shape), dtype))


def _put(value: Any) -> Symbols:
    if isinstance(value, Symbols):
        return value
    array = np.asarray(value)
    return Symbols(_objects(map(as_node, array.ravel().tolist()), array.shape), array.dtype)


def each(
    function: Callable[..., Node], *operands: ArrayLike | Symbols, dtype: np.dtype = F64
) -> Array:
    """A function of nodes, across operands that broadcast."""
    arrays = np.broadcast_arrays(*(_put(operand).nodes for operand in operands))
    nodes = (function(*row) for row in zip(*(array.flat for array in arrays), strict=True))
    return from_nodes(nodes, arrays[0].shape, dtype)


def each_of_several(function: Callable[..., Iterable[Node]], *operands: ArrayLike) -> list[Array]:
    """`each`, for a function with several results."""
    arrays = np.broadcast_arrays(*(_put(operand).nodes for operand in operands))
    rows = [function(*row) for row in zip(*(array.flat for array in arrays), strict=True)]
    return [from_nodes(column, arrays[0].shape) for column in zip(*rows, strict=True)]


def _model(value: Any) -> Any:
    """What has the same say in a result's dtype."""
    return np.ones((), value.dtype) if isinstance(value, Symbols) else value


class Symbols(StandIn, np.lib.mixins.NDArrayOperatorsMixin):
    """Each node is a float64 or a truth value. With a `dtype` of float32 it has been rounded."""

    def __init__(self, nodes: np.ndarray, dtype: np.dtype) -> None:
        self.nodes, self.dtype, self.backend = nodes, dtype, TRACER

    shape = property(lambda self: self.nodes.shape)
    strides = property(lambda self: self.nodes.strides)
    ndim = property(lambda self: self.nodes.ndim)
    size = property(lambda self: self.nodes.size)

    def __repr__(self) -> str:
        return f"<{self.dtype} symbols of shape {self.shape}>"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        with np.errstate(all="ignore"):
            dtype = ufunc(*map(_model, inputs)).dtype
        name = ufunc.__name__
        function = _NEXT[dtype] if name == "nextafter" else _UFUNCS.get(name) or FUNCTIONS[name]

        def entry(*nodes: Node) -> Node:
            if all(node.op is CONSTANT for node in nodes):
                pairs = zip(nodes, inputs, strict=True)
                numbers = [F32.type(n.value) if _is_single(a) else n.value for n, a in pairs]
                with np.errstate(all="ignore"):
                    return as_node(ufunc(*numbers))
            return _SINGLE(function(*nodes)) if dtype == F32 else function(*nodes)

        operands = [dtype.type(v) if dtype == F32 and type(v) is float else v for v in inputs]
        return each(entry, *operands, dtype=dtype)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        name = function.__name__
        if name == "where":
            return each(where, *args, dtype=np.result_type(*map(_model, args[1:])))
        if name == "clip":
            return np.minimum(np.maximum(args[0], args[1]), args[2])
        if name in ("zeros_like", "ones_like"):
            return _put(function(np.empty(self.shape, self.dtype)))
        if name in ("stack", "concatenate"):
            parts = [_put(part) for part in args[0]]
            nodes = function([part.nodes for part in parts], *args[1:], **options)
            return Symbols(nodes, np.result_type(*(part.dtype for part in parts)))
        if name not in _REARRANGEMENTS:
            return NotImplemented
        result = function(self.nodes, *args[1:], **options)
        return Symbols(result, self.dtype) if isinstance(result, np.ndarray) else result

    # Rearrangements

    def __getitem__(self, index: Any) -> Symbols:
        places = np.asarray(np.arange(self.size).reshape(self.shape)[index])
        return Symbols(self.nodes.ravel()[places.ravel()].reshape(places.shape), self.dtype)

    def __iter__(self) -> Iterator[Symbols]:
        return (self[i] for i in range(self.shape[0]))

    def reshape(self, *shape: Any) -> Symbols:
        return Symbols(self.nodes.reshape(*shape), self.dtype)

    def copy(self, order: str = "C") -> Symbols:
        return Symbols(self.nodes.copy(), self.dtype)

    def astype(self, dtype: DTypeLike, order: str = "C", copy: bool = True) -> Array:
        wanted = np.dtype(dtype)
        rounds = wanted == F32 and self.dtype not in (F32, _BOOL)
        return each(truth if wanted == _BOOL else _SINGLE if rounds else real, self, dtype=wanted)

    def take(self, index: ArrayLike) -> Array:
        """Entries of a table of constants."""
        table = _table(tuple(node.value for node in self.nodes.flat))
        return each(table, index, dtype=self.dtype)

    # Reductions

    def _reduced(self, ufunc: np.ufunc, axis: int | Shape | None, keepdims: bool) -> Symbols:
        axes = range(self.ndim) if axis is None else np.atleast_1d(axis).astype(int) % self.ndim
        result = self
        for one in axes:
            parts = (
                result[(slice(None),) * one + (slice(i, i + 1),)] for i in range(self.shape[one])
            )
            result = functools.reduce(ufunc, parts)
        return result if keepdims else Symbols(result.nodes.squeeze(tuple(axes)), result.dtype)

    def sum(self, axis: int | Shape = 0, dtype: DTypeLike = F64, keepdims: bool = False) -> Symbols:
        wide = cast(Symbols, self.astype(F64))
        return wide if axis == () else wide._reduced(np.add, axis, keepdims)

    def max(self, axis: int, keepdims: bool = False) -> Symbols:
        return self._reduced(np.maximum, axis, keepdims)

    def min(self, axis: int, keepdims: bool = False) -> Symbols:
        return self._reduced(np.minimum, axis, keepdims)

    def argmax(self, axis: int) -> Array:
        best, place = self.max(axis), TRACER.put(np.zeros((), I64))
        for i, entry in reversed(list(enumerate(np.moveaxis(self, axis, 0)))):  # type: ignore[type-var]
            place = np.where(entry == best, i, place)
        return place

    def any(self, axis: int | Shape | None = None) -> Any:
        if axis is None:
            return not all(node.equals(False) for node in self.nodes.flat)
        return self if axis == () else self._reduced(np.logical_or, axis, False)

    def all(self) -> bool:
        return all(node.equals(True) for node in self.nodes.flat)

    def __bool__(self) -> bool:
        raise TypeError("symbols have no truth value")


def _is_single(value: object) -> bool:
    return getattr(value, "dtype", None) == F32


@functools.cache
def _table(entries: tuple[float, ...]) -> Primitive:
    name, table = f"table_{digest(entries)}", np.array(entries)

    @scalar_named(name)
    def entry(index: float) -> float:
        return table[int64(index)]

    return Primitive(name, entry, active=NONE)


@functools.cache
def _primitive_of(operation: Operation) -> Primitive:
    (slots,), first = operation.groups, operation.first
    convert = converter(groups_type([slots])[0])

    @scalar_named(f"{operation.name}.node")
    def call(inputs: Numbers) -> Numbers:
        return doubled(first((), convert(inputs)))

    return Primitive(operation.name, call, number=False)


class _Tracer:
    """The device of symbols, on which a kernel becomes a node."""

    name = "<symbols>"
    put = staticmethod(_put)

    def empty(self, shape: Shape, dtype: np.dtype) -> Array:
        return from_nodes([as_node(math.nan)] * math.prod(shape), shape, dtype)

    def selected(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def map(
        self, operation: Operation, operands: tuple[Any, ...], shape: Shape, call: object = NO_CALL
    ) -> None:
        count, primitive = len(operation.outputs), _primitive_of(operation)
        results = each_of_several(
            lambda *inputs: items(primitive(packed(*map(real, inputs))), count), *operands[:-count]
        )
        for output, result in zip(operands[-count:], results, strict=True):
            output.nodes = _put(result).nodes


TRACER = STAND_IN_DEVICES[_Tracer.name] = cast(Backend, _Tracer())
