"""The log-likelihood of a sample under any scheme of observation, and its derivatives.

Each row adds the log of a density or of a probability. A truncated row also subtracts the log
probability of its window. In a batch each series has a total of its own.
"""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from numbadist._core.arraymath import aligned, sum_to, weighted
from numbadist._core.deferral import extension
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host
from numbadist._fit.linear import Link
from numbadist._fit.model import Model
from numbadist._fit.quadrature import WORTHWHILE, condensed
from numbadist._fit.regression import Regression, linear_predictors, weighted_products
from numbadist._fit.sample import BETWEEN, LEFT, OBSERVED, RIGHT, SIDES, Params, Sample, tally
from numbadist._fit.shapes import Elementwise

T = TypeVar("T")
R = TypeVar("R")
_TERMS = {OBSERVED: "log_prob", LEFT: "log_cdf", RIGHT: "log_sf"}
_TOO_FAR = ArithmeticError, ValueError
"""A numerical member may not reach a trial point, and a transform refuses an invalid one."""


class Part(NamedTuple):
    """The rows whose terms have one formula, where the kernels read them."""

    side: int
    sign: float
    """-1 for the windows of a truncation."""
    ends: tuple[Array, ...]
    """x, and then the upper end if the rows lie between two."""
    weights: Array | None
    per_row: Params = {}  # noqa: RUF012
    designs: dict[str, tuple[np.ndarray, np.ndarray | None]] = {}  # noqa: RUF012
    """The columns and the offset of each regression."""


class Likelihood:
    def __init__(self, model: Model, sample: Sample, regressions: dict[str, Regression]) -> None:
        self.model, self.sample, self.regressions = model, sample, regressions
        self._links = {key: regression.link for key, regression in regressions.items()}
        self._varies = bool(sample.per_row or regressions)
        self._latest: tuple[Params, list[Params]] = {}, []
        """Where the gradient was last taken, and that of each part, for a one-sided difference."""

    @functools.cached_property
    def parts(self) -> list[Part]:
        return self._each(lambda group: self._part(*group), self._groups())

    def _each(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with self.sample.backend.selected():
            return list(map(function, items))

    def _groups(self) -> Iterator[tuple[int, float, Sample]]:
        sample = self.sample
        yield from ((side, 1.0, sample.on(side)) for side in SIDES if sample.has(side).any())
        if "low" not in sample.columns:
            return
        low, high = sample.columns["low"], sample.columns["high"]
        if not self._varies and (low == low[0]).all() and (high == high[0]).all():
            sample = dataclasses.replace(sample.take(np.arange(1)), weights=sample.total[None])
            low, high = low[:1], high[:1]
        has_low, has_high = low > -np.inf, high < np.inf
        kinds = {LEFT: has_high & ~has_low, RIGHT: has_low & ~has_high, BETWEEN: has_low & has_high}
        for side, kept in kinds.items():
            if kept.any():
                x, columns = high if side == LEFT else low, sample.columns | {"upper": high}
                yield side, -1.0, dataclasses.replace(sample, x=x, columns=columns).where(kept)

    def _part(self, side: int, sign: float, rows: Sample) -> Part:
        ends, weights = _ends(side, rows), rows.weights
        # Counts, censoring times and bins tend to repeat, and their terms cost the most.
        repeats = side != OBSERVED or self.model.kind is int
        if repeats and rows.x.ndim == 1 and not self._varies:
            if side == BETWEEN:
                pairs, weights = tally(ends[0] + 1j * ends[1], weights)
                ends = pairs.real.copy(), pairs.imag.copy()
            else:
                *ends, weights = tally(rows.x, weights)  # type: ignore[assignment]
        put = rows.backend.put
        weights = None if weights is None else put(weights)
        return Part(side, sign, tuple(map(put, ends)), weights, *self._varying(rows))

    def _varying(self, rows: Sample) -> tuple[Params, Params]:
        per_row = {key: rows.backend.put(column) for key, column in rows.per_row.items()}
        return per_row, {
            key: (regression.design.columns(rows.covariates[key]), regression.offset(rows))
            for key, regression in self.regressions.items()
        }

    def law_of_rows(self, params: Params, rows: Sample | None = None) -> Distribution:
        """Its batch has an axis for the rows if any parameter differs between them."""
        part = Part(OBSERVED, 1.0, (), None, *self._varying(rows or self.sample))
        return self.model.law(self._given(part, params, {})[0])

    @property
    def is_tallied(self) -> bool:
        """Whether repeated rows have left it far fewer terms than rows."""
        return not self._varies and 4 * sum(len(part.ends[0]) for part in self.parts) < len(
            self.sample.x
        )

    @functools.cached_property
    def sketch(self) -> Likelihood:
        """This likelihood with a short quadrature rule for its rows, or else itself."""
        sample, model = self.sample, self.model

        def is_long(part: Part) -> bool:
            return part.side != BETWEEN and len(part.ends[0]) >= WORTHWHILE

        smooth = model.kind is float and sample.x.ndim == 1 and not self._varies
        if not (smooth and sample.backend is CPU and any(map(is_long, self.parts))):
            return self
        sketch = copy.copy(self)
        sketch.parts = [_condensed(part, model) if is_long(part) else part for part in self.parts]
        return sketch

    # One part

    def _given(self, part: Part, params: Params, shifts: Params) -> tuple[Params, Params]:
        """The parameters of each row; and for each regression, the pullback to its predictors."""
        if not self._varies:
            return params, {}
        given, pullbacks = params | part.per_row, {}
        for key, (columns, offset) in part.designs.items():
            freedom, link = self.regressions[key].freedom, self._links[key]
            eta = linear_predictors(columns, params[key], offset)
            eta = eta + shifts[key] if key in shifts else eta
            entries = link.parameter(eta)
            given[key] = self.sample.backend.put(freedom.value(entries))
            pullbacks[key] = functools.partial(_to_predictors, freedom, link, eta, entries)
        return given, pullbacks

    def _summed(self, part: Part, terms: Array, shape: tuple[int, ...]) -> Array:
        if part.weights is not None:
            terms = weighted(aligned(part.weights, terms.ndim), terms)
        return terms if terms.shape == shape else sum_to(terms, shape) if shape else terms.sum()

    def _total(
        self, part: Part, given: Params, keys: Sequence[str], with_value: bool
    ) -> tuple[Any, Params]:
        """A part's total and its gradient, in the shapes of the parameters as they are given."""
        model, batch, d = self.model, self.sample.batch, self.model.law(given)
        total, terms, gradient = None, None, {}
        if keys and part.side != OBSERVED:
            terms, partials = _partials(part.side, part.ends, d)
            shapes = {key: model.padded(key, np.shape(given[key])) for key in keys}
            gradient = {key: self._summed(part, partials[key], shapes[key]) for key in keys}
        elif keys:
            total, gradient = d.log_likelihood_and_grad(part.ends[0], part.weights)
        elif part.side == OBSERVED and not batch:
            total = d.log_likelihood(part.ends[0], part.weights)
        if with_value and (batch or total is None):
            terms = _terms(part.side, part.ends, d) if terms is None else terms
            total = self._summed(part, terms, batch)
        if self.sample.backend is CPU and not model.pads:
            return total, {key: gradient[key] for key in keys}
        gradient = {key: to_host(gradient[key]).reshape(np.shape(given[key])) for key in keys}
        return to_host(total) if with_value else None, gradient

    def _slopes(
        self, part: Part, params: Params, keys: Sequence[str], shifts: Params | None = None
    ) -> tuple[Any, Params]:
        """`_total`, with a regression's gradient in each row's predictors.

        `shifts` are added to those predictors for a difference, which needs no total.
        """
        given, pullbacks = self._given(part, params, shifts or {})
        total, slopes = self._total(part, given, keys, not shifts)
        return total, slopes | {k: pullbacks[k](slopes[k]) for k in keys if k in pullbacks}

    # The whole

    def value(self, params: Params) -> Any:
        """-inf if the parameters are invalid, or if a numerical member cannot reach them."""
        return self.value_and_gradient(params, ())[0]

    def value_and_gradient(self, params: Params, keys: Sequence[str]) -> tuple[Any, Params]:
        try:
            value, gradient = self._value_and_gradient(params, keys)
        except _TOO_FAR:
            value, gradient = self._by_halves(params, keys)
        if not self.sample.batch:
            return float(value) if value == value else -np.inf, gradient
        return np.where(np.isnan(value), -np.inf, value), gradient

    def _value_and_gradient(self, params: Params, keys: Sequence[str]) -> tuple[Any, Params]:
        def of_part(part: Part) -> tuple[Any, Params, Params]:
            total, slopes = self._slopes(part, params, keys)
            gradient = dict(slopes)
            for key in part.designs.keys() & keys:
                by_row = slopes[key]
                sums = part.designs[key][0] @ by_row.reshape(len(by_row), -1)
                gradient[key] = sums.reshape(-1, *by_row.shape[1:]).swapaxes(0, -2)
            return total, gradient, slopes

        found = self._each(of_part, self.parts)
        if keys and self.regressions:
            self._latest = {key: params[key] for key in keys}, [slopes for _, _, slopes in found]
        if len(found) == 1:
            return found[0][:2]
        value = sum(part.sign * own[0] for part, own in zip(self.parts, found, strict=True))
        return value, self._added([own[1] for own in found], keys)

    def _added(self, terms: Sequence[Params], keys: Sequence[str]) -> Params:
        pairs = list(zip(self.parts, terms, strict=True))
        return {key: sum(part.sign * own[key] for part, own in pairs) for key in keys}

    def _by_halves(self, params: Params, keys: Sequence[str]) -> tuple[Any, Params]:
        """Find the series that raise, so that they stop no other."""
        batch = self.sample.batch
        if batch in ((), (1,)):
            return np.full(batch, -np.inf), {key: np.zeros(np.shape(params[key])) for key in keys}
        values, gradients = zip(
            *(
                Likelihood(
                    self.model, self.sample.series(half), self.regressions
                ).value_and_gradient(series_of(self.model, params, half, self.regressions), keys)
                for half in np.array_split(np.arange(batch[0]), 2)
            ),
            strict=True,
        )
        return np.concatenate(values), {k: np.concatenate([g[k] for g in gradients]) for k in keys}

    def curvatures(self, params: Params, key: str, shift: np.ndarray, central: bool) -> Params:
        """How the gradient in every regression's coefficients changes with those of one predictor.

        That predictor is moved by `shift` in all the rows at once, so the cost does not grow with
        the columns. Each result has the axes: batch, its columns, its entries, the key's columns.
        """
        keys, (where, kept) = list(self.regressions), self._latest
        is_kept = bool(kept) and all(np.array_equal(params[k], v) for k, v in where.items())

        def of_part(i: int) -> Params:
            part, changes = self.parts[i], {}
            ahead = self._slopes(part, params, keys, {key: shift})[1]
            if is_kept and not central:
                behind = kept[i]
            else:
                behind = self._slopes(part, params, keys, {key: -shift * central})[1]
            for other in keys:
                change = (ahead[other] - behind[other]) / (1 + central)
                changes[other] = weighted_products(
                    part.designs[other][0], change, part.designs[key][0]
                )
            return changes

        try:
            return self._added(self._each(of_part, range(len(self.parts))), keys)
        except _TOO_FAR:
            return dict.fromkeys(keys, np.nan)

    def scores(self, params: Params, keys: Sequence[str]) -> Iterator[tuple[np.ndarray, Params]]:
        """For each part: each row's share of the weight, and its own gradient."""
        for part in self.parts:
            with self.sample.backend.selected():
                given, pullbacks = self._given(part, params, {})
                lead = (len(part.ends[0]), *self.sample.batch)
                try:
                    partials = _partials(part.side, part.ends, self.model.law(given))[1]
                except _TOO_FAR:
                    continue
                scores = {}
                for key in keys:
                    shape = lead + self.model.leaves[key].shape_of(given[key])
                    own, found = self.model.padded(key, shape), partials[key]
                    score = to_host(found if found.shape == own else sum_to(found, own))
                    scores[key] = score.reshape(shape)
            for key in pullbacks.keys() & scores.keys():
                columns = part.designs[key][0].T.reshape(lead[0], *[1] * len(lead[1:]), -1, 1)
                scores[key] = columns * pullbacks[key](scores[key])[..., None, :]
            weights = np.ones(lead) if part.weights is None else to_host(part.weights)
            yield weights / self.sample.total, scores

    def require_possible(self, params: Params) -> None:
        """Refuse a row that has no probability at these parameters."""
        for side, _, rows in self._groups():
            with rows.backend.selected():
                ends = tuple(map(rows.backend.put, _ends(side, rows)))
                possible = to_host(_terms(side, ends, self.law_of_rows(params, rows))) > -np.inf
            rows.require(possible, "is outside the support that the fixed parameters allow")


def _ends(side: int, rows: Sample) -> tuple[np.ndarray, ...]:
    return (rows.x, rows.columns["upper"]) if side == BETWEEN else (rows.x,)


def _terms(side: int, ends: tuple[Array, ...], d: Distribution) -> Array:
    if side == BETWEEN:
        return extension("_wrappers.between").log_mass_between(d, *ends)
    return getattr(d, _TERMS[side])(*ends)


def _partials(side: int, ends: tuple[Array, ...], d: Distribution) -> tuple[Array | None, Params]:
    """The terms, if they come at no cost, and their gradients."""
    if side == BETWEEN:
        return extension("_wrappers.between").log_mass_and_gradient(d, *ends)
    return None, getattr(d, f"grad_{_TERMS[side]}")(*ends)


def _condensed(part: Part, model: Model) -> Part:
    x, weights = condensed(part.ends[0], part.weights, len(part.ends[0]) // model.pieces)
    return part._replace(ends=(x,), weights=weights)


def _to_predictors(
    freedom: Elementwise, link: Link, eta: Array, entries: Array, gradient: Array
) -> Array:
    return freedom.pulled(entries, gradient) * link.slope(eta, entries)


def series_of(
    model: Model, params: Params, index: np.ndarray | int, regressions: Collection[str] = ()
) -> Params:
    """Some series' parameters. Those that all the series share are left as they are."""

    def own(key: str) -> int:
        return 2 if key in regressions else model.leaves[key].own

    return {k: value[index] if np.ndim(value) > own(k) else value for k, value in params.items()}
