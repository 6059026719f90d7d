"""Continuous families with shape parameters or bounds."""

import functools

import numpy as np
from mpmath import mp, mpf
from scipy import special, stats

import numbadist as nd
from tests.cases.case import INF, Case, each, rows
from tests.exact import DIGITS
from tests.exact import continuous as exact

NAN = np.nan


def with_exact_moments(oracle, law):
    """For laws whose moments SciPy lacks, defines otherwise or loses digits of."""

    def moment(name, params):
        with mp.workdps(DIGITS):
            return float(getattr(law(**{k: mpf(v) for k, v in params.items()}), name)())

    @functools.wraps(oracle)
    def frozen(**params):
        result = oracle(**params)
        result.mean, result.var = lambda: moment("mean", params), lambda: moment("variance", params)
        return result

    return frozen


def _on_unit_interval(pdf, cdf, ppf):
    methods = {"_pdf": pdf, "_cdf": cdf, "_ppf": ppf}
    methods = {name: staticmethod(f) for name, f in methods.items()}
    return type("law", (stats.rv_continuous,), methods)(a=0, b=1)()


def _kumaraswamy(concentration1, concentration0):
    a, power = concentration1, stats.beta(1, concentration0)
    return _on_unit_interval(
        lambda x: power.pdf(x**a) * a * x ** (a - 1),
        lambda x: power.cdf(x**a),
        lambda p: power.ppf(p) ** (1 / a),
    )


def _continuous_bernoulli(probs=None, logits=None):
    tilt = special.logit(probs) if logits is None else logits
    law = stats.truncexpon(abs(tilt), scale=1 / abs(tilt)) if tilt else stats.uniform()
    if tilt <= 0:
        return law
    return _on_unit_interval(
        lambda x: law.pdf(1 - x), lambda x: law.sf(1 - x), lambda p: 1 - law.isf(p)
    )


def _relaxed_bernoulli(temperature, probs=None, logits=None):
    centre = special.logit(probs) if logits is None else logits
    law = stats.logistic(centre / temperature, 1 / temperature)
    return _on_unit_interval(
        lambda x: law.pdf(special.logit(x)) / (x * (1 - x)),
        lambda x: law.cdf(special.logit(x)),
        lambda p: special.expit(law.ppf(p)),
    )


def _logit_relaxed_bernoulli(temperature, probs=None, logits=None):
    centre = special.logit(probs) if logits is None else logits
    return stats.logistic(centre / temperature, 1 / temperature)


def _truncated_normal(loc, scale, low, high):
    return stats.truncnorm((low - loc) / scale, (high - loc) / scale, loc, scale)


def _extreme_value(family, oracle, law):
    """Each finite end is a float, so that the exact law and ours agree on which side a value is."""
    names = "loc scale concentration"
    return Case(
        family,
        {"loc": (-3.0, 3.0), "scale": (0.3, 4.0), "concentration": (-0.45, 0.45)},
        with_exact_moments(oracle, law),
        law,
        rows(
            names,
            (0.0, 1.0, 0.0),
            (1.0, 2.0, 0.1),
            (-2.0, 0.5, -0.25),
            (4.0, 3.0, 1.5),
            (0.0, 3.0, -0.75),
        ),
        rows(
            names,
            (0.0, 1.0, 1e-9),
            (0.0, 1.0, -(2.0**-1000)),
            (0.0, 2.0, -1.0),
            (0.0, 3.0, -6.0),
            (0.0, 2.0**-990, 0.25),
            (0.0, 2.0**990, 2.0**-3),
            (0.0, 1.0, 64.0),
        ),
        rows(names, (0.0, 0.0, 0.1), (INF, 1.0, 0.1), (0.0, 1.0, NAN), (0.0, 1.0, INF)),
    )


_BOUNDS = "loc scale low high"
_SHAPES = "concentration1 concentration0"
_CONTINUOUS_BERNOULLI = with_exact_moments(_continuous_bernoulli, exact.ContinuousBernoulli)
_RELAXED_BERNOULLI = with_exact_moments(_relaxed_bernoulli, exact.RelaxedBernoulli)

CASES = [
    Case(
        nd.TruncatedNormal,
        {"loc": (-3.0, 3.0), "scale": (0.5, 4.0), "low": (-2.0, -0.1), "high": (0.1, 2.0)},
        with_exact_moments(_truncated_normal, exact.TruncatedNormal),
        exact.TruncatedNormal,
        rows(
            _BOUNDS,
            (0.5, 1.0, -1.0, 3.0),
            (0.0, 2.0, 3.9, INF),
            (0.0, 2.0, -INF, -4.1),
            (1.0, 1.0, 0.75, 1.125),
            (-8.0, 1.0, 0.0, 0.25),
        ),
        rows(
            _BOUNDS,
            (0.0, 1.0, -10.0, INF),
            (2.0, 3.0, -INF, INF),
            (0.0, 1.0, 0.0, 1e-22),
            (1e40, 1.0, -1.0, 0.0),
            (0.0, 1e-300, 0.0, 1.0),
            (0.0, 1e200, -1e-150, 3e-150),
            (-1.0, 1e-200, 0.0, 1.0),
        ),
        rows(
            _BOUNDS,
            (0.0, 1.0, 1.0, 1.0),
            (0.0, 0.0, 0.0, 1.0),
            (0.0, 1.0, NAN, 1.0),
            (INF, 1.0, 0.0, 1.0),
        ),
    ),
    Case(
        nd.VonMises,
        {"loc": (-3.0, 3.0), "concentration": (0.1, 30.0)},
        with_exact_moments(
            lambda loc, concentration: stats.vonmises(concentration, loc), exact.VonMises
        ),
        exact.VonMises,
        rows("loc concentration", (0.0, 0.3), (0.0, 11.9), (1.0, 19.5)),
        rows("loc concentration", (0.0, 1e-300), (-7.0, 12.1), (0.0, 300.0), (0.0, 1e300)),
        rows("loc concentration", (0.0, -1.0), (INF, 1.0), (0.0, NAN)),
        circular=True,
    ),
    Case(
        nd.InverseGaussian,
        {"loc": (0.3, 4.0), "concentration": (0.3, 9.0)},
        lambda loc, concentration: stats.invgauss(loc / concentration, scale=concentration),
        exact.InverseGaussian,
        rows("loc concentration", (1.0, 1.0), (3.0, 0.02), (0.5, 40.0)),
        rows(
            "loc concentration",
            (1.0, 1e-14),
            (1.0, 1e12),
            (1e-290, 1e-291),
            (1e200, 1e-100),
            (1e299, 1e300),
        ),
        rows("loc concentration", (0.0, 1.0), (1.0, -1.0), (NAN, 1.0)),
    ),
    _extreme_value(
        nd.GeneralizedPareto,
        lambda loc, scale, concentration: stats.genpareto(concentration, loc, scale),
        exact.GeneralizedPareto,
    ),
    _extreme_value(
        nd.GeneralizedExtremeValue,
        lambda loc, scale, concentration: stats.genextreme(-concentration, loc, scale),
        exact.GeneralizedExtremeValue,
    ),
    Case(
        nd.Kumaraswamy,
        {"concentration1": (0.5, 5.0), "concentration0": (0.8, 5.0)},
        with_exact_moments(_kumaraswamy, exact.Kumaraswamy),
        exact.Kumaraswamy,
        rows(_SHAPES, (2.0, 3.0), (0.5, 0.9), (1.0, 40.0), (30.0, 1.0)),
        rows(
            _SHAPES,
            (1e-3, 1e-3),
            (1e9, 2.0),
            (3.0, 1e300),
            (2.0, 1e-200),
            (1e-20, 1e-8),
            (1e200, 1e20),
            (0.01, 50.0),
        ),
        rows(_SHAPES, (0.0, 1.0), (1.0, -1.0), (NAN, 1.0)),
    ),
    Case(
        nd.Triangular,
        {"low": (-3.0, -1.0), "peak": (-0.9, 0.9), "high": (1.0, 4.0)},
        lambda low, peak, high: stats.triang((peak - low) / (high - low), low, high - low),
        exact.Triangular,
        rows("low peak high", (0.0, 1.0, 3.0), (-2.0, -1.875, 5.0), (-1.0, 0.75, 1.0)),
        rows(
            "low peak high",
            (-1e300, 1e299, 1e300),
            (0.0, 1e-200, 1.0),
            (-1.0, -1e-9, 0.0),
            (0.0, 3e-301, 1e-300),
        ),
        rows("low peak high", (0.0, 2.0, 1.0), (0.0, -1.0, 1.0), (1.0, 1.0, 1.0), (0.0, NAN, 1.0)),
    ),
    Case(
        nd.ContinuousBernoulli,
        {"probs": (0.02, 0.98)},
        _CONTINUOUS_BERNOULLI,
        exact.ContinuousBernoulli,
        each("probs", 0.5, 0.2, 0.97),
        each("probs", 1e-300, 0.5 + 2.0**-40, 1 - 2.0**-50),
        each("probs", 0.0, 1.0, NAN),
    ),
    Case(
        nd.ContinuousBernoulli,
        {"logits": (-5.0, 5.0)},
        _CONTINUOUS_BERNOULLI,
        exact.ContinuousBernoulli,
        each("logits", 1.99, -2.01, -50.0),
        each("logits", 1e-12, -1e-300, 705.0, 1e9, -1e300),
        each("logits", INF, NAN),
    ),
    Case(
        nd.RelaxedBernoulli,
        {"temperature": (0.8, 3.0), "probs": (0.1, 0.9)},
        _RELAXED_BERNOULLI,
        exact.RelaxedBernoulli,
        rows("temperature probs", (0.9, 0.2), (2.5, 0.7)),
        rows("temperature probs", (1.0, 1e-30), (1e6, 0.4)),
        rows("temperature probs", (0.0, 0.5), (1.0, 1.5), (1.0, NAN)),
    ),
    Case(
        nd.RelaxedBernoulli,
        {"temperature": (0.8, 3.0), "logits": (-2.0, 2.0)},
        _RELAXED_BERNOULLI,
        exact.RelaxedBernoulli,
        rows("temperature logits", (1.0, 0.5), (1.01, -3.0)),
        rows("temperature logits", (1e-5, 2.0), (0.3, -30.0), (1.9, 200.0)),
        rows("temperature logits", (-1.0, 0.0), (1.0, NAN)),
    ),
    Case(
        nd.LogitRelaxedBernoulli,
        {"temperature": (0.3, 3.0), "probs": (0.1, 0.9)},
        _logit_relaxed_bernoulli,
        exact.LogitRelaxedBernoulli,
        rows("temperature probs", (0.9, 0.2), (2.5, 0.7)),
        rows("temperature probs", (1e-30, 1e-30), (1e6, 0.4)),
        rows("temperature probs", (0.0, 0.5), (1.0, 1.0), (1.0, 0.0), (1.0, NAN)),
        in_ci=False,
    ),
    Case(
        nd.LogitRelaxedBernoulli,
        {"temperature": (0.3, 3.0), "logits": (-2.0, 2.0)},
        _logit_relaxed_bernoulli,
        exact.LogitRelaxedBernoulli,
        rows("temperature logits", (1.0, 0.5), (0.1, -3.0)),
        rows("temperature logits", (1e-5, 2.0), (1e300, -30.0), (1.9, 2000.0)),
        rows("temperature logits", (-1.0, 0.0), (1.0, np.inf), (1.0, NAN)),
        in_ci=False,
    ),
]
