"""Plan launches on one GPU."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from operator import call as _apply
from types import TracebackType
from typing import Any, NamedTuple

import numpy as np

from numbadist._compiler import cubins  # noqa: F401 (it mends numba-cuda)
from numbadist._compiler.jit import scalar
from numbadist._engine.backend import NO_CALL, Array, CudaArray, Operand, Shape, total_dtype
from numbadist._engine.cuda import kernels
from numbadist._engine.cuda.kernels import THREADS_PER_BLOCK
from numbadist._engine.cuda.layout import (
    HEADER_WORDS,
    Access,
    Geometry,
    Layout,
    lay_out,
    word_maker,
)
from numbadist._engine.cuda.runtime import Launch, Runtime
from numbadist._engine.operation import Noise, Operation, Slot, identity
from numbadist._float_mode import default_mode
from numbadist._math.primitives import NAN, where
from numbadist._rng.layout import BLOCK, LANES, Call

# Enough threads to fill any current card. These are fixed, and not read from the card, so that the
# order of a sum is the same everywhere.
_MOST_THREADS, _MOST_SUMMING_THREADS, _TERMS_PER_THREAD = 2**22, 2**18, 64
_MOST_PLANS = 1024
_F64 = np.dtype(np.float64)


@scalar
def _share(noise: Noise, inputs: tuple[float, float, float]) -> tuple[float]:
    label, weight, bin_label = inputs
    known = (label == label) | (weight == 0.0)
    return (where(label == bin_label, weight, where(known, 0.0, NAN)),)


_TALLY = Operation("tally", ((Slot(_F64),) * 3,), (_F64,), _share)


class _Plan(NamedTuple):
    """All of a launch that the shapes and strides of its operands decide."""

    launch: Launch
    size: int
    threads: int
    word_makers: tuple[Callable[[Any], int], ...]
    last_words: tuple[int, ...]

    def run(self, operands: Sequence[Operand], call: Call) -> None:
        launch, size, threads, word_makers, last_words = self
        words = [size, threads, *call, *map(_apply, word_makers, operands), *last_words]
        launch(-(-threads // THREADS_PER_BLOCK), THREADS_PER_BLOCK, words)


def _geometries(operands: Sequence[Any]) -> tuple[Geometry, ...]:
    return tuple([(x.dtype, x.shape, x.strides) if hasattr(x, "dtype") else None for x in operands])


class _Selection:
    """A runtime's selection, which names the device if its memory runs out."""

    def __init__(self, name: str, inner: AbstractContextManager[int]) -> None:
        self._name, self._inner = name, inner

    def __enter__(self) -> int:
        return self._inner.__enter__()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._inner.__exit__(kind, error, traceback)
        if kind and isinstance(error, MemoryError) and self._name not in str(error):
            raise MemoryError(f"{self._name} is out of memory: {error}") from error


class CudaBackend:
    def __init__(self, runtime: Runtime, index: int) -> None:
        self.name, self._runtime, self._index = f"cuda:{index}", runtime, index
        self._launches: dict[Hashable, Launch] = {}
        self._map_plan = functools.lru_cache(_MOST_PLANS)(self._plan_map)
        self._sum_plan = functools.lru_cache(_MOST_PLANS)(self._plan_sum)

    def selected(self) -> _Selection:
        return _Selection(self.name, self._runtime.selected(self._index))

    def empty(self, shape: Shape, dtype: np.dtype) -> Array:
        if math.prod(shape) * dtype.itemsize >= 2**63:
            raise ValueError(f"an array of shape {shape} is too big")
        with self.selected():
            return self._runtime.empty(shape, dtype)

    def put(self, array: Array | CudaArray) -> Array:
        with self.selected():
            return self._runtime.asarray(array)

    def records(self, words: Array, dtype: np.dtype) -> Array:
        with self.selected():
            return self._runtime.records(words, dtype)

    def _load(
        self,
        build: Callable[..., kernels.Kernel],
        operation: Operation,
        layout: Layout,
        last_words: tuple[int, ...],
        *options: tuple[int, ...],
    ) -> Launch:
        if (key := (build, operation, layout, options)) not in self._launches:
            parts = (
                build.__name__,
                operation.name,
                layout,
                *("_".join(map(str, o)) for o in options),
            )
            name = ".".join(map(str, parts))
            function = functools.partial(_named, build, name, operation, layout, *options)
            words = HEADER_WORDS + len(layout.accesses) + len(last_words)
            with default_mode():
                self._launches[key] = self._runtime.load(name, function, words)
        return self._launches[key]

    def map(
        self,
        operation: Operation,
        operands: tuple[Operand, ...],
        shape: Shape,
        call: Call = NO_CALL,
    ) -> None:
        if 0 not in shape:
            with self._runtime.selected(self._index):
                self._map_plan(operation, _geometries(operands), shape).run(operands, call)

    def _plan_map(
        self, operation: Operation, geometries: tuple[Geometry, ...], shape: Shape
    ) -> _Plan:
        size, slots = math.prod(shape), (*operation.inputs, *map(Slot, operation.outputs))
        if operation.noise:
            build, threads = kernels.draw_kernel, -(-size // BLOCK) * LANES
        else:
            whole_blocks = -(-size // THREADS_PER_BLOCK) * THREADS_PER_BLOCK
            build, threads = kernels.map_kernel, min(whole_blocks, _MOST_THREADS)
        layout, last_words = lay_out(geometries, slots, shape, range(len(shape)))
        launch = self._load(build, operation, layout, last_words)
        return _Plan(launch, size, threads, tuple(map(word_maker, geometries, slots)), last_words)

    def sum(
        self,
        operation: Operation,
        inputs: tuple[Operand, ...],
        shape: Shape,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Array]:
        if operation.noise:  # streams fix which thread has which element, so the terms are stored
            terms = [self.empty(shape, dtype) for dtype in operation.outputs]
            self.map(operation, (*inputs, *terms), shape, call)
            return [
                term.reshape(target)
                if term.size == math.prod(target)
                else self._total(term, target)
                for term, target in zip(terms, targets, strict=True)
            ]
        totals: dict[int, Array] = {}
        for target in dict.fromkeys(targets):
            chosen = tuple(j for j, own in enumerate(targets) if own == target)
            totals.update(
                zip(chosen, self._sum_to(operation, inputs, shape, target, chosen), strict=True)
            )
        return [totals[j] for j in range(len(targets))]

    def _total(self, terms: Array, target: Shape) -> Array:
        return self._sum_to(identity(terms.dtype), (terms,), terms.shape, target, (0,))[0]

    def _sum_to(
        self,
        operation: Operation,
        inputs: tuple[Operand, ...],
        shape: Shape,
        target: Shape,
        chosen: tuple[int, ...],
    ) -> list[Array]:
        """Several threads share each total. Their partial totals are then summed in turn."""
        kept = math.prod(target)
        terms = math.prod(shape) // kept if kept else 0
        copies = max(min(-(-terms // _TERMS_PER_THREAD), _MOST_SUMMING_THREADS // max(kept, 1)), 1)
        partials = [
            self.empty((copies, *target), total_dtype(operation.outputs[j])) for j in chosen
        ]
        if kept:
            operands = *inputs, *partials
            with self.selected():
                plan = self._sum_plan(
                    operation, _geometries(operands), shape, target, copies, chosen
                )
                plan.run(operands, NO_CALL)
        return [p.reshape(target) if copies == 1 else self._total(p, target) for p in partials]

    def _plan_sum(
        self,
        operation: Operation,
        geometries: tuple[Geometry, ...],
        shape: Shape,
        target: Shape,
        copies: int,
        chosen: tuple[int, ...],
    ) -> _Plan:
        """With the summed axes outermost, threads a whole target apart share a total."""
        padded = (1,) * (len(shape) - len(target)) + target
        order = sorted(range(len(shape)), key=lambda axis: padded[axis] != 1)
        layout, last_words = lay_out(geometries[: -len(chosen)], operation.inputs, shape, order)
        dtypes = [total_dtype(operation.outputs[j]) for j in chosen]
        layout = layout._replace(accesses=(*layout.accesses, *(Access(d.name) for d in dtypes)))
        launch = self._load(kernels.sum_kernel, operation, layout, last_words, chosen)
        word_makers = tuple(map(word_maker, geometries, (*operation.inputs, *map(Slot, dtypes))))
        return _Plan(launch, math.prod(shape), copies * math.prod(target), word_makers, last_words)

    def tally(self, labels: Array, weights: Array, target: Shape) -> Array:
        """Each bin looks at every label. Atomic adds would be faster, but would not repeat."""
        inputs = labels[..., None], weights[..., None], self.put(np.arange(target[-1], dtype=_F64))
        shape = np.broadcast_shapes(inputs[0].shape, inputs[1].shape, target)
        return self.sum(_TALLY, inputs, shape, [target])[0]


def _named(build: Callable[..., kernels.Kernel], name: str, *arguments: object) -> kernels.Kernel:
    kernel = build(name, *arguments)
    kernel.__qualname__ = name
    return kernel
