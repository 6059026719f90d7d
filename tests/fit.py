"""Goodness of fit, sized so that a wrong sampler fails and a right one almost never does."""

import numpy as np
from scipy import stats

SIGNIFICANCE = 1e-6
_TAIL = np.array([3e-5, 2e-4, 1e-3, 5e-3])
LEVELS = np.concatenate([_TAIL, np.linspace(0.02, 0.98, 49), 1 - _TAIL[::-1]])


def assert_fits(draws, law):
    """χ² over bins that narrow towards both tails, and the count beyond each edge on its own."""
    edges = np.unique(law.ppf(LEVELS).astype(draws.dtype))
    below, above = law.cdf(edges.astype(float)), law.sf(edges.astype(float))
    expected = np.diff(below, prepend=0, append=1) * draws.size
    counts = np.bincount(np.searchsorted(edges, draws.ravel()), minlength=expected.size)
    assert not counts[expected < 1e-9].any(), "drew a value of probability 0"
    filled = expected >= 3
    statistic = np.sum((counts[filled] - expected[filled]) ** 2 / expected[filled])
    assert stats.chi2.sf(statistic, filled.sum()) > SIGNIFICANCE, (counts, expected.round())
    beyond = stats.binom(draws.size, np.clip(above, 0, 1))
    seen = draws.size - counts.cumsum()[:-1]
    assert np.minimum(beyond.cdf(seen), beyond.sf(seen - 1)).min() > SIGNIFICANCE / 100
