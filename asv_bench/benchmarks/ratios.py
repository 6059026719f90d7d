"""The beta, t, F and chi-squared families, and Generator's picks and orders, beside their peers."""

import numpy as np
from scipy import stats

import numbadist as nd

from .common import N, Race, suite

DRAWS = {
    "beta": [(2.0, 3.0), (0.5, 0.5)],
    "chisquare": [(5.0,)],
    "standard_t": [(5.0,)],
    "f": [(5.0, 9.0)],
    "noncentral_chisquare": [(3.0, 4.0)],
    "noncentral_f": [(3.0, 9.0, 4.0)],
}
LAWS = {
    "Beta(2.5, 4)": (nd.Beta(2.5, 4.0), stats.beta(2.5, 4.0)),
    "StudentT(5)": (nd.StudentT(5.0), stats.t(5.0)),
    "FisherSnedecor(5, 9)": (nd.FisherSnedecor(5.0, 9.0), stats.f(5.0, 9.0)),
    "InverseGamma(3, 1)": (nd.InverseGamma(3.0, 1.0), stats.invgamma(3.0)),
    "NoncentralChi2(3, 4)": (nd.NoncentralChi2(3.0, 4.0), stats.ncx2(3.0, 4.0)),
    "NoncentralF(3, 9, 4)": (nd.NoncentralF(3.0, 9.0, 4.0), stats.ncf(3.0, 9.0, 4.0)),
}


def against_numpy(method, *params, per=N, **options):
    ours, theirs = (getattr(rng(0), method) for rng in (nd.default_rng, np.random.default_rng))
    return Race(lambda: ours(*params, **options), lambda: theirs(*params, **options), size=per)


def against_scipy(ours, theirs, x):
    return Race(lambda: ours(x), lambda: theirs(x), size=x.size)


def races():
    found = {
        f"{method}({', '.join(f'{p:g}' for p in params)})": against_numpy(method, *params, N)
        for method, points in DRAWS.items()
        for params in points
    }
    d, peer = LAWS["InverseGamma(3, 1)"]
    found["InverseGamma(3, 1)"] = Race(
        lambda: d.sample(N), lambda: 1 / np.random.default_rng(0).standard_gamma(3.0, N)
    )
    rng = np.random.default_rng(0)
    levels, p = rng.random(N // 50), rng.dirichlet(np.ones(N // 10))
    for name, (law, peer) in LAWS.items():
        x = peer.rvs(N // 50, rng)
        found[f"{name}.log_prob"] = against_scipy(law.log_prob, peer.logpdf, x)
        found[f"{name}.cdf"] = against_scipy(law.cdf, peer.cdf, x)
        found[f"{name}.icdf"] = against_scipy(law.icdf, peer.ppf, levels[:2000])
    return found | {
        "permutation": against_numpy("permutation", N),
        "permuted, rows of 100": against_numpy("permuted", np.ones((N // 100, 100)), axis=1),
        "choice of 1e5 from 1e9, without replacement": against_numpy(
            "choice", 10**9, N // 10, False, per=N // 10
        ),
        "choice of 5e4 from 1e5 with p, without replacement": against_numpy(
            "choice", p.size, p.size // 2, False, p, per=p.size // 2
        ),
        "bytes": against_numpy("bytes", N),
    }


Ratios = suite("Ratios", races)
