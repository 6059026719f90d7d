"""The catalogue's families, and the parameters at which each is compared with mpmath."""

import contextlib
import functools
from pathlib import Path

import numpy as np
import pytest

from numbadist._catalogue.bases import Catalogued
from numbadist._registry import _BUILT_IN

FAMILIES = {name: cls for name, cls in sorted(_BUILT_IN.items()) if issubclass(cls, Catalogued)}
TABLES = Path(__file__).with_name("tables")
EXTREMES = {
    "Argus": [(1, 1e-3, 0.5), (2, 60, 3), (1, 3, -0.7)],
    "AsymmetricLaplace": [(0, 1, 1e-4), (1e3, 1e-3, 300)],
    "BetaNegativeBinomial": [(0.3, 2.5, 0.5), (400, 1e3, 20)],
    "BetaPrime": [(0.4, 0.5, 1e-20), (3e3, 500, 1)],
    "BirnbaumSaunders": [(1e10, 1e-4), (1, 50)],
    "Burr": [(1e-30, 0.7, 1e4), (1, 300, 0.02)],
    "Chi": [(0.5, 1e-10), (1, 1), (2e4, 1)],
    "ContinuousPoisson": [(1e-6,), (0.4,), (3e3,)],
    "Cruijff": [(0, 1, 0.0001, 2, 0.001, -30, 30)],
    "CrystalBall": [(0, 1, 0.05, 1.5), (5e3, 2, 12, 400)],
    "Dagum": [(1e30, 0.7, 1e4), (1, 300, 0.02)],
    "DiscreteLaplace": [(1e-6,), (30,)],
    "DoubleCrystalBall": [(0, 0.1, 4, 2, 3, 0.3, 50)],
    "ExponentiallyModifiedNormal": [(0, 1, 1e-7), (0, 1, 0.02), (3, 2, 500)],
    "ExponentiatedWeibull": [(1, 0.3, 500), (1e9, 40, 0.05)],
    "FisherNoncentralHypergeometric": [(400, 150, 300, 0.01)],
    "Frechet": [(1e-9, 0.6), (1, 1e4)],
    "GeneralizedGamma": [(1, 0.002, 300), (3, 2.5, -1.5), (1e-20, 5e3, 0.2)],
    "GeneralizedHyperbolic": [(0, 1, 0.05, -0.04, -3.3), (0, 1, 300, 20, 12.3)],
    "GeneralizedInverseGaussian": [(1, 1e-4, -0.2), (1e5, 2e3, 40.5)],
    "GeneralizedLogistic": [(0, 1, 1e-3), (0, 1e-5, 1e6)],
    "GeneralizedNormal": [(0, 1, 0.1), (0, 1, 200)],
    "Gompertz": [(1, 1e-9), (1e9, 1e5)],
    "Hypatia": [(0, 1, -3, 0, -0.01, 1.5, 3, 2, 4)],
    "JohnsonSB": [(0, 1, -3, 0.3), (-5, 0, 0.2, 40)],
    "JohnsonSU": [(0, 1, 5, 0.2), (0, 1e4, 0.1, 1e4)],
    "JonesFaddyT": [(0, 1, 0.4, 90)],
    "Kappa": [(0, 1, 1e-9, -1e-9), (0, 1, -0.4, -1.5), (0, 1, 0.5, 1.4)],
    "LevyStable": [
        (0, 1, 0.5, -0.3),
        (0, 2, 1, 0.6),
        (0, 1, 1.9, -1),
        (0, 1, 0.7, 1),
        (0, 1, 1.02, 0.2),
    ],
    "LogLogistic": [(1e-100, 0.5), (1, 1e5)],
    "LogUniform": [(1e-200, 1e200), (5, 5.0001)],
    "Maxwell": [(1e-100,)],
    "Nakagami": [(0.5, 1e-12), (4e3, 2)],
    "NoncentralT": [(0.6, -4, 0, 1), (3, 40, 0, 1), (1e5, 6, 1, 2), (12, 0, 0, 1)],
    "NormalInverseGaussian": [(0, 1, 1e-3, 9e-4), (0, 1, 1e5, -3e4)],
    "Novosibirsk": [(0, 1, 1e-9), (0, 1, -4)],
    "PearsonIII": [(0, 1, 1e-9), (0, 1, -0.019), (0, 1, 0.03), (-1, 2, -4)],
    "QGaussian": [(0, 1, 1.001), (0, 1, 2.2)],
    "RelativisticBreitWigner": [(91.2, 0.01), (1, 5)],
    "Rice": [(1e-3, 1), (80, 1)],
    "Skellam": [(1e-3, 2e-4), (900, 1500), (0.01, 40)],
    "SkewNormal": [(0, 1, 0), (0, 1, -0.4), (0, 1, 1e5), (1e3, 2, -12)],
    "Trapezoidal": [(0, 99, 99.5, 100), (-3, -2.999, -1, 0)],
    "TruncatedExponential": [(1e-12, 0, 1), (-30, -50, 0), (500, 0, 9), (-1, 0, 3)],
    "Tsallis": [(1e-6, 0.1, 2.6), (50, 0.1, 300)],
    "Tweedie": [(0.01, 5, 1.7), (30, 0.3, 1.1), (1, 0.1, 1.95)],
    "Voigt": [(0, 1, 1e-8), (0, 1e-3, 5)],
    "WalleniusNoncentralHypergeometric": [(25, 12, 20, 0.05)],
    "YuleSimon": [(0.9,), (300,)],
    "Zipfian": [(0.3, 1000), (9, 20)],
    "_Bradford": [(1e-9,), (1e9,)],
    "_GeneralizedExponential": [(1e-9, 3, 1e-3)],
    "_PowerNormal": [(0.01,), (1e4,)],
    "_WrappedCauchy": [(0.9999,)],
}
INTEGRATED = {
    *("BetaNegativeBinomial", "Cruijff", "FisherNoncentralHypergeometric", "GeneralizedHyperbolic"),
    *("GeneralizedInverseGaussian", "Hypatia", "LevyStable", "NormalInverseGaussian"),
    *(
        "RelativisticBreitWigner",
        "WalleniusNoncentralHypergeometric",
        "Zipfian",
        "_GaussHypergeometric",
    ),
}
"""Their tails come from numerical integration, so they have ten digits and compile slowly."""


def points_of(name):
    """The typical parameters first."""
    family = FAMILIES[name]
    kinds = [int if rule.is_discrete else float for rule in family.arg_constraints.values()]
    points = [family._TYPICAL.values(), *EXTREMES.get(name, [])]
    return [
        tuple(kind(value) for kind, value in zip(kinds, point, strict=True)) for point in points
    ]


def _between(rng, values):
    """On a log scale, with the sign of one of them."""
    if isinstance(model := values[rng.integers(len(values))], int) or not model:
        return model
    logs = np.log([abs(value) for value in values if value])
    return float(f"{np.sign(model) * np.exp(rng.uniform(logs.min(), logs.max())):.4g}")


@functools.cache
def swept(name):
    """`points_of` a family, and random laws that mix the sizes of their parameters."""
    points, rng = points_of(name), np.random.default_rng(list(name.encode()))
    columns = list(zip(*points, strict=True))
    wanted = len(points) + (len(points) > 1) * (3 if name in INTEGRATED else 10)
    while len(points) < wanted:
        with contextlib.suppress(ValueError):
            FAMILIES[name](*(point := tuple(_between(rng, column) for column in columns)))
            points.append(point)
    return points


def typical(name, **options):
    return FAMILIES[name](**FAMILIES[name]._TYPICAL, **options)


def over_families(default=(), in_ci=lambda name: True, keep=lambda name: True):
    def marks(name):
        return (
            []
            if name in default
            else [pytest.mark.exhaustive if in_ci(name) else pytest.mark.matrix]
        )

    cases = [pytest.param(name, marks=marks(name)) for name in FAMILIES if keep(name)]
    return pytest.mark.parametrize("name", cases)
