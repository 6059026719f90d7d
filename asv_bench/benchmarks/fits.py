"""Maximum-likelihood fits, beside SciPy's. A race counts only at a likelihood that is no worse."""

import functools

import numpy as np
from scipy import stats

import numbadist as nd

from .common import Race, suite

ROWS = 100_000


def _race(ours, peer, law, x, above=None):
    """`ours` returns a FitResult, and `peer` the parameters of SciPy's `law`."""
    above = np.zeros(len(x), bool) if above is None else above
    theirs = law(*peer())
    to_beat = theirs.logpdf(x[~above]).sum() + theirs.logsf(x[above]).sum()
    require_no_worse(ours(), to_beat)
    return Race(ours, peer, 20, ROWS)


def require_no_worse(fit, to_beat, slices=()):
    found, converged = (
        np.asarray(figure)[slices] for figure in (fit.log_likelihood, fit.converged)
    )
    if not (converged.all() and (found >= to_beat - 1e-12 * abs(to_beat)).all()):
        raise AssertionError(f"the peer reached a log-likelihood of {to_beat}, above {fit}")


def _censored_gamma(lifetimes, limits):
    x, above = np.minimum(lifetimes, limits), lifetimes > limits
    data = stats.CensoredData.right_censored(x, above)
    return _race(
        lambda: nd.Gamma.fit(x, censoring=above),
        lambda: stats.gamma.fit(data, floc=0),
        stats.gamma,
        x,
        above,
    )


@functools.cache
def races():
    rng = np.random.default_rng(0)
    wear, returns = 3.0 * rng.weibull(1.7, ROWS), 1.0 + 2.0 * rng.standard_t(5.0, ROWS)
    lifetimes = rng.gamma(2.5, 2.0, ROWS)
    return {
        "Weibull fit": _race(
            lambda: nd.Weibull.fit(wear),
            lambda: stats.weibull_min.fit(wear, floc=0),
            stats.weibull_min,
            wear,
        ),
        "StudentT fit": _race(
            lambda: nd.StudentT.fit(returns), lambda: stats.t.fit(returns), stats.t, returns
        ),
        # Each of these censors about 30% of the rows.
        "Gamma fit, censored at one time": _censored_gamma(lifetimes, 6.0),
        "Gamma fit, censored at random times": _censored_gamma(lifetimes, rng.uniform(0, 16, ROWS)),
    }


Fits = suite("Fits", races)
