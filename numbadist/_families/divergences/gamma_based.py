"""Divergences among the gamma law and its special cases."""

from __future__ import annotations

import itertools

from numbadist._compiler.jit import scalar
from numbadist._families.continuous.chi2 import Chi2
from numbadist._families.continuous.exponential import Exponential
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.inverse_gamma import InverseGamma
from numbadist._kl.fused import (
    ITSELF,
    Arguments,
    Divergence,
    View,
    fused,
    register_fused,
    unchanged,
)
from numbadist._kl.ratios import Wide, quotient, wide, wide_ratio
from numbadist._kl.shapes import gamma_divergence
from numbadist._math.primitives import where
from numbadist._math.unit import by_unit


@scalar
def _wide_rate(unit: float, is_scale: bool) -> Wide:
    return quotient(wide(where(is_scale, 1.0, unit)), wide(where(is_scale, unit, 1.0)))


@scalar
def gamma(p: Arguments, q: Arguments) -> Divergence:
    rates = quotient(_wide_rate(q[1], q[2]), _wide_rate(p[1], p[2]))
    value, by_log_a, by_c, by_log_rates = gamma_divergence(p[0], q[0], rates)
    by_p = by_log_a / p[0], by_unit(-by_log_rates, p[1], p[2])
    return value, by_p, (by_c, by_unit(by_log_rates, q[1], q[2]))


@scalar
def _exponential_params(own: Arguments) -> Arguments:
    return 1.0, own[0], own[1]


@scalar
def _exponential_gradient(partials: Arguments) -> Arguments:
    return (partials[1],)


@scalar
def _chi2_params(own: Arguments) -> Arguments:
    return 0.5 * own[0], 0.5, False


@scalar
def _chi2_gradient(partials: Arguments) -> Arguments:
    return (0.5 * partials[0],)


@scalar
def _reciprocal_params(own: Arguments) -> Arguments:
    return own[0], own[1], False


_AS_GAMMA: dict[type, View] = {
    Gamma: ITSELF,
    Exponential: View(_exponential_params, _exponential_gradient),
    Chi2: View(_chi2_params, _chi2_gradient),
}
for _p, _q in itertools.product(_AS_GAMMA, repeat=2):
    register_fused(_p, _q, gamma, (_AS_GAMMA[_p], _AS_GAMMA[_q]))

_RECIPROCAL = View(_reciprocal_params, unchanged)
register_fused(InverseGamma, InverseGamma, gamma, (_RECIPROCAL, _RECIPROCAL))


@fused((Exponential, Exponential))
def exponential(p: Arguments, q: Arguments) -> Divergence:
    change, _, value = wide_ratio(quotient(_wide_rate(q[0], q[1]), _wide_rate(p[0], p[1])))
    return value, (by_unit(-change, p[0], p[1]),), (by_unit(change, q[0], q[1]),)
