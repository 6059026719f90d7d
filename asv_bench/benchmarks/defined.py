"""Families that are defined by a density alone, beside JAX and SciPy on the same formulas."""

import functools
import math
from importlib.util import find_spec

import numpy as np
import scipy
from scipy import special, stats
from scipy.stats.sampling import NumericalInversePolynomial

import numbadist as nd

from .common import ALL_THREADS, N, Race, suite

REAL, POSITIVE = nd.constraints.real, nd.constraints.positive


def lindley(x, rate, xp=np, sp=special):
    return 2 * xp.log(rate) - xp.log1p(rate) + xp.log1p(x) - rate * x


def skew_normal(x, loc, scale, alpha, xp=np, sp=special):
    z = (x - loc) / scale
    return sp.log_ndtr(alpha * z) - 0.5 * z**2 - xp.log(scale * math.sqrt(math.pi / 2))


def burr(x, c, k, scale, xp=np, sp=special):
    log_z = xp.log(x / scale)
    return xp.log(c * k / scale) + (c - 1) * log_z - (k + 1) * xp.log1p(xp.exp(c * log_z))


def nakagami(x, m, spread, xp=np, sp=special):
    constant = math.log(2) + m * xp.log(m / spread) - sp.gammaln(m)
    return constant + (2 * m - 1) * xp.log(x) - m * x**2 / spread


def yule_simon(k, rho, xp=np, sp=special):
    return xp.log(rho) + sp.gammaln(k) + sp.gammaln(rho + 1) - sp.gammaln(k + rho + 1)


# Each law's support, and the constraint and value of each of its parameters.
LAWS = {
    lindley: (POSITIVE, {"rate": (POSITIVE, 1.5)}),
    skew_normal: (REAL, {"loc": (REAL, 0.5), "scale": (POSITIVE, 2.0), "alpha": (REAL, 3.0)}),
    burr: (POSITIVE, {"c": (POSITIVE, 2.0), "k": (POSITIVE, 1.5), "scale": (POSITIVE, 2.0)}),
    nakagami: (POSITIVE, {"m": (POSITIVE, 2.5), "spread": (POSITIVE, 1.5)}),
    yule_simon: (nd.constraints.positive_integer, {"rho": (POSITIVE, 2.5)}),
}


@functools.cache
def family(density):
    support, params = LAWS[density]
    members = {name: nd.Parameter(constraint) for name, (constraint, _) in params.items()}
    members["_log_prob"] = lambda self, x: density(x, *(getattr(self, name) for name in params))
    return type(density.__name__, (nd.Family,), members | {"support": support})


def values(density):
    return tuple(value for _, value in LAWS[density][1].values())


def ours(density):
    return family(density)(*values(density))


@functools.cache
def data(density):
    return ours(density).sample(N, rng=0).astype(float)


@functools.cache
def _jax_call(density):
    import jax

    jax.config.update("jax_enable_x64", True)

    def total(params, x):
        return density(x, *params, jax.numpy, jax.scipy.special).sum()

    compiled = jax.jit(jax.value_and_grad(total))
    placed = jax.device_put((values(density), data(density)))
    return lambda: jax.block_until_ready(compiled(*placed))


class _ForInversion:
    """The skew normal's density, in the fastest plain Python."""

    def pdf(self, x):
        loc, scale, alpha = SKEW
        z = (x - loc) / scale
        return math.exp(-0.5 * z * z) * math.erfc(-alpha * z * 0.7071067811865476)


class _ForQuadrature:
    __make_distribution_version__ = "1.16.0"
    parameters = {"rate": (0, np.inf)}  # noqa: RUF012
    support = (0, np.inf)

    def pdf(self, x, rate):
        return np.exp(lindley(x, rate))


SKEW = values(skew_normal)


def _inversion():
    return NumericalInversePolynomial(_ForInversion(), center=SKEW[0], random_state=RNG)


RNG = np.random.default_rng(0)
_levels = functools.cache(lambda: np.random.default_rng(0).random(N))
_our_law, _their_law = functools.cache(lambda: ours(skew_normal)), functools.cache(_inversion)
_their_family = functools.cache(lambda: stats.make_distribution(_ForQuadrature()))


def races():
    rows = {}
    for density in LAWS if find_spec("jax") else ():
        rows[f"Likelihood and gradient of `{density.__name__}`, against JAX"] = Race(
            lambda f=density: ours(f).log_likelihood_and_grad(data(f)),
            lambda f=density: _jax_call(f)(),
            threads=ALL_THREADS,
        )
    rows["Set-up of `skew_normal`, against PINV"] = Race(
        lambda: ours(skew_normal).icdf(0.3), lambda: _inversion().ppf(0.3), 1, size=1
    )
    rows["Draws of `skew_normal`, against PINV"] = Race(
        lambda: _our_law().sample(N), lambda: _their_law().rvs(N), 2
    )
    rows["Quantiles of `skew_normal`, against PINV"] = Race(
        lambda: _our_law().icdf(_levels()), lambda: _their_law().ppf(_levels()), 2
    )
    if tuple(map(int, scipy.__version__.split(".")[:2])) >= (1, 16):
        rows["Set-up and cdf of `lindley`, against `make_distribution`"] = Race(
            lambda: ours(lindley).cdf(data(lindley)),
            lambda: _their_family()(rate=1.5).cdf(data(lindley)[:10_000]),
            100,
            peer_size=10_000,
        )
    return rows


Defined = suite("Defined", races)
