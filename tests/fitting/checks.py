"""What a fit must satisfy, judged with the public densities and tails alone."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose


def log_likelihood(d, x, censoring=None):
    if censoring is None:
        return d.log_prob(x).sum()
    terms = {0: d.log_prob, -1: d.log_cdf, 1: d.log_sf}
    return sum(term(x)[censoring == code].sum() for code, term in terms.items())


def censor(d, size, sides=(-1, 1)):
    """Draws of which some are seen only to lie on one side of an independent draw."""
    x, limits = d.sample(size, rng=1), d.sample(size, rng=2)
    side, watched = np.where(x > limits, 1, -1), np.arange(size) % 3 - 1
    codes = np.where((side == watched) & np.isin(side, sides), side, 0)
    return np.where(codes == 0, x, limits), codes


def assert_is_a_maximum(fit, x, censoring=None):
    """No small change in one estimate does better."""
    d = fit.distribution
    best = log_likelihood(d, x, censoring)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(best, rel=1e-11)
    for name, sign in itertools.product(fit.stderr, (-1, 1)):
        value = fit.params[name]
        step = 1 if value.dtype.kind in "iu" else np.nan_to_num(1e-3 * fit.stderr[name], nan=1e-6)
        try:
            other = d.replace(**{name: value + sign * step})
        except ValueError:
            continue
        assert log_likelihood(other, x, censoring) <= best + 1e-9, name


def differenced_covariance(fit, x, censoring=None):
    """From second differences of the likelihood, which share nothing with the gradients."""
    names = [name for name, error in fit.stderr.items() if np.isfinite(error)]
    centre = np.array([fit.params[name] for name in names])
    known = np.isfinite(list(fit.stderr.values()))
    basis = 0.01 * np.linalg.cholesky(fit.covariance[np.ix_(known, known)])

    def at(offset):
        params = dict(zip(names, centre + offset, strict=True))
        return log_likelihood(fit.distribution.replace(**params), x, censoring)

    def second_differences(steps):
        return np.array(
            [[at(u - v) + at(v - u) - at(u + v) - at(-u - v) for v in steps] for u in steps]
        )

    information = (
        16 * second_differences(basis.T / 2) - second_differences(basis.T)
    ) / 12  # Richardson
    return basis @ np.linalg.inv(information) @ basis.T, fit.covariance[np.ix_(known, known)]


def assert_maximises(fit, written):
    """`written` is the log-likelihood as a function of the estimates, in the order of `stderr`."""
    assert fit.converged
    shapes = [np.shape(error) for error in fit.stderr.values()]
    centre = np.concatenate([np.ravel(fit.params[key]) for key in fit.stderr])

    def at(offset):
        parts = np.split(centre + offset, np.cumsum([int(np.prod(s)) for s in shapes])[:-1])
        return written(*(part.reshape(s)[()] for part, s in zip(parts, shapes, strict=True)))

    assert fit.log_likelihood == pytest.approx(at(0.0), rel=1e-10)
    # In steps of a hundredth of a standard error, the slope is 0 and the curvature the identity.
    steps = 0.01 * np.linalg.cholesky(fit.covariance).T
    assert_allclose([(at(u / 10) - at(-u / 10)) * 500 for u in steps], 0, atol=1e-5)
    second = [[at(u - v) + at(v - u) - at(u + v) - at(-u - v) for v in steps] for u in steps]
    assert_allclose(np.array(second) / 4e-4, np.eye(len(steps)), atol=2e-3)
