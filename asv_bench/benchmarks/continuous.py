"""Continuous families with shape parameters or bounds, each beside its fastest peer."""

import numpy as np
from scipy import special, stats

import numbadist as nd

from .common import N, Race, suite


def races():
    rng = np.random.default_rng(0)
    u, loc = rng.random(N), rng.normal(size=N)

    def truncated(low, high):
        return nd.TruncatedNormal(0.0, 1.0, low, high), stats.truncnorm(low, high)

    # Ours and SciPy's, for the densities and tails.
    laws = {
        "TruncatedNormal on [-1, 2]": truncated(-1.0, 2.0),
        "TruncatedNormal above 6": truncated(6.0, np.inf),
        "VonMises(0, 4)": (nd.VonMises(0.0, 4.0), stats.vonmises(4.0)),
        "InverseGaussian(1, 2)": (nd.InverseGaussian(1.0, 2.0), stats.invgauss(0.5, scale=2.0)),
        "GeneralizedPareto": (nd.GeneralizedPareto(0.0, 1.0, 0.2), stats.genpareto(0.2)),
        "GeneralizedExtremeValue": (
            nd.GeneralizedExtremeValue(0.0, 1.0, 0.2),
            stats.genextreme(-0.2),
        ),
        "Triangular": (nd.Triangular(0.0, 0.3, 1.0), stats.triang(0.3)),
        "ContinuousBernoulli": (
            nd.ContinuousBernoulli(logits=-2.0),
            stats.truncexpon(2.0, scale=0.5),
        ),
    }
    ours = {name: d for name, (d, _) in laws.items()}
    ours["Kumaraswamy(2, 3)"] = nd.Kumaraswamy(2.0, 3.0)
    ours["RelaxedBernoulli"] = nd.RelaxedBernoulli(0.5, logits=1.0)
    draws = {name: lambda law=law: law.rvs(N, random_state=rng) for name, (_, law) in laws.items()}
    draws |= {
        "VonMises(0, 4)": lambda: rng.vonmises(0.0, 4.0, N),
        "InverseGaussian(1, 2)": lambda: rng.wald(1.0, 2.0, N),
        "Triangular": lambda: rng.triangular(0.0, 0.3, 1.0, N),
        "Kumaraswamy(2, 3)": lambda: (1 - rng.random(N) ** (1 / 3)) ** 0.5,
        "RelaxedBernoulli": lambda: special.expit(rng.logistic(2.0, 2.0, N)),
    }
    found = {name: Race(lambda d=d: d.sample(N), draws[name]) for name, d in ours.items()}

    few = N // 10

    def values(d, law, method, theirs, x):
        return Race(lambda: getattr(d, method)(x), lambda: getattr(law, theirs)(x), size=few)

    for name, (d, law) in laws.items():
        x = law.rvs(few, random_state=rng)
        found[f"{name}, log_prob"] = values(d, law, "log_prob", "logpdf", x)
        found[f"{name}, cdf"] = values(d, law, "cdf", "cdf", x)
        if not name.startswith("VonMises"):  # SciPy's takes minutes
            found[f"{name}, icdf"] = values(d, law, "icdf", "ppf", u[:few])
    found["TruncatedNormal, a loc for each draw"] = Race(
        lambda: nd.TruncatedNormal(loc, 1.0, 0.0).sample(),
        lambda: stats.truncnorm.rvs(-loc, np.inf, loc, random_state=rng),
    )
    found["Generator.power"] = Race(
        lambda: nd.default_rng(0).power(2.5, N), lambda: rng.power(2.5, N)
    )
    return found


Continuous = suite("Continuous", races)
