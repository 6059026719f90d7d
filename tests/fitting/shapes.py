"""Laws of extreme shapes, and a search that shares nothing with the fitter."""

import itertools

import numpy as np
from scipy import optimize

import numbadist as nd

SMALL, LARGE = 0.05, 300.0
POSITIVE = SMALL, 1.0, LARGE
GRIDS = {
    nd.Beta: {"concentration1": (0.2, 2.0, LARGE), "concentration0": (0.3, 2.0, LARGE)},
    nd.BetaBinomial: {
        "concentration1": (0.1, 5.0),
        "concentration0": (0.2, 50.0),
        "total_count": (30,),
    },
    nd.Cauchy: {"loc": (0.0, 1e6), "scale": (1e-3, 1.0)},
    nd.Chi2: {"df": (SMALL, 1.0, 1e5)},
    nd.ContinuousBernoulli: {"probs": (1e-30, 0.5, 0.999)},
    nd.FisherSnedecor: {"df1": (0.2, 5.0, 100.0), "df2": (0.2, 5.0, 100.0)},
    nd.Gamma: {"concentration": (0.01, 1.0, 3e3), "rate": (1e-8, 1.0)},
    nd.GeneralizedExtremeValue: {
        "loc": (10.0,),
        "scale": (2.0,),
        "concentration": (-0.7, -0.3, 0.0, 0.5, 2.0, 4.0),
    },
    nd.GeneralizedPareto: {
        "loc": (0.0,),
        "scale": (2.0,),
        "concentration": (-0.7, -0.3, 0.0, 0.5, 2.0, 5.0),
    },
    nd.Gumbel: {"loc": (0.0, 1e6), "scale": (1e-3, 1.0)},
    nd.HalfCauchy: {"scale": (1e-9, 1.0)},
    nd.InverseGamma: {"concentration": POSITIVE, "rate": (1.0, 1e8)},
    nd.Kumaraswamy: {"concentration1": (0.1, 1.0, 100.0), "concentration0": (0.3, 1.0, 1e4)},
    nd.LogSeries: {"probs": (0.1, 0.9, 0.99999)},
    nd.Logistic: {"loc": (0.0, 1e6), "scale": (1e-3, 1.0)},
    nd.NegativeBinomial: {"total_count": (SMALL, 1.0, 50.0), "probs": (0.3, 0.999)},
    nd.NegativeBinomial2: {"loc": (0.5, 1e4), "concentration": (SMALL, 1.0, 50.0)},
    nd.NoncentralChi2: {"df": (0.2, 3.0, 50.0), "noncentrality": (0.1, 5.0, LARGE)},
    nd.NoncentralF: {"df1": (1.0, 10.0), "df2": (1.0, 20.0), "noncentrality": (1.0, 30.0)},
    nd.RelaxedBernoulli: {"temperature": (0.5, 20.0), "probs": (1e-4, 0.5)},
    nd.StudentT: {"df": (0.2, 1.0, 5.0), "loc": (0.0,), "scale": (1e-3, 1.0)},
    nd.TruncatedNormal: {
        "loc": (0.0, -3.0),
        "scale": (1.0,),
        "low": (-1.0, 0.0),
        "high": (1.5, np.inf),
    },
    nd.VonMises: {"loc": (3.0,), "concentration": (0.01, 1.0, 1e6)},
    nd.Weibull: {"scale": (1e-8, 1.0), "concentration": POSITIVE},
    nd.Zipf: {"power": (1.2, 2.0, 5.0)},
}
"""The families that need a search."""
HELD = {
    nd.BetaBinomial: ["total_count"],
    nd.GeneralizedPareto: ["loc"],
    nd.TruncatedNormal: ["low", "high"],
}


def laws_of(family):
    """Each law, and the parameters that its fit holds."""
    for values in itertools.product(*GRIDS[family].values()):
        params = dict(zip(GRIDS[family], values, strict=True))
        yield family(**params), {name: params[name] for name in HELD.get(family, [])}


def by_simplex(d, x, fixed, start):
    """The log-likelihood that Nelder and Mead's method reaches, through the public density."""
    names = [name for name in d.params if name not in fixed]
    maps = [nd.transform_to(d.arg_constraints[name]) for name in names]

    def loss(u):
        try:
            law = d.replace(**{n: float(t(v)) for n, t, v in zip(names, maps, u, strict=True)})
        except ValueError:
            return np.inf
        return -np.nan_to_num(law.log_likelihood(x), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)

    u = [t.inv(start[name]) for name, t in zip(names, maps, strict=True)]
    with np.errstate(all="ignore"):
        return -optimize.minimize(loss, u, method="Nelder-Mead", options={"fatol": 1e-9}).fun
