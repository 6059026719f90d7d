"""Plan launches on one GPU."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from numbadist._engine.backend import NO_CALL, Array, Shape, total_dtype, wrap_to_int64
from numbadist._engine.cuda import compiler, kernels  # noqa: F401 (compiler mends numba-cuda)
from numbadist._engine.cuda.access import describe
from numbadist._engine.cuda.kernels import THREADS_PER_BLOCK
from numbadist._engine.cuda.runtime import Launch, Runtime
from numbadist._engine.cuda.streams import UNCHANGED
from numbadist._engine.operation import Operation, Slot
from numbadist._math.jit import scalar
from numbadist._math.primitives import NAN, where
from numbadist._rng.layout import BLOCK, LANES, Call

# Enough threads to fill any current card. These are fixed, and not read from the card, so that the
# order of a sum is the same everywhere.
_MOST_THREADS, _MOST_SUMMING_THREADS, _TERMS_PER_THREAD = 2**22, 2**18, 64
_F64 = np.dtype(np.float64)


@scalar
def _same(noise: Any, inputs: Any) -> Any:
    return inputs


@functools.cache
def _identity(dtype: np.dtype) -> Operation:
    return Operation(f"identity.{dtype}", ((Slot(dtype),),), (dtype,), _same)


@scalar
def _share(noise: Any, inputs: tuple[float, float, float]) -> tuple[float]:
    label, weight, bin_label = inputs
    return (where(label == bin_label, weight, where(label == label, 0.0, NAN)),)


_TALLY = Operation("tally", ((Slot(_F64),) * 3,), (_F64,), _share)


class _Selection:
    """A runtime's selection, which names the device if its memory runs out."""

    def __init__(self, name: str, inner: AbstractContextManager[None]) -> None:
        self._name, self._inner = name, inner

    def __enter__(self) -> None:
        if self._inner is not UNCHANGED:
            self._inner.__enter__()

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if self._inner is not UNCHANGED:
            self._inner.__exit__(kind, error, traceback)
        if kind and isinstance(error, MemoryError) and self._name not in str(error):
            raise MemoryError(f"{self._name} is out of memory: {error}") from error


class CudaBackend:
    def __init__(self, runtime: Runtime, index: int) -> None:
        self.name, self._runtime, self._index = f"cuda:{index}", runtime, index
        self._launches: dict[Any, Launch] = {}
        self._unchanged = _Selection(self.name, UNCHANGED)

    def selected(self) -> _Selection:
        inner = self._runtime.selected(self._index)
        return self._unchanged if inner is UNCHANGED else _Selection(self.name, inner)

    def empty(self, shape: Shape, dtype: np.dtype) -> Array:
        if math.prod(shape) * dtype.itemsize >= 2**63:
            raise ValueError(f"an array of shape {shape} is too big")
        with self.selected():
            return self._runtime.empty(shape, dtype)

    def put(self, array: Array) -> Array:
        with self.selected():
            return self._runtime.asarray(array)

    def records(self, words: Array, dtype: np.dtype) -> Any:
        with self.selected():
            return self._runtime.records(words, dtype)

    def _launch(
        self,
        build: Callable[..., kernels.Kernel],
        operation: Operation,
        described: list[tuple[Any, list[int]]],
        header: tuple[int, int, Call],
        *options: Any,
    ) -> None:
        size, threads, call = header
        accesses = tuple(access for access, _ in described)
        words = [size, threads, *call, *(word for _, own in described for word in own)]
        key = build, operation, accesses, options
        with self.selected():
            if key not in self._launches:
                name = _kernel_name(build.__name__, operation.name, accesses, options)
                function = functools.partial(_named, build, name, operation, accesses, *options)
                self._launches[key] = self._runtime.load(name, function, len(words))
            signed = list(map(wrap_to_int64, words))
            self._launches[key](-(-threads // THREADS_PER_BLOCK), THREADS_PER_BLOCK, signed)

    def map(
        self, operation: Operation, operands: tuple[Any, ...], shape: Shape, call: Call = NO_CALL
    ) -> None:
        if not (size := math.prod(shape)):
            return
        slots = *operation.inputs, *map(Slot, operation.outputs)
        described = _describe_all(operands, slots, shape, range(len(shape)))
        if operation.noise:
            build, threads = kernels.draw_kernel, -(-size // BLOCK) * LANES
        else:
            whole_blocks = -(-size // THREADS_PER_BLOCK) * THREADS_PER_BLOCK
            build, threads = kernels.map_kernel, min(whole_blocks, _MOST_THREADS)
        self._launch(build, operation, described, (size, threads, call))

    def sum(
        self,
        operation: Operation,
        inputs: tuple[Any, ...],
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
        return self._sum_to(_identity(terms.dtype), (terms,), terms.shape, target, (0,))[0]

    def _sum_to(
        self,
        operation: Operation,
        inputs: tuple[Any, ...],
        shape: Shape,
        target: Shape,
        chosen: tuple[int, ...],
    ) -> list[Array]:
        """With the summed axes outermost, threads a whole target apart share a total."""
        size, kept = math.prod(shape), math.prod(target)
        padded = (1,) * (len(shape) - len(target)) + target
        order = sorted(range(len(shape)), key=lambda axis: padded[axis] != 1)
        terms = size // kept if kept else 0
        copies = max(min(-(-terms // _TERMS_PER_THREAD), _MOST_SUMMING_THREADS // max(kept, 1)), 1)
        threads = copies * kept
        partials = [
            self.empty((copies, *target), total_dtype(operation.outputs[j])) for j in chosen
        ]
        if threads:
            described = _describe_all(inputs, operation.inputs, shape, order)
            slots = [Slot(partial.dtype) for partial in partials]
            described += _describe_all(partials, slots, (copies, *target), range(1 + len(target)))
            self._launch(kernels.sum_kernel, operation, described, (size, threads, NO_CALL), chosen)
        return [p.reshape(target) if copies == 1 else self._total(p, target) for p in partials]

    def tally(self, labels: Array, weights: Any, target: Shape) -> Array:
        """Each bin looks at every label. Atomic adds would be faster, but would not repeat."""
        inputs = labels[..., None], weights[..., None], self.put(np.arange(target[-1], dtype=_F64))
        shape = np.broadcast_shapes(inputs[0].shape, inputs[1].shape, target)
        return self.sum(_TALLY, inputs, shape, [target])[0]


def _describe_all(
    operands: Sequence[Any], slots: Sequence[Slot], shape: Shape, order: Sequence[int]
) -> list[tuple[Any, list[int]]]:
    return [describe(*pair, shape, order) for pair in zip(operands, slots, strict=True)]


def _kernel_name(
    shape: str, operation: str, accesses: Sequence[Any], options: Sequence[Any]
) -> str:
    layouts = ["n" if a.dtype is None else f"{a.dtype}_{a.axes}" for a in accesses]
    return ".".join([shape, operation, *layouts, *("_".join(map(str, o)) for o in options)])


def _named(build: Callable[..., kernels.Kernel], name: str, *arguments: Any) -> kernels.Kernel:
    kernel = build(name, *arguments)
    kernel.__qualname__ = name
    return kernel
