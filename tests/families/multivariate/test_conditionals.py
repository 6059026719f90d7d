"""Marginal and conditional laws of normal and t vectors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.families.multivariate.cases import over_cases

elliptical = over_cases(lambda case: hasattr(case.family, "conditional"))


@elliptical
@pytest.mark.parametrize("batches", [((),), ((4, 1), (2,), ())])
@pytest.mark.parametrize(("indices", "rest"), [([2, 0], [1]), ([1], [0, 2]), (-1, [0, 1])])
def test_the_density_is_the_marginal_times_the_conditional(case, batches, indices, rest):
    d = case.make(*batches)
    x = d.sample(3, rng=0)
    part, given = d.marginal(indices), d.conditional(indices, x[..., indices])
    assert (part.batch_shape, given.batch_shape) == (d.batch_shape, x.shape[:-1])
    assert_allclose(part.mean, d.mean[..., indices], rtol=1e-14)
    assert_allclose(part.variance, d.variance[..., indices], rtol=1e-13)
    product = part.log_prob(x[..., indices]) + given.log_prob(x[..., rest])
    assert_allclose(product, d.log_prob(x), rtol=1e-12)
    one = d.conditional(indices, x[0][..., indices])
    assert_allclose(one.mean, given.mean[0], rtol=1e-13)


@elliptical
def test_the_results_keep_the_precision_and_the_generator(case):
    d = case.make(dtype=np.float32, rng=3)
    assert type(d.marginal([0, 1])) is case.family
    assert d.marginal(0).dtype == d.conditional(0, 1.0).dtype == np.float32
    assert d.conditional([0], np.ones(1)).dtype == np.float64
    twin = case.make(dtype=np.float32, rng=3)
    assert_array_equal(d.marginal([1]).sample(4), twin.marginal([1]).sample(4))


def test_a_nearly_singular_law_keeps_its_conditional_spread():
    d = nd.MultivariateNormal([0, 0], scale_tril=[[1.0, 0.0], [1.0, 1e-12]])
    assert_allclose(d.conditional(1, 2.0).stddev, [1e-12], rtol=1e-3)
    assert_allclose(d.conditional(0, 2.0).stddev, [1e-12], rtol=1e-14)


def test_bad_indices_and_values():
    d = nd.MultivariateNormal(np.zeros(3), np.eye(3))
    for indices, error in [
        ([3], IndexError),
        ([0, -3], ValueError),
        ([], ValueError),
        ([0.0], TypeError),
        ([True, False, True], TypeError),
        (slice(2), TypeError),
    ]:
        with pytest.raises(error, match="marginal: indices must"):
            d.marginal(indices)
    with pytest.raises(ValueError, match="leave at least one"):
        d.conditional([0, 1, 2], np.zeros(3))
    with pytest.raises(ValueError, match=r"values must end in \(2,\)"):
        d.conditional([0, 1], np.zeros(3))
    with pytest.raises(ValueError, match="values must be finite"):
        d.conditional([0], [np.inf])
