"""Families whose parameters are rows, other than Categorical."""

import numpy as np
from scipy import special, stats

import numbadist as nd
from tests.cases.case import INF, Case, each, rows
from tests.exact import rows as exact


def _poisson_binomial(probs=None, logits=None):
    return stats.poisson_binom(special.expit(logits) if probs is None else probs)


def _histogram(weights, edges):
    return stats.rv_histogram((np.array(weights), np.array(edges)), density=False)()


def _empirical(values, weights):
    points, places = np.unique(values, return_inverse=True)
    return stats.rv_discrete(values=(points, np.bincount(places, weights) / np.sum(weights)))


CASES = [
    # The shared suites step through a discrete law by integers. Other values have their own tests.
    Case(
        nd.Empirical,
        {"values": (-3, 4), "weights": (0.1, 2.0)},
        _empirical,
        exact.Empirical,
        rows(
            "values weights",
            ([4, -2], [0.2, 0.8]),
            ([3, 0, 3, 7, -1], [3.0, 0.0, 1.0, 0.5, 2.0]),
            ([k * k % 23 for k in range(37)], list(np.linspace(0.01, 1, 37))),
        ),
        rows("values weights", ([5, 1, -9], [1e-300, 1.0, 1e-30]), ([0, 10**6], [1e300, 1e299])),
        rows(
            "values weights",
            ([1.0, 2.0], [0.0, 0.0]),
            ([1.0, 1.0], [-1.0, 2.0]),
            ([1.0, np.nan], [1.0, 1.0]),
            ([1.0, INF], [1.0, 1.0]),
        ),
        row=4,
        in_ci=False,
    ),
    Case(
        nd.PoissonBinomial,
        {"probs": (0.05, 0.95)},
        _poisson_binomial,
        exact.PoissonBinomial,
        each("probs", [0.3], [0.2, 1.0, 0.7, 0.0, 0.45], list(np.linspace(0.01, 0.9, 40))),
        each("probs", [1e-300, 0.5, 1e-30, 1e-200], [1e-12, 1 - 2.0**-50, 1e-9]),
        each("probs", [0.5, 1.1], [-0.1, 1.0], [np.nan, 1.0]),
        row=4,
        in_ci=False,
    ),
    Case(
        nd.PoissonBinomial,
        {"logits": (-2.0, 2.0)},
        _poisson_binomial,
        exact.PoissonBinomial,
        each("logits", [0.1, 0.1, 0.1], [1.0, -INF, -0.5, INF, 2.0]),
        each("logits", [-1000.0, 0.0, -60.0, 2000.0], [-1e9, -1e9, -1e9 - 1, 40.0]),
        each("logits", [0.0, np.nan]),
        row=4,
        in_ci=False,
    ),
    Case(
        nd.Histogram,
        {"weights": (0.1, 2.0), "edges": (0.3, 2.0)},
        _histogram,
        exact.Histogram,
        rows(
            "weights edges",
            ([2.0], [-1.0, 3.0]),
            ([3.0, 0.0, 1.0, 0.5], [-2.0, 0.5, 1.0, 4.0, 4.5]),
            (list(np.linspace(0.01, 1, 37)), list(np.geomspace(1, 50, 38))),
        ),
        rows(
            "weights edges",
            ([1e-300, 1.0, 1e-30], [0.0, 1e-9, 1.0, 1e9]),
            ([1e300, 1e299], [-1e300, 0.0, 1e299]),
        ),
        rows(
            "weights edges",
            ([0.0, 0.0], [0.0, 1.0, 2.0]),
            ([-1.0, 2.0], [0.0, 1.0, 2.0]),
            ([1.0, 2.0], [0.0, 1.0, 1.0]),
            ([1.0, 2.0], [0.0, np.nan, 1.0]),
            ([1.0, 2.0], [0.0, 1.0, INF]),
        ),
        row=4,
        in_ci=False,
    ),
]
