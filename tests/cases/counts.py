"""Families of counts."""

import numpy as np
from scipy import special, stats

import numbadist as nd
from tests.cases.case import INF, Case, each, rows
from tests.exact import counts as exact

CASES = [
    Case(
        nd.Binomial,
        {"total_count": (3, 90), "probs": (0.05, 0.95)},
        lambda total_count, probs: stats.binom(total_count, probs),
        exact.Binomial,
        rows("total_count probs", (1, 0.3), (19, 0.5), (20, 0.5), (77, 0.9), (40_000, 0.37)),
        rows("total_count probs", (9, 1e-300), (10**13, 2e-13), (2**53, 0.3), (50, 1 - 2.0**-50)),
        rows("total_count probs", (-1, 0.5), (2**53 + 1, 0.5), (3, 1.1), (3, np.nan)),
    ),
    Case(
        nd.Binomial,
        {"total_count": (3, 90), "logits": (-3.0, 3.0)},
        lambda total_count, logits: stats.binom(total_count, special.expit(logits)),
        exact.Binomial,
        rows("total_count logits", (12, -2.0), (900, 1.5)),
        rows("total_count logits", (6, 800.0), (10**15, -720.0), (2**53, 33.0)),
        rows("total_count logits", (-1, 0.5), (3, np.nan)),
    ),
    Case(
        nd.NegativeBinomial,
        {"total_count": (0.4, 20.0), "probs": (0.2, 0.9)},
        lambda total_count, probs: stats.nbinom(total_count, 1 - probs),
        exact.NegativeBinomial,
        rows("total_count probs", (0.3, 0.9), (1.0, 0.5), (3.25, 0.75), (400.0, 0.97)),
        rows(
            "total_count probs",
            (1e-300, 0.5),
            (1e300, 3e-300),
            (2.0, 1e-300),
            (200.0, 1 - 2.0**-30),
            (1e15, 0.3),
        ),
        rows("total_count probs", (-1.0, 0.5), (2.0, 1.0), (1e17, 0.5), (2.0, np.nan)),
    ),
    Case(
        nd.NegativeBinomial,
        {"total_count": (0.4, 20.0), "logits": (-1.0, 2.0)},
        lambda total_count, logits: stats.nbinom(total_count, special.expit(-logits)),
        exact.NegativeBinomial,
        rows("total_count logits", (0.7, 4.0), (30.0, -1.5)),
        rows("total_count logits", (3.0, -800.0), (1e300, -720.0), (1e-3, 20.0)),
        rows("total_count logits", (2.0, 40.0), (2.0, INF), (np.nan, 0.0)),
    ),
    Case(
        nd.NegativeBinomial2,
        {"loc": (0.5, 30.0), "concentration": (0.4, 20.0)},
        lambda loc, concentration: stats.nbinom(concentration, 1 / (1 + loc / concentration)),
        exact.NegativeBinomial2,
        rows("loc concentration", (0.2, 0.1), (10.0, 7.9), (10.0, 8.1), (3000.0, 2.0)),
        rows("loc concentration", (4.0, 1e12), (4.0, 1e300), (1e-300, 1e30), (2.0**53, 1e9)),
        rows("loc concentration", (-1.0, 1.0), (1.0, 0.0), (2.0**54, 1.0), (1.0, INF)),
    ),
    Case(
        nd.BetaBinomial,
        {"concentration1": (0.4, 9.0), "concentration0": (0.4, 9.0), "total_count": (3, 60)},
        lambda concentration1, concentration0, total_count: stats.betabinom(
            total_count, concentration1, concentration0
        ),
        exact.BetaBinomial,
        rows(
            "concentration1 concentration0 total_count",
            (0.3, 0.6, 12),
            (1.0, 1.0, 40),
            (0.002, 3.0, 30),
            (7.5, 0.5, 90),
            (25.0, 60.0, 200),
        ),
        rows(
            "concentration1 concentration0 total_count",
            (1e-300, 2e-300, 5),
            (1e-300, 1e300, 5),
            (1e300, 3e300 / 4, 40),
            (1e10, 1e-10, 3),
            (3.0, 1e15, 2**53),
        ),
        rows(
            "concentration1 concentration0 total_count",
            (0.0, 1.0, 3),
            (1.0, INF, 3),
            (1.0, 1.0, -1),
        ),
    ),
    Case(
        nd.Hypergeometric,
        {"good": (30, 90), "bad": (30, 90), "total_count": (3, 30)},
        lambda good, bad, total_count: stats.hypergeom(good + bad, good, total_count),
        exact.Hypergeometric,
        rows(
            "good bad total_count",
            (3, 4, 2),
            (20, 20, 20),
            (90, 30, 100),
            (40, 900, 700),
            (300, 500, 200),
        ),
        rows("good bad total_count", (1, 10**15, 1), (10**15, 3, 10**15), (2**52, 2**52, 60)),
        rows("good bad total_count", (-1, 5, 2), (3, 4, 8), (2**53, 1, 5)),
    ),
    Case(
        nd.Zipf,
        {"power": (2.1, 5.0)},
        lambda power: stats.zipf(power),
        exact.Zipf,
        each("power", 2.0, 3.5, 9.0),
        each("power", 1 + 2.0**-52, 1.001, 1.2, 3 + 1e-9, 60.0, 900.0),
        each("power", 1.0, 0.5, INF, np.nan),
    ),
    Case(
        nd.LogSeries,
        {"probs": (0.2, 0.95)},
        lambda probs: stats.logser(probs),
        exact.LogSeries,
        each("probs", 0.02, 0.6, 0.97),
        each("probs", 1e-300, 1e-12, 1 - 1e-6, 1 - 2.0**-53),
        each("probs", -0.1, 1.0, np.nan),
    ),
]
