"""The families whose formulas need no more than the incomplete gamma function."""

import numpy as np
from scipy import special, stats

import numbadist as nd
from tests.cases.case import INF, TAILS, Case, each, rows
from tests.exact import elementary as exact


def _categorical(probs=None, logits=None):
    weights = special.softmax(logits) if probs is None else np.divide(probs, np.sum(probs))
    return stats.rv_discrete(values=(np.arange(weights.size), weights))


LOC_SCALE = {"loc": (-3.0, 3.0), "scale": (0.3, 4.0)}
LOC_SCALE_POINTS = rows("loc scale", (0.0, 1.0), (-2.5, 0.3), (40.0, 7.0))
LOC_SCALE_EXTREMES = rows(
    "loc scale", (0.0, 1e-300), (0.0, 1e300), (-1e300, 1e299), (1e9, 1e-3), (0.0, 1e-30)
)
LOC_SCALE_INVALID = rows(
    "loc scale", (0.0, 0.0), (0.0, -1.0), (INF, 1.0), (np.nan, 1.0), (0.0, np.nan), (0.0, INF)
)


def location_scale(family, oracle, law):
    return Case(
        family, LOC_SCALE, oracle, law, LOC_SCALE_POINTS, LOC_SCALE_EXTREMES, LOC_SCALE_INVALID
    )


def half_line(family, oracle, law):
    points, extremes = each("scale", 1.0, 0.03), each("scale", 1e-300, 1e300)
    return Case(
        family, {"scale": (0.3, 4.0)}, oracle, law, points, extremes, each("scale", 0.0, np.nan)
    )


CASES = [
    location_scale(nd.Normal, stats.norm, exact.Normal),
    location_scale(nd.Laplace, stats.laplace, exact.Laplace),
    location_scale(nd.Cauchy, stats.cauchy, exact.Cauchy),
    location_scale(nd.Gumbel, stats.gumbel_r, exact.Gumbel),
    location_scale(nd.Logistic, stats.logistic, exact.Logistic),
    half_line(nd.HalfNormal, stats.halfnorm, exact.HalfNormal),
    half_line(nd.HalfCauchy, stats.halfcauchy, exact.HalfCauchy),
    half_line(nd.Rayleigh, stats.rayleigh, exact.Rayleigh),
    Case(
        nd.LogNormal,
        {"loc": (-1.0, 1.0), "scale": (0.3, 1.5)},
        lambda loc, scale: stats.lognorm(scale, scale=np.exp(loc)),
        exact.LogNormal,
        rows("loc scale", (0.0, 1.0), (-2.5, 0.3), (4.0, 3.0)),
        rows("loc scale", (0.0, 1e-10), (600.0, 1.0), (-700.0, 20.0), (0.0, 1e3)),
        LOC_SCALE_INVALID,
    ),
    Case(
        nd.Pareto,
        {"scale": (0.3, 4.0), "alpha": (2.5, 8.0)},
        lambda scale, alpha: stats.pareto(alpha, scale=scale),
        exact.Pareto,
        rows("scale alpha", (1.0, 0.7), (0.25, 1.5), (3.0, 2.5), (2.0, 40.0)),
        rows("scale alpha", (1e-300, 0.01), (1e300, 3.0), (1.0, 1e9), (1.0, 1e-300)),
        rows("scale alpha", (0.0, 1.0), (1.0, -1.0), (1.0, np.nan)),
    ),
    Case(
        nd.Weibull,
        {"scale": (0.3, 4.0), "concentration": (0.7, 5.0)},
        lambda scale, concentration: stats.weibull_min(concentration, scale=scale),
        exact.Weibull,
        rows("scale concentration", (1.0, 0.3), (2.0, 1.0), (0.5, 1.9), (3.0, 2.1), (1.0, 15.0)),
        rows(
            "scale concentration",
            (1e-300, 0.01),
            (1e300, 2.0),
            (2.0, 4e6),
            (1.0, 1e10),
            (1.0, 1e-6),
        ),
        rows("scale concentration", (0.0, 1.0), (1.0, 0.0), (1.0, np.nan)),
    ),
    Case(
        nd.Geometric,
        {"probs": (0.05, 0.9)},
        lambda probs: stats.geom(probs, loc=-1),
        exact.Geometric,
        each("probs", 0.9, 0.3, 0.002, 1.6e-8, 1.4e-8),
        each("probs", 2.0**-53, 3e-12, 1 - 2.0**-50),
        each("probs", 0.0, 1.1, 1e-20, np.nan),
    ),
    Case(
        nd.Geometric,
        {"logits": (-3.0, 2.0)},
        lambda logits: stats.geom(special.expit(logits), loc=-1),
        exact.Geometric,
        each("logits", -4.0, 1.5),
        each("logits", -36.0, 50.0, 1000.0),
        each("logits", -40.0, np.nan),
    ),
    Case(
        nd.ComplexNormal,
        {"loc": (-1 - 2j, 2 + 1j), "scale": (0.3, 4.0)},
        None,
        exact.ComplexNormal,
        rows("loc scale", (0j, 1.0), (1 - 2j, 0.3)),
        rows("loc scale", (0j, 1e-200), (0j, 1e200)),
        rows("loc scale", (0j, 0.0), (complex(0, INF), 1.0), (complex(np.nan, 0), 1.0)),
        lacks=TAILS,
    ),
    Case(
        nd.Uniform,
        {"low": (-3.0, 0.0), "high": (0.5, 4.0)},
        lambda low, high: stats.uniform(low, high - low),
        exact.Uniform,
        rows("low high", (0.0, 1.0), (-7.0, -2.5), (-1.0, 300.0)),
        rows(
            "low high", (-1e300, 1e300), (0.0, 1e-300), (0.0, 1e300), (-1e-9, 0.0), (1e9, 1e9 + 1)
        ),
        rows("low high", (1.0, 0.0), (1.0, 1.0), (0.0, INF), (np.nan, 1.0)),
        lacks=("mode",),
    ),
    Case(
        nd.Exponential,
        {"rate": (0.3, 4.0)},
        lambda rate: stats.expon(scale=1 / rate),
        exact.Exponential,
        each("rate", 1.0, 0.02, 35.0),
        each("rate", 1e-300, 1e300, 1e-30),
        each("rate", 0.0, -1.0, INF, np.nan),
    ),
    Case(
        nd.Exponential,
        {"scale": (0.3, 4.0)},
        stats.expon,
        exact.Exponential,
        each("scale", 49.0),
        each("scale", 1e-300, 1e300),
        each("scale", 0.0, np.nan),
    ),
    Case(
        nd.Gamma,
        {"concentration": (0.5, 30.0), "rate": (0.3, 4.0)},
        lambda concentration, rate: stats.gamma(concentration, scale=1 / rate),
        exact.Gamma,
        [
            {"concentration": a, "rate": 1.5}
            for a in (0.1, 0.999, 1.0, 1.001, 2.5, 8.9, 9.1, 19.9, 20.1, 100.0, 2e4)
        ],
        rows(
            "concentration rate",
            (1e-6, 1.0),
            (1e-300, 1.0),
            (0.002, 1e-200),
            (3.0, 1e300),
            (3.0, 1e-300),
            (1e9, 2.0),
            (1e15, 1.0),
        ),
        rows("concentration rate", (0.0, 1.0), (-1.0, 1.0), (1.0, 0.0), (np.nan, 1.0), (INF, 1.0)),
    ),
    Case(
        nd.Gamma,
        {"concentration": (0.5, 30.0), "scale": (0.3, 4.0)},
        lambda concentration, scale: stats.gamma(concentration, scale=scale),
        exact.Gamma,
        rows("concentration scale", (0.4, 3.0), (6.0, 0.25)),
        rows("concentration scale", (0.5, 1e300)),
        rows("concentration scale", (1.0, 0.0)),
    ),
    Case(
        nd.Poisson,
        {"rate": (0.3, 40.0)},
        lambda rate: stats.poisson(rate),
        exact.Poisson,
        each("rate", 0.01, 1.5, 9.99, 10.0, 14.05, 26.0, 63.0, 65.0, 900.0),
        each("rate", 1e-300, 1e-20, 1e6, 1e9, 1e15),
        each("rate", -1.0, INF, np.nan, 2.0**54),
    ),
    Case(
        nd.Bernoulli,
        {"probs": (0.05, 0.95)},
        lambda probs: stats.bernoulli(probs),
        exact.Bernoulli,
        each("probs", 0.001, 0.3, 0.5, 0.9),
        each("probs", 1e-300, 1e-20, 1 - 2.0**-50),
        each("probs", -0.1, 1.1, np.nan),
    ),
    Case(
        nd.Bernoulli,
        {"logits": (-3.0, 3.0)},
        lambda logits: stats.bernoulli(special.expit(logits)),
        exact.Bernoulli,
        each("logits", -4.0, 0.0, 1.5),
        each("logits", -700.0, 50.0, 1000.0, 1e-20),
        each("logits", np.nan),
    ),
    Case(
        nd.DiscreteUniform,
        {"low": (-9, 0), "high": (2, 20)},
        stats.randint,
        exact.DiscreteUniform,
        rows("low high", (0, 2), (-3, 7), (5, 1006)),
        rows("low high", (-(2**63), 2**63), (0, 2**63 - 1), (2**62, 2**62 + 5), (-(2**40), 3)),
        rows("low high", (3, 3), (4, 1)),
        lacks=("mode",),
    ),
    Case(
        nd.Categorical,
        {"probs": (0.1, 2.0)},
        _categorical,
        exact.Categorical,
        each("probs", [0.2, 0.8], [3.0, 0.0, 1.0, 0.5, 2.0], list(np.linspace(0.01, 1, 37))),
        each("probs", [1e-300, 1.0, 1e-30], [1e300, 1e299, 1.0]),
        each("probs", [0.0, 0.0], [-0.1, 1.0], [np.nan, 1.0], [INF, 1.0]),
        row=4,
    ),
    Case(
        nd.Categorical,
        {"logits": (-2.0, 2.0)},
        _categorical,
        exact.Categorical,
        each("logits", [0.0, 0.0, 0.0], [1.0, -INF, -0.5, 2.0]),
        each("logits", [-1000.0, 0.0, -60.0, -2000.0], [1e9, 1e9 + 1]),
        each("logits", [-INF, -INF], [INF, 0.0], [0.0, np.nan]),
        row=4,
    ),
]
