"""At the limits of their parameters, draws stay in the support and nothing is NaN."""

import itertools

import numpy as np
import pytest

import numbadist as nd

SIZES = [1e-300, 1e-8, 1.0, 1e8, 1e300]
COUNTS = [0, 1, 50, 10**6, 2**53]
TRIPLES = np.array(list(itertools.combinations_with_replacement(SIZES, 3)))
COLUMN = np.array(SIZES)[:, None]
TOTALS = np.array(COUNTS)[:, None]
LOWER = np.array([[1.0, 0.0], [0.5, 2.0]])
SPREADS = np.array(SIZES)[:, None, None] * (LOWER @ LOWER.T)
URNS = np.array([[0, 1, 2**53 - 1], [2**52, 2**51, 2**51], [2**53 - 50, 25, 25]])

LAWS = {
    "Dirichlet": lambda: nd.Dirichlet(np.minimum(TRIPLES, 1e20)),
    "MultivariateNormal": lambda: nd.MultivariateNormal([0, 0], SPREADS),
    "precision": lambda: nd.MultivariateNormal([0, 0], precision_matrix=SPREADS),
    "LowRank": lambda: nd.LowRankMultivariateNormal([0, 0], LOWER[:, :1], COLUMN * [1, 1]),
    "StudentT": lambda: nd.MultivariateStudentT(
        np.maximum(COLUMN, 0.2), [0, 0], np.tril(SPREADS**0.5)
    ),
    "Wishart": lambda: nd.Wishart([[4.0], [1e7]], SPREADS),
    "LKJCholesky": lambda: nd.LKJCholesky(4, SIZES),
    "InverseWishart": lambda: nd.InverseWishart([[6.0], [1e7]], SPREADS),
    "LKJ": lambda: nd.LKJ(4, SIZES),
    "MatrixNormal": lambda: nd.MatrixNormal(np.zeros((2, 2)), SPREADS, SPREADS[::-1]),
    "VonMisesFisher": lambda: nd.VonMisesFisher([0, 0, 1], [0.0, *SIZES]),
    "Relaxed": lambda: nd.RelaxedOneHotCategorical(np.minimum(COLUMN, 1e8), TRIPLES),
    "Multinomial": lambda: nd.Multinomial(TOTALS, TRIPLES),
    "DirichletMultinomial": lambda: nd.DirichletMultinomial(TRIPLES, TOTALS),
    "Hypergeometric": lambda: nd.MultivariateHypergeometric(URNS, TOTALS),
}


@pytest.mark.parametrize("name", LAWS)
def test_limits(name):
    d = LAWS[name]()
    x = d.sample(20, rng=0)
    assert np.isfinite(d.log_prob(x)).all()
    for key, gradient in d.grad_log_prob(x).items():
        assert not np.isnan(gradient).any(), key
    if name not in ("Relaxed", "StudentT"):
        assert np.isfinite(d.mean).all()
        assert (d.stddev >= 0).all()
    if name not in ("Relaxed", "DirichletMultinomial"):
        assert np.isfinite(d.entropy()).all()
    if x.dtype.kind == "i":
        assert np.isfinite(d.log_prob(d.mode)).all()
