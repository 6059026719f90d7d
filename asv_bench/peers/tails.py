"""`cdf` and `icdf` beside SciPy: `scipy.stats`, or a bare ufunc where that is faster."""

import timeit
from functools import partial

import numpy as np
from benchmarks.common import N, Race
from benchmarks.laws import UNIVARIATE, law
from numpy.testing import assert_allclose
from scipy import special, stats

_PATIENCE = 0.05  # seconds for one turn of the peer

# Each takes our parameters, in order.
FROZEN = {
    "Bernoulli": stats.bernoulli,
    "Beta": stats.beta,
    "BetaBinomial": lambda a, b, n: stats.betabinom(n, a, b),
    "Binomial": stats.binom,
    "Cauchy": stats.cauchy,
    "Chi2": stats.chi2,
    "ContinuousBernoulli": lambda logit: stats.truncexpon(-logit, scale=-1 / logit),
    "DiscreteUniform": stats.randint,
    "Exponential": lambda rate: stats.expon(scale=1 / rate),
    "FisherSnedecor": stats.f,
    "Gamma": lambda a, rate: stats.gamma(a, scale=1 / rate),
    "GeneralizedExtremeValue": lambda loc, scale, c: stats.genextreme(-c, loc, scale),
    "GeneralizedPareto": lambda loc, scale, c: stats.genpareto(c, loc, scale),
    "Geometric": lambda p: stats.geom(p, -1),
    "Gumbel": stats.gumbel_r,
    "HalfCauchy": lambda scale: stats.halfcauchy(scale=scale),
    "HalfNormal": lambda scale: stats.halfnorm(scale=scale),
    "Hypergeometric": lambda good, bad, n: stats.hypergeom(good + bad, good, n),
    "InverseGamma": lambda a, rate: stats.invgamma(a, scale=rate),
    "InverseGaussian": lambda loc, c: stats.invgauss(loc / c, scale=c),
    "Laplace": stats.laplace,
    "LogNormal": lambda loc, scale: stats.lognorm(scale, scale=np.exp(loc)),
    "LogSeries": stats.logser,
    "Logistic": stats.logistic,
    "NegativeBinomial": lambda n, p: stats.nbinom(n, 1 - p),
    "NegativeBinomial2": lambda loc, c: stats.nbinom(c, c / (c + loc)),
    "NoncentralChi2": stats.ncx2,
    "NoncentralF": stats.ncf,
    "Normal": stats.norm,
    "Pareto": lambda scale, a: stats.pareto(a, scale=scale),
    "Poisson": stats.poisson,
    "Rayleigh": lambda scale: stats.rayleigh(scale=scale),
    "StudentT": stats.t,
    "Triangular": lambda low, peak, high: stats.triang(
        (peak - low) / (high - low), low, high - low
    ),
    "TruncatedNormal": lambda m, s, a, b: stats.truncnorm((a - m) / s, (b - m) / s, m, s),
    "Uniform": lambda low, high: stats.uniform(low, high - low),
    "VonMises": lambda loc, c: stats.vonmises(c, loc),
    "Weibull": lambda scale, c: stats.weibull_min(c, scale=scale),
    "Zipf": stats.zipf,
}
UFUNCS = {
    ("Beta", "cdf"): lambda x, a, b: special.betainc(a, b, x),
    ("Beta", "icdf"): lambda p, a, b: special.betaincinv(a, b, p),
    ("Binomial", "cdf"): special.bdtr,
    ("Chi2", "cdf"): lambda x, df: special.chdtr(df, x),
    ("Chi2", "icdf"): lambda p, df: 2 * special.gammaincinv(df / 2, p),
    ("FisherSnedecor", "cdf"): lambda x, m, n: special.fdtr(m, n, x),
    ("FisherSnedecor", "icdf"): lambda p, m, n: special.fdtri(m, n, p),
    ("Gamma", "cdf"): lambda x, a, rate: special.gammainc(a, rate * x),
    ("Gamma", "icdf"): lambda p, a, rate: special.gammaincinv(a, p) / rate,
    ("InverseGamma", "cdf"): lambda x, a, rate: special.gammaincc(a, rate / x),
    ("InverseGamma", "icdf"): lambda p, a, rate: rate / special.gammainccinv(a, p),
    ("Logistic", "cdf"): lambda x, loc, scale: special.expit((x - loc) / scale),
    ("Logistic", "icdf"): lambda p, loc, scale: loc + scale * special.logit(p),
    ("NoncentralChi2", "cdf"): special.chndtr,
    ("NoncentralChi2", "icdf"): special.chndtrix,
    ("NoncentralF", "cdf"): lambda x, m, n, shift: special.ncfdtr(m, n, shift, x),
    ("NoncentralF", "icdf"): lambda p, m, n, shift: special.ncfdtri(m, n, shift, p),
    ("Normal", "cdf"): lambda x, loc, scale: special.ndtr((x - loc) / scale),
    ("Normal", "icdf"): lambda p, loc, scale: loc + scale * special.ndtri(p),
    ("Poisson", "cdf"): special.pdtr,
    ("StudentT", "cdf"): lambda x, df, loc, scale: special.stdtr(df, (x - loc) / scale),
    ("StudentT", "icdf"): lambda p, df, loc, scale: loc + scale * special.stdtrit(df, p),
}


def _race(name, method):
    d, params = law(name), UNIVARIATE[name].values()
    x = d.sample(N, rng=0) if method == "cdf" else np.random.default_rng(0).random(N)
    theirs = {"scipy.stats": getattr(FROZEN[name](*params), method.replace("icdf", "ppf"))}
    if ufunc := UFUNCS.get((name, method)):
        theirs["scipy.special"] = lambda x: ufunc(x, *params)
    size = 10
    while (
        size < N
        and timeit.timeit(partial(theirs["scipy.stats"], x[:size]), number=1) < _PATIENCE / 4
    ):
        size *= 10
    for function in theirs.values():  # the two sides must be doing the same work
        assert_allclose(getattr(d, method)(x[:10]), function(x[:10]), rtol=1e-7)
    peers = {way: partial(function, x[:size]) for way, function in theirs.items()}
    return Race(partial(getattr(d, method), x), peers, 1, peer_size=size)


def races():
    return {(name, way): partial(_race, name, way) for name in FROZEN for way in ("cdf", "icdf")}
