"""Our quantities as functions that JAX can compile, differentiate and map."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jax.experimental.buffer_callback import buffer_callback

from numbadist._bridges.layout import Layout, Operand
from numbadist._bridges.quantities import SECOND_DERIVATIVE, Draw, Quantity
from numbadist._core.arraymath import spread_to, working_on
from numbadist._core.arrays import as_array, broadcast
from numbadist._core.domains import dtype_of
from numbadist._engine.backend import Shape
from numbadist._engine.cpu.backend import CPU

OnHost = Callable[..., Sequence[Any]]


def is_traced(*arrays: object) -> bool:
    return any(isinstance(array, jax.core.Tracer) for array in arrays)


def precision_of(arrays: Sequence[Any]) -> np.dtype:
    """float32 or float64, by JAX's rules of promotion."""
    return np.dtype(
        np.float64 if jnp.finfo(jnp.result_type(float, *arrays)).bits == 64 else np.float32
    )


def padded(array: Any, ndim: int) -> Any:
    """With first axes of length 1, to reach `ndim` axes."""
    return array if array.ndim >= ndim else array.reshape((1,) * (ndim - array.ndim) + array.shape)


def _call(function: OnHost, results: Sequence[Any], arrays: Sequence[Any], vmap_method: str) -> Any:
    """A function of NumPy arrays, in JAX. `results` has the shape and dtype of each of its own."""

    def fill(context: object, outs: Sequence[Any], *arrays: Any) -> None:
        found = function(*map(np.asarray, arrays))
        with working_on(CPU):
            for out, x in zip(outs, found, strict=True):
                np.asarray(out)[...] = x

    def on_host(*arrays: Any) -> list[np.ndarray]:
        found = function(*map(np.asarray, arrays))
        with working_on(CPU):
            return [np.asarray(x, result.dtype) for x, result in zip(found, results, strict=True)]

    if not is_traced(*arrays):
        return list(map(jnp.asarray, on_host(*arrays)))

    @jax.custom_jvp
    def call(*arrays: jax.Array) -> Any:
        if jax.default_backend() == "cpu":  # this copies no input, and starts 30 times sooner
            return buffer_callback(fill, list(results), vmap_method=vmap_method)(*arrays)
        return jax.pure_callback(on_host, list(results), *arrays, vmap_method=vmap_method)

    @call.defjvp
    def refuse(primals: object, tangents: object) -> NoReturn:
        raise NotImplementedError(SECOND_DERIVATIVE)

    return call(*arrays)


def as_input(value: Any, what: str) -> Any:
    """An array or a Python number. What is not traced stays so, and can be checked under `jit`."""
    if isinstance(value, jax.Array | float | int | complex):
        return value
    if is_traced(*jax.tree.leaves(value)):
        return jnp.asarray(value)
    array = as_array(value, what, complex)[0]
    if array.dtype.kind in "iu":
        _require_room(array, jax.dtypes.canonicalize_dtype(array.dtype), what)
    return array


def _require_room(integers: np.ndarray, dtype: np.dtype, what: str) -> None:
    """JAX would wrap them round."""
    if (integers != integers.astype(dtype)).any():
        raise OverflowError(f"{what} is too large for {dtype}: set jax_enable_x64")


def _prepared(operands: Sequence[Operand], given: Sequence[Any]) -> tuple[list[Any], np.dtype]:
    """Arrays in one precision. Counts stay integers, as floats may round them."""
    given = [as_input(x, operand.name) for x, operand in zip(given, operands, strict=True)]
    precision, arrays = precision_of(given), []
    for operand, x in zip(operands, given, strict=True):
        is_count = operand.kind is int and not jnp.issubdtype(jnp.result_type(x), jnp.inexact)
        if operand.kind is not complex and jnp.iscomplexobj(x):
            raise TypeError(f"{operand.name} must be real, got {jnp.result_type(x)}")
        kind = float if operand.kind is int else operand.kind
        arrays.append(jnp.asarray(x, None if is_count else dtype_of(kind, precision)))
    return arrays, precision


def _compact(array: np.ndarray, operand: Operand) -> Any:
    """A parameter that the whole batch shares loses the batch's axes, as kernels are quicker so."""
    batch = array.ndim - operand.axes
    if batch < 0 or math.prod(array.shape[:batch]) != 1:
        return array
    return array.reshape(array.shape[batch:]) if operand.axes else array.reshape(-1)[0]


def _batch_of(operands: Sequence[Operand], arrays: Sequence[Any]) -> Shape:
    shape: Shape = ()
    for (name, _, axes), array in zip(operands, arrays, strict=True):
        shape = broadcast(shape, array.shape[: max(array.ndim - axes, 0)], name)
    return shape


def _elementwise(
    quantity: Quantity,
    arrays: Sequence[Any],
    precision: np.dtype,
    wanted: Sequence[bool],
    value: bool,
) -> Any:
    """The value, if asked for, and the partials that are `wanted`.

    Each array has the same number of batch axes, so one more that `vmap` adds is like any other.
    """
    operands = quantity.operands
    count = len(operands) - quantity.takes_value

    def function(*arrays: np.ndarray) -> list[np.ndarray]:
        shape = _batch_of(operands, arrays)
        arguments = quantity.arguments([*map(_compact, arrays[:count], operands), *arrays[count:]])
        found = [quantity.value(arguments)] if value else []
        found += quantity.partials(arguments, wanted) if any(wanted) else []
        laws = arguments[: len(quantity.layouts)]
        axes = len(shape) if quantity.takes_value else max(len(law.batch_shape) for law in laws)
        return [spread_to(x, shape + x.shape[axes:]) for x in found]

    if is_traced(*arrays):
        # One element of NaN shows each result's own axes, and raises now for what the law lacks.
        trial = function(*map(_one_element, arrays, operands))
        shape = _batch_of(operands, arrays)
        results = [_described(shape + x.shape, x, precision) for x in trial]
        return _call(function, results, arrays, "expand_dims")
    found = function(*map(np.asarray, arrays))
    return _call(lambda: found, [_described(x.shape, x, precision) for x in found], [], "")


def _one_element(array: Any, operand: Operand) -> np.ndarray:
    own = array.shape[array.ndim - operand.axes :]
    is_count = operand.kind is int and operand.name != "value"
    return np.full(own, 1 if is_count or array.dtype.kind in "biu" else np.nan, array.dtype)


def _described(shape: Shape, model: np.ndarray, precision: np.dtype) -> jax.ShapeDtypeStruct:
    kind = complex if model.dtype.kind == "c" else float
    return jax.ShapeDtypeStruct(shape, dtype_of(kind, precision))


def compute(quantity: Quantity, given: Sequence[Any]) -> jax.Array:
    arrays, precision = _prepared(operands := quantity.operands, given)
    if quantity.takes_value and arrays[-1].ndim < operands[-1].axes:
        raise ValueError(
            f"value must end in {quantity.layouts[0].event_shape}, got {arrays[-1].shape}"
        )
    rank = len(_batch_of(operands, arrays))
    arrays = [padded(x, rank + operand.axes) for x, operand in zip(arrays, operands, strict=True)]

    def value(*arrays: jax.Array) -> jax.Array:
        return _elementwise(quantity, arrays, precision, (), True)[0]

    def jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[jax.Array, jax.Array]:
        wanted = [not isinstance(tangent, SymbolicZero) for tangent in tangents]
        # A summary's partials may be dear, and in a call of their own are dropped if unused.
        partials = _elementwise(quantity, primals, precision, wanted, quantity.takes_value)
        result, total = partials.pop(0) if quantity.takes_value else value(*primals), 0.0
        for partial, tangent in zip(partials, itertools.compress(tangents, wanted), strict=True):
            terms = (partial.conj() * tangent).real
            total += terms.sum(tuple(range(result.ndim, terms.ndim)))
        return result, jnp.broadcast_to(total, result.shape).astype(result.dtype)

    def refuse(kept: None, upstream: jax.Array) -> NoReturn:
        raise quantity.no_gradient()

    if not is_traced(*arrays):
        return value(*arrays)
    if quantity.is_differentiable:
        (forward := jax.custom_jvp(value)).defjvp(jvp, symbolic_zeros=True)
        return forward(*arrays)
    # A reverse rule is not reached unless the result is used, so a model may still record it.
    (reverse := jax.custom_vjp(value)).defvjp(lambda *arrays: (value(*arrays), None), refuse)
    return reverse(*arrays)


def sample(layout: Layout, given: Sequence[Any], shape: Shape, key: jax.Array) -> jax.Array:
    """Each key has a stream of its own, so `vmap` must make a call for each."""
    arrays, precision = _prepared(layout.parameters, given)
    is_smooth, kind = layout.family.has_rsample, layout.value.kind
    dtype = dtype_of(float if kind is int else kind, precision)
    draw = Draw(layout, shape, dtype)
    dtype = np.dtype(jnp.result_type(int)) if kind is int and not is_smooth else dtype

    def drawn(seed: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
        z = draw.value([x[()] for x in arrays], seed)
        if dtype.kind == "i":
            _require_room(z, dtype, "a draw")
        return [z]

    def value(seed: jax.Array, *arrays: jax.Array) -> jax.Array:
        result = jax.ShapeDtypeStruct(shape + layout.event_shape, dtype)
        return _call(drawn, [result], [seed, *arrays], "sequential")[0]

    def forward(seed: Any, *arrays: Any) -> tuple[jax.Array, Any]:
        inputs = [x.value for x in (seed, *arrays)]
        return value(*inputs), (inputs, [() if x.perturbed else None for x in arrays])

    def backward(kept: Any, upstream: Any) -> tuple[jax.Array | None, ...]:
        (seed, *arrays), wanted = kept[0], [mark is not None for mark in kept[1]]
        if isinstance(upstream, SymbolicZero):
            return (None,) * (1 + len(arrays))

        def pulled(upstream: np.ndarray, seed: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
            # JAX's cotangents are the conjugates of our gradients.
            pull_back = draw.with_pullback([x[()] for x in arrays], seed)[1]
            return [gradient.conj() for gradient in pull_back(upstream.conj(), wanted)]

        results = [
            jax.ShapeDtypeStruct(x.shape, x.dtype) for x in itertools.compress(arrays, wanted)
        ]
        found = iter(_call(pulled, results, [upstream, seed, *arrays], "sequential"))
        return None, *(next(found) if is_wanted else None for is_wanted in wanted)

    seed = jax.random.bits(key, (4,), np.uint32)
    if not (is_smooth and is_traced(*arrays)):
        return value(seed, *jax.lax.stop_gradient(arrays))
    (reparameterized := jax.custom_vjp(value)).defvjp(forward, backward, symbolic_zeros=True)
    return reparameterized(seed, *arrays)
