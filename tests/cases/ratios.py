"""The families made of sums and ratios of gamma variates."""

import numpy as np
from scipy import stats

import numbadist as nd
from tests.cases.case import INF, Case, each, rows
from tests.exact import ratios as exact

SHAPES = "concentration1 concentration0"

CASES = [
    Case(
        nd.Chi2,
        {"df": (1.0, 30.0)},
        stats.chi2,
        exact.Chi2,
        each("df", 0.5, 2.0, 45.0),
        each("df", 1e-300, 1e9),
        each("df", 0.0, np.nan),
    ),
    Case(
        nd.InverseGamma,
        {"concentration": (2.5, 30.0), "rate": (0.3, 4.0)},
        lambda concentration, rate: stats.invgamma(concentration, scale=rate),
        exact.InverseGamma,
        rows("concentration rate", (0.6, 2.0), (1.5, 1.0), (6.9, 0.1), (30.0, 7.0)),
        rows("concentration rate", (1e-6, 1.0), (0.01, 1e-200), (3.0, 1e300), (1e9, 2.0)),
        rows("concentration rate", (0.0, 1.0), (1.0, -1.0), (INF, 1.0)),
    ),
    Case(
        nd.Beta,
        {"concentration1": (0.8, 20.0), "concentration0": (1.0, 20.0)},
        lambda concentration1, concentration0: stats.beta(concentration1, concentration0),
        exact.Beta,
        rows(
            SHAPES,
            (0.3, 0.9),
            (1.0, 3.0),
            (2.5, 1.0),
            (0.2, 40.0),
            (8.9, 9.1),
            (700.0, 800.0),
            (900.0, 800.0),
        ),
        rows(
            SHAPES,
            (1.0, 1.0),
            (1e-6, 1e-5),
            (1e-300, 2.0),
            (40.0, 2e7),
            (1e9, 0.5),
            (3.0, 1e250),
            (1e12, 3e12),
            (450.0, 1e9),
        ),
        rows(SHAPES, (0.0, 1.0), (1.0, -1.0), (np.nan, 1.0), (1.0, INF)),
    ),
    Case(
        nd.StudentT,
        {"df": (2.5, 30.0), "loc": (-3.0, 3.0), "scale": (0.3, 4.0)},
        stats.t,
        exact.StudentT,
        rows(
            "df loc scale",
            (0.7, 0.0, 1.0),
            (1.5, 1.0, 0.5),
            (2.0, 0.0, 1.0),
            (7.0, -2.5, 3.0),
            (250.0, 0.0, 1.0),
        ),
        rows(
            "df loc scale",
            (1e-6, 0.0, 1.0),
            (0.05, 0.0, 1e-300),
            (4.0, -1e300, 1e299),
            (2e7, 1.0, 2.0),
            (1e100, 0.0, 1.0),
        ),
        rows("df loc scale", (0.0, 0.0, 1.0), (1.0, INF, 1.0), (1.0, 0.0, 0.0), (np.nan, 0.0, 1.0)),
    ),
    Case(
        nd.FisherSnedecor,
        {"df1": (1.0, 30.0), "df2": (4.5, 30.0)},
        lambda df1, df2: stats.f(df1, df2),
        exact.FisherSnedecor,
        rows("df1 df2", (0.8, 1.5), (2.0, 3.0), (5.0, 12.0), (40.0, 90.0)),
        rows("df1 df2", (1e-6, 1e-5), (3.0, 1e9), (1e9, 5.0), (1e12, 2e12), (1e-200, 1e200)),
        rows("df1 df2", (0.0, 1.0), (1.0, -1.0), (1.0, np.nan)),
    ),
    Case(
        nd.NoncentralChi2,
        {"df": (1.0, 12.0), "noncentrality": (0.3, 20.0)},
        lambda df, noncentrality: stats.ncx2(df, noncentrality),
        exact.NoncentralChi2,
        rows("df noncentrality", (0.6, 1.5), (2.0, 5.0), (7.0, 0.0), (3.0, 160.0)),
        rows("df noncentrality", (0.01, 1e-5)),
        rows("df noncentrality", (0.0, 1.0), (1.0, -1.0), (1.0, np.nan), (1.0, 1e17)),
    ),
    Case(
        nd.NoncentralF,
        {"df1": (1.0, 12.0), "df2": (4.5, 30.0), "noncentrality": (0.3, 20.0)},
        lambda df1, df2, noncentrality: stats.ncf(df1, df2, noncentrality),
        exact.NoncentralF,
        rows("df1 df2 noncentrality", (0.8, 1.5, 2.0), (2.0, 9.0, 5.0), (6.0, 40.0, 150.0)),
        rows("df1 df2 noncentrality", (3.0, 5.0, 0.0), (0.01, 1e6, 1e-3)),
        rows("df1 df2 noncentrality", (0.0, 1.0, 1.0), (1.0, 0.0, 1.0), (1.0, 1.0, -1.0)),
    ),
]
