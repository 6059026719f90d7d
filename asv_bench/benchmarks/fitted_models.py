"""Batches, regressions and mixtures, each beside its usual library, at no worse a likelihood."""

import functools
import importlib.util

import numpy as np
from scipy import stats

import numbadist as nd

from .common import ALL_THREADS, Race, suite
from .fits import ROWS, require_no_worse


def _maxima(series):
    return nd.GeneralizedExtremeValue(30.0, 8.0, 0.1).sample((60, series), rng=0)


def _many_series():
    x, few = _maxima(5000), 25

    def ours():
        return nd.GeneralizedExtremeValue.fit(x, axis=0)

    def peer():
        return [stats.genextreme.fit(series) for series in x.T[:few]]

    theirs = stats.genextreme.logpdf(x[:, :few], *np.transpose(peer())).sum(0)
    require_no_worse(ours(), theirs, slice(few))
    return Race(ours, peer, 200, 5000, few, ALL_THREADS, patience=20)


def _lifetimes(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    life = np.exp(1 + X @ np.linspace(-0.4, 0.4, 5)) * rng.weibull(1.5, rows)
    follow_up = rng.uniform(0, 10, rows)
    return X, np.minimum(life, follow_up), life > follow_up


def _survival():
    import lifelines
    import pandas as pd

    X, times, censored = _lifetimes(ROWS)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(time=times, failed=~censored)

    def ours():
        return nd.Weibull.fit(times, censoring=censored, scale=nd.Linear(X))

    def peer():
        return lifelines.WeibullAFTFitter().fit(frame, "time", "failed")

    require_no_worse(ours(), peer().log_likelihood_)
    return Race(ours, peer, 20, ROWS, threads=ALL_THREADS, patience=20)


def _counts(rows=20_000):
    import statsmodels.api as sm

    X = np.random.default_rng(0).normal(size=(rows, 4))
    mean, gate = np.exp(1 + X @ [0.3, -0.2, 0.1, 0]), 1 / (1 + np.exp(1 - X[:, :2] @ [0.5, -0.5]))
    y = nd.ZeroInflated(nd.NegativeBinomial2(mean, 2.0), gate).sample(rng=0)

    def ours():
        start = nd.ZeroInflated(nd.NegativeBinomial2(1.0, 1.0), 0.5)
        return nd.fit(start, y, fixed={"d.loc": nd.Linear(X), "gate": nd.Linear(X[:, :2])})

    def peer():
        model = sm.ZeroInflatedNegativeBinomialP(y, sm.add_constant(X), sm.add_constant(X[:, :2]))
        return model.fit(maxiter=500, disp=False)

    require_no_worse(ours(), peer().llf)
    return Race(ours, peer, 20, rows, threads=ALL_THREADS, patience=20)


def _three_normals(weights, locs, scales):
    return nd.MixtureSameFamily(nd.Categorical(weights), nd.Normal(locs, scales))


def _mixture(rows=1_000_000):
    from sklearn.mixture import GaussianMixture

    x = _three_normals([0.2, 0.5, 0.3], [-3.0, 0.0, 4.0], [1.0, 0.5, 2.0]).sample(rows, rng=0)

    def ours():
        return nd.fit(_three_normals(np.ones(3), [-1.0, 0.0, 1.0], np.ones(3)), x)

    def peer():
        return GaussianMixture(3, random_state=0).fit(x[:, None])

    require_no_worse(ours(), rows * peer().score(x[:, None]))
    return Race(ours, peer, 10, rows, threads=ALL_THREADS, patience=20)


@functools.cache
def races():
    """Both sides may use every core. A peer that is not installed is left out."""
    makers = {
        "5,000 GEV series of 60, against a SciPy loop": ("scipy", _many_series),
        "censored Weibull regression, against lifelines": ("lifelines", _survival),
        "zero-inflated negative binomial regression, against statsmodels": ("statsmodels", _counts),
        "mixture of three normals, against scikit-learn": ("sklearn", _mixture),
    }
    return {name: make() for name, (peer, make) in makers.items() if importlib.util.find_spec(peer)}


class Growth:
    """The time of each should be in proportion to the size."""

    params = (["series", "regression", "Triangular"], [1, 10, 100])
    param_names = ("work", "size")

    def setup(self, work, size):
        if work == "series":
            x = _maxima(1000 * size)
            self.call = lambda: nd.GeneralizedExtremeValue.fit(x, axis=0)
        elif work == "regression":
            X, t, censored = _lifetimes(10_000 * size)
            self.call = lambda: nd.Weibull.fit(t, censoring=censored, scale=nd.Linear(X))
        else:
            x = nd.Triangular(0.0, 0.3, 1.0).sample(10_000 * size, rng=0)
            self.call = lambda: nd.Triangular.fit(x)
        self.call()

    def time_fit(self, work, size):
        self.call()


Models = suite("Models", races)
