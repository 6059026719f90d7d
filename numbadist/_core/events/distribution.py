"""The interface of a multivariate family: the one place that knows of event shapes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from numbadist._core.arraymath import working_on
from numbadist._core.arrays import PRECISIONS, compact
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.domains import F64, I64
from numbadist._core.events.gradients import (
    Totals,
    expanded,
    settled,
    settled_exp,
    summed,
    trailing,
    weighted,
)
from numbadist._core.events.law import EventLaw, Rule, Streams, holds_throughout
from numbadist._core.events.pieces import (
    Piece,
    cut,
    pieces_of,
    pieces_to_draw,
    shape_of,
    work_through,
)
from numbadist._core.law import Parameterization
from numbadist._core.operands import Operands
from numbadist._core.parameters import event_fault
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import assign, cast
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of, to_host
from numbadist._rng.keys import AnyKey, KeyTransaction
from numbadist._rng.layout import Call

_LONGEST_ON_GPU, _MOST_COPIED = 16, 2**16


def _padded(array: Array, ndim: int) -> Array:
    return array[(None,) * (ndim - array.ndim)] if ndim > array.ndim else array


def _packed(array: Array) -> Array:
    is_packed = array.flags.c_contiguous
    return array if is_packed and array.dtype is F64 else cast(array, F64, copy=not is_packed)


def _at_least_one_axis(shape: Shape) -> Shape:
    """Laws never see a 0-d array, which NumPy's arithmetic would turn into a scalar."""
    return shape or (1,)


class Multivariate(Parametric):
    _LAW: ClassVar[type[EventLaw]]
    _law: EventLaw
    _validity: Array | None
    """With validation off, 1 or NaN for each element of the batch."""

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        """The batch shape and the event shape. By default an event is as long as each row."""
        domains = zip(shapes, self._form.domains, strict=True)
        rows, size = {name: domain.row for name, domain in domains if domain.row}, 0
        for name, axes in rows.items():
            size = size or shapes[name][-axes]
            if shapes[name][-axes:] != (ends := self._ending(name, size)):
                found = ", ".join(f"{row} of shape {shapes[row]}" for row in rows)
                raise ValueError(f"{self._form.owner}: {name} must end in {ends}, got {found}")
        return self._batch_shape, (size,)

    def _ending(self, name: str, size: int) -> Shape:
        return (size,) * self._event_axes(name)

    def _event_axes(self, name: str) -> int:
        return len(self._event_shape) if name == "value" else super()._inner_axes(name)

    def _inner_axes(self, name: str) -> int:
        return self._event_axes(name)

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        given, axes = self._law.given, self._law.axes
        return {
            k: np.broadcast_to(p, shape + given[k].shape[axes:]) for k, p in self.params.items()
        }

    def _set_shapes(self) -> None:
        shapes = [getattr(value, "shape", ()) for value in self._params]
        given = dict(zip(self._form.names, shapes, strict=True))
        self._batch_shape, self._event_shape = self._shapes(given)

    def _setup(self, form: Parameterization, *arguments: Any, **options: Any) -> None:
        super()._setup(form, *arguments, **options)
        if self._lazy:
            return
        if self._plain:  # Python numbers take a short way, which finds no shapes
            self._set_shapes()
        axes, backend, wide = max(len(self._batch_shape), 1), self._backend, {}
        with backend.selected(), np.errstate(all="ignore"):
            for name, value in zip(form.names, self._params, strict=True):
                array = backend.put(np.array(value)) if type(value) in (float, int) else value
                own = self._event_axes(name)
                array = compact(array, own) if array.ndim > own else array
                array = _padded(array, axes + own)
                # The caller may change an unchecked array, which would leave constants stale.
                wide[name] = _packed(array) if self._validated else cast(array, F64, copy=True)
                if array.dtype == I64 and not self._validated:  # 2⁵³ + 1 would round into range
                    wide[name] = np.where(array > 2**53, wide[name] + 2.0, wide[name])
            self._law = self._law_for(wide)(wide, axes, self._event_shape, backend)
            if self._validated:
                self._check_rules()
            self._validity = None if self._validated else self._valid_elements()

    def _law_for(self, params: dict[str, Array]) -> type[EventLaw]:
        """A family may have other formulas for parameters at which its usual ones break down."""
        return self._LAW

    def _check_rules(self) -> None:
        for name, text, holds in self._law.rules() if self._validated else self._all_rules():
            if not holds_throughout(holds):
                value, good = np.asarray(to_host(self.params[name])), to_host(holds)
                value = _padded(value, self._law.given[name].ndim)
                own = np.ndim(self.params[name])
                while good.ndim and good.shape[0] == 1 and value.ndim > own:
                    value, good = value[0], good[0, ...]
                raise ValueError(event_fault(f"{self._form.owner}: {name}", text, value, good))

    def _all_rules(self) -> Iterator[Rule]:
        for (name, value), domain in zip(self._law.given.items(), self._form.domains, strict=True):
            yield Rule(name, domain.rule, (value >= domain.low) & (value <= domain.high))
        yield from self._law.rules()

    def _valid_elements(self) -> Array:
        """1 or NaN for each element of the batch."""
        valid: Any = True
        for rule in self._all_rules():
            event = tuple(range(self._law.axes, rule.holds.ndim))
            valid = valid & (rule.holds.all(axis=event) if event else rule.holds)
        return np.where(valid, 1.0, np.nan)

    def _compute_summary(self, quantity: str) -> Array:
        law, backend = self._law, self._backend
        with backend.selected(), np.errstate(all="ignore"):
            if quantity == "stddev" and not hasattr(law, "stddev") and hasattr(law, "variance"):
                value = np.sqrt(law.variance())
            elif (value := getattr(law, quantity, None)) is None:
                raise NotImplementedError(f"{type(self).__name__} has no {quantity}")
            return self._for_batch(value() if callable(value) else value)

    def _for_batch(self, value: Array) -> Array:
        """A law's result in the batch's shape and precision, with NaN for invalid elements."""
        ending = value.shape[self._law.axes :]
        if self._validity is not None:
            value = value * trailing(self._validity, len(ending))
        result = self._backend.empty(self._batch_shape + ending, self._precision or F64)
        assign(_padded(result, value.ndim), value)
        return result if result.ndim else result[()]

    def _entropy_partials(self) -> Gradient:
        if not (names := self._gradient_shapes()):
            return {}
        if not hasattr(self._law, "grad_entropy"):
            raise NotImplementedError(f"{type(self).__name__} has no entropy, so no grad_entropy")
        with working_on(self._backend):
            partials = self._law.grad_entropy()
            return {name: self._for_batch(partials[name]) for name in names}

    # Draws

    def _new_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> Array:
        if out is not None:
            self._fill(out, shape, key, backend)
            return out
        result = backend.empty(shape + self._event_shape, dtype)
        with KeyTransaction(key) as transaction:  # a piece may yet run out of memory
            self._fill(result, shape, transaction, backend)
        return result

    def _fill(self, out: Array, shape: Shape, key: AnyKey, backend: Backend) -> None:
        self._require_drawable(out.dtype, out.size)
        lead = len(shape) - len(self._batch_shape)
        if lead > 1 and out.flags.c_contiguous:  # only a first axis can be cut into pieces
            shape = (math.prod(shape[:lead]), *self._batch_shape)
            out = out.reshape(shape + self._event_shape)
        shape = _at_least_one_axis(shape)
        events, call = _padded(out, len(shape + self._event_shape)), key.claim(math.prod(shape))

        def work(piece: Piece, run: int) -> None:
            streams = Streams(call, shape, piece, out.dtype, backend, own := events[piece])
            if (drawn := self._draw_piece(streams, piece)) is not own:
                assign(own, drawn)

        work_through(pieces_to_draw(shape, self._event_shape, backend), backend, work)

    def _require_drawable(self, dtype: np.dtype, size: int) -> None:
        """A family's own checks, before a draw of `size` numbers."""

    def _draw_piece(self, streams: Streams, piece: Piece) -> Array:
        drawn = self._law.on(piece, streams.backend).draw(streams)
        if self._validity is None or self._form.law.kind is not float:
            return drawn
        return drawn * trailing(self._valid_in(piece, streams.backend), len(self._event_shape))

    def _valid_in(self, piece: Piece, backend: Backend) -> Array:
        return backend.put(cut(self._validity, self._law.axes, piece))  # type: ignore[arg-type]

    def _differentiable_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> tuple[Array, Pullback]:
        z = self._new_draws(shape, transaction := KeyTransaction(key), dtype, backend, out)
        full, precision = z.shape, PRECISIONS[dtype] or self._precision or F64

        def pullback(upstream: Array) -> Gradient:
            return self._pulled_back(
                np.broadcast_to(upstream, full), transaction.calls[-1], precision
            )

        return z, pullback

    def _pulled_back(self, upstream: Array, call: Call, precision: np.dtype) -> Gradient:
        """Replay the draw that `call` made, piece by piece."""
        backend, event, targets = backend_of(upstream), self._event_shape, self._gradient_shapes()
        upstream = _padded(upstream, 1 + len(event))
        shape = upstream.shape[: -len(event)]
        pieces = pieces_to_draw(shape, event, backend)
        totals = Totals(self._padded_shapes(targets), self._law.axes, len(pieces), backend)

        def work(piece: Piece, run: int) -> None:
            law, streams = self._law.on(piece, backend), Streams(call, shape, piece, F64, backend)
            partials = law.pullback(streams, _packed(upstream[piece]))
            known = 1.0 if self._validity is None else self._valid_in(piece, backend)
            for name, part in zip(targets, totals.parts(piece, run), strict=True):
                total = summed(partials[name], known, 1.0, part.shape, self._event_axes(name))
                part += law.carried(name, total)

        work_through(pieces, backend, work, totals.runs)
        return dict(zip(targets, totals.results(list(targets.values()), precision), strict=True))

    def _padded_shapes(self, shapes: dict[str, Shape]) -> list[Shape]:
        """Parameters' shapes, with as many batch axes as the law has."""
        return [
            (1,) * (self._law.axes + self._event_axes(name) - len(own)) + own
            for name, own in shapes.items()
        ]

    # Densities and gradients

    def _scans(self, backend: Backend) -> bool:
        """A GPU's thread reads its own event, which is slow for a long one."""
        size = self._law.size
        return size <= self._law.longest_scan and (backend is CPU or size <= _LONGEST_ON_GPU)

    def _visit(
        self, values: Operands, work: Callable[..., None], runs: int = 64, scans: bool = False
    ) -> None:
        """Call `work(law, inside, point, piece, run)` for each piece of the values.

        If it `scans`, the point is the log density itself.
        """
        shape, backend = _at_least_one_axis(values.shape), values.backend
        x = _padded(values.x, len(shape + self._event_shape))

        def read(piece: Piece, run: int) -> None:
            law, events = self._law.on(piece, backend), _packed(cut(x, len(shape), piece))
            inside, point = (1.0, law.scan(events, None)) if scans else law.read(events)
            if self._validity is not None:
                inside = inside * self._valid_in(piece, backend)
            work(law, inside, point, piece, run)

        work_through(pieces_of(shape, self._event_shape, backend), backend, read, runs)

    def _compute_values(self, quantity: str, values: Operands, out: Array | None) -> Array:
        result = values.backend.empty(values.shape, values.precision) if out is None else out
        if quantity == "cdf":
            return self._fill_cdf(values, result)
        results, x, scans = _padded(result, 1), values.x, self._scans(values.backend)
        is_plain = quantity == "log_prob" and self._validity is None
        if scans and is_plain and values.backend is self._backend and result.size:
            # Pieces would keep nothing in cache but the copy of an x that is of another dtype.
            if x.dtype == F64 and x.flags.c_contiguous:
                self._law.scan(x, results)
                return result
            if x.size <= _MOST_COPIED:
                with values.backend.selected():
                    self._law.scan(_packed(x), results)
                return result

        def work(law: EventLaw, inside: Array, point: Any, piece: Piece, run: int) -> None:
            log_prob = point if scans else law.log_prob(point)
            if quantity == "prob":
                settled_exp(log_prob, inside, out=results[piece])
            else:
                settled(log_prob, inside, -np.inf, out=results[piece])

        self._visit(values, work, scans=scans)
        return result

    def _require_univariate(self, quantity: str) -> None:
        if not (quantity == "cdf" and hasattr(self._LAW, "cdf")):
            super()._require_univariate(quantity)

    def _fill_cdf(self, values: Operands, result: Array) -> Array:
        shape, backend = _at_least_one_axis(values.shape), values.backend
        x, results = _padded(values.x, len(shape + self._event_shape)), _padded(result, 1)

        def work(piece: Piece, run: int) -> None:
            law: Any = self._law.on(piece, backend)
            events = _packed(cut(x, len(shape), piece))
            if self._validity is not None:
                events = events * self._valid_in(piece, backend)[..., None]
            assign(results[piece], law.cdf(events))

        # Each event needs a matrix of its own to work in.
        work_through(pieces_of(shape, 2 * self._event_shape, backend), backend, work)
        return result

    def _compute_partials(self, quantity: str, values: Operands) -> Gradient:
        continuous = self._kind is float
        endings = {name: self._gradient_ending(name) for name in self._gradient_shapes()}
        endings |= {"value": self._event_shape} if continuous else {}
        results = {
            name: values.backend.empty(values.shape + ending, values.precision)
            for name, ending in endings.items()
        }

        def work(law: EventLaw, inside: Array, point: object, piece: Piece, run: int) -> None:
            partials = law.partials(point) | ({"value": law.grad_x(point)} if continuous else {})
            for name, ending in endings.items():
                out = _padded(results[name], 1 + len(ending))[piece]
                settled(expanded(partials[name]), trailing(inside, len(ending)), 0.0, out=out)

        self._visit(values, work)
        return {name: result if result.ndim else result[()] for name, result in results.items()}

    def _gradient_ending(self, name: str) -> Shape:
        return self._law.given[name].shape[self._law.axes :]

    def _compute_totals(self, values: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        targets, axes = self._gradient_shapes() if with_gradient else {}, self._law.axes
        backend, names = values.backend, list(targets)
        shapes = [(1,) * axes, *self._padded_shapes(targets)]
        pieces = pieces_of(_at_least_one_axis(values.shape), self._event_shape, backend)
        totals = Totals(shapes, axes, len(pieces), backend)
        scans = not names and self._scans(backend)

        def work(law: EventLaw, inside: Array, point: Any, piece: Piece, run: int) -> None:
            own: Any = values.weights
            own = 1.0 if own is None else cut(_padded(own, len(piece)), len(piece), piece)
            # An event counts once for each element of the result, even if nothing else varies.
            inside = backend.put(np.array(inside)) if isinstance(inside, float) else inside
            inside = np.broadcast_to(inside, shape_of(piece))
            log_prob = point if scans else law.log_prob(point)
            total, *gradients = totals.parts(piece, run)
            total += weighted.total(total.shape, log_prob, inside, -np.inf, own)
            partials = law.partials(point) if names else {}
            for name, part in zip(names, gradients, strict=True):
                part += summed(partials[name], inside, own, part.shape, self._event_axes(name))

        self._visit(values, work, totals.runs, scans)
        total, *gradient = totals.results([(), *targets.values()], values.precision)
        return total, dict(zip(targets, gradient, strict=True))
