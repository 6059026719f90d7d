"""The multivariate families on one thread, beside NumPy or SciPy. Times are for each number."""

import functools
import math

import numpy as np
from scipy import special, stats

import numbadist as nd

from .common import N, Race, suite


def covariance(size):
    factor = np.random.default_rng(0).normal(size=(size, size))
    return factor @ factor.T / size + np.eye(size)


def against_numpy(method, *params, numbers=N):
    """Each library builds its law and draws. NumPy has its fastest bit generator."""
    ours = getattr(nd.default_rng(0), method)
    theirs = getattr(np.random.Generator(np.random.SFC64(0)), method)
    n = numbers // len(ours(*params))
    return Race(lambda: ours(*params, n), lambda: theirs(*params, n), size=numbers)


def against_scipy(d, peer, method, numbers=N // 10):
    n = numbers // math.prod(d.event_shape)
    if method == "rvs":
        return Race(
            lambda: d.sample(n), lambda: peer.rvs(n, np.random.default_rng(0)), size=numbers
        )
    x = d.sample(n, rng=0)
    events_last = isinstance(d, nd.Dirichlet | nd.Wishart | nd.InverseWishart)
    theirs = np.moveaxis(x, 0, -1) if events_last else x
    return Race(lambda: d.log_prob(x), lambda: getattr(peer, method)(theirs), size=numbers)


def joint_cdfs():
    """Times are for each point. Both libraries aim at 1e-5 for the normal law.

    SciPy's t has a fixed rule, whose errors here reach 3e-5 at K=4. So it is also timed with enough
    points to keep them below our 1e-5.
    """
    found = {}
    for k, n in (2, 200), (3, 10), (4, 10), (10, 4):
        loc, cov = np.zeros(k), covariance(k)
        x = 1 + np.random.default_rng(0).normal(size=(n, k))
        student = nd.MultivariateStudentT(4, loc, np.linalg.cholesky(cov))
        for d, peer in [
            (nd.MultivariateNormal(loc, cov), stats.multivariate_normal(loc, cov, seed=0)),
            (student, stats.multivariate_t(loc, cov, 4, seed=0)),
        ]:
            calls = functools.partial(d.cdf, x), functools.partial(peer.cdf, x)
            found[f"{type(d).__name__}.cdf, K={k}"] = Race(*calls, size=n)
        if k > 3:
            finer = functools.partial(peer.cdf, x, maxpts=20_000)
            name = f"MultivariateStudentT.cdf, K={k}, equal error"
            found[name] = Race(functools.partial(student.cdf, x), finer, size=n)
    return found


def copulas(k=3, numbers=N // 10):
    """Beside the few lines of SciPy that a user would write."""
    n, matrix, margin = numbers // k, 0.6 * np.eye(k) + 0.4, stats.gamma(2.5)
    marginals = [nd.Gamma(2.5, 1.0)] * k

    def both(d, joint, single):
        x = d.sample(n, rng=0)

        def draw():
            return margin.ppf(single.cdf(joint.rvs(n)))

        def density():
            z = single.ppf(margin.cdf(x))
            return joint.logpdf(z) + (margin.logpdf(x) - single.logpdf(z)).sum(-1)

        name = type(d).__name__
        return {
            f"{name}.sample, K={k}": Race(lambda: d.sample(n), draw, size=numbers),
            f"{name}.log_prob, K={k}": Race(lambda: d.log_prob(x), density, size=numbers),
        }

    normal = stats.multivariate_normal(cov=matrix, seed=0), stats.norm()
    student = stats.multivariate_t(shape=matrix, df=4, seed=0), stats.t(4)
    return both(nd.GaussianCopula(marginals, matrix), *normal) | both(
        nd.StudentTCopula(marginals, 4.0, matrix), *student
    )


def by_hand(k=10):
    """The families that neither library has, beside the NumPy that a user would write."""
    rng, n = np.random.default_rng(0), N // k
    p, factor = rng.dirichlet(np.ones(k)), rng.normal(size=(k, 2))

    def one_hot():
        return np.eye(k, dtype=int)[rng.choice(k, n, p=p)]

    def relaxed():
        return special.softmax((np.log(p) + rng.gumbel(size=(n, k))) / 0.5, axis=-1)

    def low_rank():
        return rng.normal(size=(n, k)) + rng.normal(size=(n, 2)) @ factor.T

    def stick_breaking():
        cut = special.expit(rng.normal(size=(n, k - 1)) - np.log(np.arange(k - 1, 0, -1)))
        left = np.cumprod(1 - cut, axis=-1)
        return np.column_stack([cut[:, 0], cut[:, 1:] * left[:, :-1], left[:, -1]])

    def correlation_factors():
        rows = np.tril(rng.normal(size=(n // k, k, k)), -1)
        rows[:, range(k), range(k)] = np.sqrt(rng.chisquare(k + 1 - np.arange(k), (n // k, k)))
        return rows / np.linalg.norm(rows, axis=-1, keepdims=True)

    def correlations():
        factors = correlation_factors()
        return factors @ factors.mT

    def log_relaxed():
        return special.log_softmax((np.log(p) + rng.gumbel(size=(n, k))) / 0.5, axis=-1)

    peers = {
        nd.OneHotCategorical(p): one_hot,
        nd.OneHotCategoricalStraightThrough(p): one_hot,
        nd.RelaxedOneHotCategorical(0.5, p): relaxed,
        nd.LowRankMultivariateNormal(np.zeros(k), factor, np.ones(k)): low_rank,
        nd.LogisticNormal(np.zeros(k - 1)): stick_breaking,
        nd.LKJCholesky(k): correlation_factors,
        nd.LKJ(k): correlations,
        nd.ExpRelaxedCategorical(0.5, p): log_relaxed,
    }
    return {
        f"{type(d).__name__}.sample, K={k}": Race(
            functools.partial(d.sample, N // math.prod(d.event_shape)), peer
        )
        for d, peer in peers.items()
    }


def races():
    found = {}
    for k in (3, 50):
        loc, cov, a = np.arange(k), covariance(k), np.linspace(1, 5, k)
        p, colors = a / a.sum(), (40 * a).astype(int)
        found |= {
            f"dirichlet, K={k}": against_numpy("dirichlet", a),
            f"dirichlet, K={k}, sparse": against_numpy("dirichlet", a / 100),
            f"multivariate_normal, K={k}": against_numpy("multivariate_normal", loc, cov),
        }
        for n in (10, 100 * k, 10**9):
            race = against_numpy("multinomial", n, p, numbers=N // 4)
            found[f"multinomial, K={k}, n={n}"] = race
        for n in (10, 50 * k):
            race = against_numpy("multivariate_hypergeometric", colors, n, numbers=N // 4)
            found[f"multivariate_hypergeometric, K={k}, n={n}"] = race
        student = nd.MultivariateStudentT(4, loc, np.linalg.cholesky(cov))
        matrix, pole = (cov, cov, cov), a / np.linalg.norm(a)
        pairs = [
            (nd.Dirichlet(a), stats.dirichlet(a), ["logpdf"]),
            (nd.MultivariateNormal(loc, cov), stats.multivariate_normal(loc, cov), ["logpdf"]),
            (student, stats.multivariate_t(loc, cov, 4), ["rvs", "logpdf"]),
            (nd.Wishart(k + 2, cov), stats.wishart(k + 2, cov), ["rvs", "logpdf"]),
            (nd.InverseWishart(k + 2, cov), stats.invwishart(k + 2, cov), ["rvs", "logpdf"]),
            (nd.MatrixNormal(*matrix), stats.matrix_normal(*matrix), ["rvs", "logpdf"]),
            (nd.VonMisesFisher(pole, 20), stats.vonmises_fisher(pole, 20), ["rvs", "logpdf"]),
            (nd.Multinomial(100, p), stats.multinomial(100, p), ["logpmf"]),
            (nd.DirichletMultinomial(a, 100), stats.dirichlet_multinomial(a, 100), ["logpmf"]),
        ]
        for d, peer, methods in pairs:
            for method in methods:
                name = f"{type(d).__name__}.{'sample' if method == 'rvs' else 'log_prob'}, K={k}"
                found[name] = against_scipy(d, peer, method)
    return found | joint_cdfs() | copulas() | by_hand()


Multivariate = suite("Multivariate", races)
