"""The families that are written on `Family`, beside SciPy's. The constructor is timed."""

import functools
import timeit

import numpy as np
from scipy import stats

import numbadist as nd

from .common import ALL_THREADS, N, Race, suite

SHAPES = {
    "argus": (1.5,), "betanbinom": (5, 7.0, 3.0), "betaprime": (2.5, 6.0), "burr": (5.0, 0.7),
    "burr12": (3.0, 2.0), "chi": (3.5,), "cosine": (), "crystalball": (1.2, 6.0),
    "dlaplace": (0.6,),
    "exponnorm": (1.5,), "exponweib": (2.5, 1.7), "fatiguelife": (0.5,), "fisk": (5.0,),
    "gengamma": (2.5, 1.3), "genhyperbolic": (1.0, 2.0, 0.7), "geninvgauss": (0.7, 1.5),
    "genlogistic": (2.5,), "gennorm": (1.6,), "gompertz": (0.3,), "hypsecant": (),
    "invweibull": (5.0,), "jf_skew_t": (4.0, 2.5), "johnsonsb": (0.7, 1.2),
    "johnsonsu": (-0.7, 1.8),
    "kappa4": (0.3, 0.1), "kstwobign": (), "landau": (), "laplace_asymmetric": (0.6,),
    "levy_stable": (1.6, 0.4), "loguniform": (0.5, 20.0), "maxwell": (), "moyal": (),
    "nakagami": (2.5,), "nchypergeom_fisher": (50, 20, 15, 2.5),
    "nchypergeom_wallenius": (50, 20, 15, 2.5), "nct": (7.0, 1.2), "norminvgauss": (2.0, 0.7),
    "pearson3": (0.8,), "rel_breitwigner": (6.0,), "rice": (1.3,), "skellam": (4.0, 2.5),
    "skewnorm": (3.0,), "trapezoid": (0.2, 0.7), "truncexpon": (4.0,), "yulesimon": (5.5,),
    "zipfian": (1.2, 50),
}  # fmt: skip
_PATIENCE = 0.1
"""Seconds for one turn. A side that would take longer over a million values does fewer."""


def _affordable(call):
    size = 30
    while size < N and (seconds := min(timeit.repeat(lambda n=size: call(n), number=1, repeat=2))):
        if seconds > _PATIENCE / 3:
            break
        size = min(3 * size, N)
    return size


def _race(name, work):
    frozen = getattr(stats, name)(*SHAPES[name])
    d = nd.from_scipy(frozen)
    family, params = type(d), [value.item() for value in d.params.values()]
    x, rng, theirs = d.sample(N, rng=0), nd.default_rng(0), np.random.default_rng(0)
    size = N // 1000 if name == "levy_stable" and work != "draws" else N
    if work == "draws":
        ours, peer = lambda: family(*params).sample(N, rng=rng), lambda n: frozen.rvs(n, theirs)
    else:
        density = "logpmf" if d.support.is_discrete else "logpdf"
        method = getattr(frozen, density if work == "log_prob" else work)
        ours, peer = lambda: getattr(family(*params), work)(x[:size]), lambda n: method(x[:n])
    count = _affordable(peer)
    return Race(ours, functools.partial(peer, count), 1, size, count, ALL_THREADS)


@functools.cache
def races():
    return {
        (name, work): functools.partial(_race, name, work)
        for name in SHAPES
        for work in ("draws", "log_prob", "cdf")
        if hasattr(stats, name)
    }


Catalogue = suite("Catalogue", races)
