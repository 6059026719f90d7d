"""Starts for the fit of a composed law, from those that the families within it know.

Each wrapper passes on the rows as its inner law would have seen them. A mixture weights them by
each component's responsibility, so to repeat this is EM (Dempster, Laird and Rubin, 1977).
"""

from __future__ import annotations

import dataclasses
import functools
from typing import Any, NamedTuple

import numpy as np

from numbadist._core.arraymath import aligned, sum_to
from numbadist._core.distribution import Distribution
from numbadist._core.parametric import Parametric
from numbadist._families.continuous.normal import Normal
from numbadist._fit import Estimate, Params, Problem, Sample
from numbadist._fit.model import FamilyModel
from numbadist._fit.starting import estimated, inside, shaped
from numbadist._fit.starts import mean_outer_product
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.copula import Copula
from numbadist._wrappers.independent import Independent
from numbadist._wrappers.inner import bounds_of
from numbadist._wrappers.mixing import Mixing
from numbadist._wrappers.mixture import MixtureSameFamily
from numbadist._wrappers.transformed import TransformedDistribution
from numbadist._wrappers.zero_inflated import ZeroInflated

_ROWS, _MOST_STEPS, _SMALL_GAIN = 4000, 50, 3e-4


class _Context(NamedTuple):
    problem: Problem
    params: Params
    afresh: bool
    """A mixture assigns the rows to its components by rank, and ignores their parameters."""


@functools.singledispatch
def _guess(d: Distribution, path: str, sample: Sample, context: _Context) -> Params:
    """New values for some of the parameters within d, for each element of the sample's batch."""
    assert isinstance(d, Wrapper)
    return _guess(d._inner, f"{path}{d._LAWS[0]}.", sample, context)


@_guess.register
def _of_a_family(d: Parametric, path: str, sample: Sample, context: _Context) -> Params:
    family, model = FamilyModel(type(d), d._form, d._owner), context.problem.model
    known = {
        name: np.reshape(value, model.padded(path + name, np.shape(value)))[()]
        for name in family.leaves
        if (value := context.problem.known.get(path + name)) is not None
    }
    if family.method.start is None or len(known) == len(family.leaves):
        return {}
    values, x = family.method.values, sample.x
    possible = (
        (x > values.low) & (x < values.high)
        if values.open
        else (x >= values.low) & (x <= values.high)
    )
    sample = _weighted(sample, possible.reshape(len(x), *sample.batch, -1).all(-1))
    guess = estimated(family, family.method.start, sample, known)
    return {path + name: value for name, value in guess.items()}


@_guess.register
def _of_zeros(d: ZeroInflated, path: str, sample: Sample, context: _Context) -> Params:
    inflated = (sample.x == 0) * np.exp(np.log(d._gate) - d._log_zeros[1])
    inflated = 0.9 * (sample.x == 0) if context.afresh and d._kind is int else inflated
    inner = _guess(d._inner, f"{path}d.", _weighted(sample, 1 - inflated), context)
    return inner | {f"{path}gate": sample.mean(inflated)}


@_guess.register
def _of_entries(d: Independent, path: str, sample: Sample, context: _Context) -> Params:
    shape = d.event_shape[: d._axes]
    weights = np.broadcast_to(
        aligned(sample.frequencies, 1 + len(sample.batch + shape)),
        (len(sample.x), *sample.batch, *shape),
    )
    apart = Sample(sample.owner, sample.backend, sample.x, weights, batch=sample.batch + shape)
    return _guess(d._inner, f"{path}base_distribution.", apart, context)


@_guess.register
def _of_an_image(
    d: TransformedDistribution, path: str, sample: Sample, context: _Context
) -> Params:
    """A last shift that is free first moves the support over the data."""
    key, moved, y = f"{path}transforms.{len(d.transforms) - 1}.loc", {}, sample.x
    if key in context.problem.free and not d.event_shape:
        (low, high), room = bounds_of(d.support), 0.05 * (sample.most - sample.least)
        shift = np.where(low > -np.inf, sample.least - room - low, sample.most + room - high)
        shift = np.where(np.isfinite(shift), shift, 0.0)
        moved, y = {key: d.transforms[-1].loc + shift}, y - shift  # type: ignore[attr-defined]
    if not d._chain.bijective:
        return moved
    x = np.asarray(d._chain.inv(y))
    finite = np.isfinite(x).reshape(len(x), *sample.batch, -1).all(-1)
    inner = _weighted(dataclasses.replace(sample, x=x), finite)
    return _guess(d.base_dist, f"{path}base_distribution.", inner, context) | moved


@_guess.register
def _of_a_mixture(d: Mixing, path: str, sample: Sample, context: _Context) -> Params:
    shares = _by_rank(d, sample) if context.afresh else _responsibilities(d, sample)
    name, weights = d._weights[0], sample.mean(shares)
    guess = {path + name: np.log(weights) if name.endswith("logits") else weights}
    if not isinstance(d, MixtureSameFamily):
        for k, part in enumerate(d._members):
            guess |= _guess(
                part, f"{path}components.{k}.", _weighted(sample, shares[..., k]), context
            )
        return guess
    x = np.expand_dims(sample.x, shares.ndim - 1)
    x = np.broadcast_to(x, shares.shape + d.event_shape)
    each = Sample(sample.owner, sample.backend, x, batch=shares.shape[1:])
    each = _weighted(each, shares * sample.frequencies[..., None])
    return guess | _guess(d._inner, f"{path}component_distribution.", each, context)


@_guess.register
def _of_a_copula(d: Copula, path: str, sample: Sample, context: _Context) -> Params:
    """Each marginal from its own column, and the correlations from the normal scores of ranks."""
    guess: Params = {}
    columns = np.moveaxis(sample.x, -1, 0)
    for k, (part, x) in enumerate(zip(d._members, columns, strict=True)):
        guess |= _guess(part, f"{path}marginals.{k}.", dataclasses.replace(sample, x=x), context)
    levels = np.stack([_ranks(x, sample) for x in columns], -1).clip(1e-9, 1 - 1e-9)
    spread = mean_outer_product(sample, Normal().icdf(levels)) + 0.01 * np.eye(len(columns))
    deviations = np.sqrt(spread.diagonal(0, -2, -1))
    correlations = spread / (deviations[..., None] * deviations[..., None, :])
    return guess | {f"{path}correlation_matrix": correlations}


def _ranks(x: np.ndarray, sample: Sample) -> np.ndarray:
    """The share of the weight that lies below each row, with half of its own."""
    order = x.argsort(0)
    below = np.take_along_axis(sample.shares, order, 0).cumsum(0)
    return np.take_along_axis(below, order.argsort(0), 0) - sample.shares / 2


def _responsibilities(d: Mixing, sample: Sample) -> np.ndarray:
    logs = np.moveaxis(d._joint(d._log_probs(sample.x)), 0, -1)
    shares = np.nan_to_num(np.exp(logs - logs.max(-1, keepdims=True)), nan=1.0)
    return shares / shares.sum(-1, keepdims=True)


def _by_rank(d: Mixing, sample: Sample) -> np.ndarray:
    """Nearly all of each Kth of the rows, in order of their first entries, to one component."""
    first = sample.x.reshape(len(sample.x), *sample.batch, -1)[..., 0].real
    chosen = np.minimum((_ranks(first, sample) * d._count).astype(int), d._count - 1)
    return np.where(chosen[..., None] == np.arange(d._count), 0.999, 0.001 / max(d._count - 1, 1))


def _weighted(sample: Sample, factors: np.ndarray | np.bool_) -> Sample:
    """A series that would have no weight keeps what it had."""
    weights = sample.frequencies * factors
    return sample.reweighted(np.where(weights.sum(0) > 0, weights, sample.frequencies))


def _step(problem: Problem, sample: Sample, params: Params, afresh: bool) -> Params:
    """A guess is averaged over any axes along which its parameter is shared."""
    model, batch, new = problem.model, problem.batch, dict(params)
    try:
        law = model.law(params | sample.per_row)
        rows = Sample(sample.owner, sample.backend, sample.x, sample.weights, batch=batch)
        guess = _guess(law, "", rows, _Context(problem, params, afresh))
    except (ValueError, ArithmeticError):  # as where a parameter that varies by row meets a mean
        return params
    for key in guess.keys() & set(problem.free):
        own, value = model.padded(key, np.shape(params[key])), np.asarray(guess[key])
        if value.ndim >= len(own) and all(
            n in (1, m) for n, m in zip(own[::-1], value.shape[::-1], strict=False)
        ):
            mean = (
                sum_to(value, own).reshape(np.shape(params[key]))
                * np.size(params[key])
                / value.size
            )
            new[key] = np.where(np.isfinite(mean), mean, params[key])
    return inside(problem, shaped(problem, new))


def _few(problem: Problem) -> tuple[Any, Sample]:
    likelihood = problem.thinned(_ROWS)
    return likelihood, likelihood.sample.as_observed(problem.model.kind is int)


def from_the_data(problem: Problem) -> Params:
    return _step(problem, _few(problem)[1], inside(problem, shaped(problem, problem.start)), True)


def _holds_a_mixture(d: object) -> bool:
    return isinstance(d, Wrapper) and (
        isinstance(d, Mixing) or any(map(_holds_a_mixture, d._laws()))
    )


def by_em(problem: Problem, params: Params) -> Params:
    """From a poor start EM is surer than a search, and near the maximum it is far slower.

    A family's start need not be its maximum, so a step is taken only where it gains.
    """
    if not _holds_a_mixture(problem.model.template):
        return params
    likelihood, sample = _few(problem)
    value = likelihood.value(params)
    for _ in range(_MOST_STEPS):
        ahead = _step(problem, sample, params, False)
        new_value = likelihood.value(ahead)
        better = (new_value > value + _SMALL_GAIN * sample.total) & (new_value < np.inf)
        if not np.any(better):
            break
        chosen = {
            key: np.where(aligned(np.asarray(better), np.ndim(ahead[key])), ahead[key], params[key])
            for key in problem.free
        }
        params, value = shaped(problem, chosen), np.where(better, new_value, value)
    return params


def noting_collapse(problem: Problem, estimate: Estimate) -> Estimate:
    if not _holds_a_mixture(problem.model.template) or np.all(estimate.converged):
        return estimate
    collapsed = ~np.asarray(estimate.converged) & np.isfinite(estimate.log_likelihood)
    remark = "a component of the mixture may have collapsed, onto a few rows, another or nothing"
    return estimate.noting(f"{remark}: try another start, or fewer components", collapsed)
