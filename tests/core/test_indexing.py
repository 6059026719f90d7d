"""`d[index]` is the law of the elements that the index picks from an array of the batch's shape."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist import transforms as T

BATCH = (3, 3, 2)  # two equal lengths, so that crossed axes would still have the right shape
INDICES = [
    1,
    (),
    (-1, 0, 1),
    np.s_[::-1, 1:],
    np.s_[..., 0],
    np.s_[None, :, None, 2],
    [2, 0, 0, 1],
    np.s_[0, :, [1, 0, 1]],
    np.s_[:, [0, 1, 2], ..., [1, 0, 1]],
    np.array([[0], [2]], np.uint8),
    np.arange(9).reshape(3, 3) % 2 == 0,
    np.s_[..., [False, True]],
    True,
    np.s_[:0],
    [],
]


def positive(*shape):
    return np.random.default_rng(shape).uniform(1.0, 2.0, shape)


def normal(*ending):
    return nd.Normal(positive(3, 1, 2, *ending), positive(3, 1, *ending))


def affine(*shape):
    return T.AffineTransform(positive(*shape), 2.0)


class Twice(T.Transform):
    domain = codomain = nd.constraints.real
    bijective, sign, factor = True, 1, 2.0

    def _call(self, x):
        return self.factor * x

    def _inverse(self, y):
        return y / self.factor

    def log_abs_det_jacobian(self, x, y):
        return np.log(self.factor) + 0 * x


class OverArrays(nd.Distribution):
    def log_prob(self, x):
        return -np.abs(x) - np.log(2)


def vectors(*transforms):
    return nd.TransformedDistribution(nd.Independent(normal(2), 1), list(transforms))


LAWS = {
    "family": normal,
    "expanded": lambda: nd.Normal(positive(2), 2.0).expand(BATCH),
    "rows": lambda: nd.Categorical(positive(*BATCH, 3)),
    "matrices": lambda: nd.MultivariateNormal(
        positive(3, 3, 1, 2), scale_tril=np.tril(positive(2, 2, 2))
    ),
    "mixture": lambda: nd.MixtureSameFamily(nd.Categorical(positive(3, 1, 3)), normal(3)),
    "truncated": lambda: nd.Truncated(nd.Normal(positive(2)), -positive(3, 3, 1), 9.0),
    "arithmetic": lambda: positive(3, 3, 1) * nd.Normal(positive(2)) + 1,
    "reshaped": lambda: vectors(
        T.ComposeTransform([affine(2, 2), T.ReshapeTransform(2, (1, 2)), affine(2, 1, 1).inv])
    ),
    "concatenated": lambda: vectors(T.CatTransform([affine(3, 2, 1), affine(2, 1)], -1)),
    "stacked": lambda: vectors(T.StackTransform([affine(3, 2), affine(2)], -1)),
    "own transform": lambda: nd.TransformedDistribution(normal(), Twice()),
}


@pytest.mark.parametrize("name", LAWS)
def test_each_element_keeps_its_law(name):
    d = LAWS[name]()
    x = np.ones(d.event_shape)
    whole = d.log_prob(x)
    assert whole.shape == BATCH
    assert np.isfinite(whole).all()
    for index in INDICES:
        part = d[index]
        assert (type(part), part.event_shape) == (type(d), d.event_shape)
        assert part.batch_shape == whole[index].shape
        assert_allclose(part.log_prob(x), whole[index], rtol=1e-13)


def test_a_users_family_and_a_dimension():
    class Ramp(nd.Family):
        rate = nd.Parameter(nd.constraints.positive)
        support = nd.constraints.nonnegative

        def _log_prob(self, x):
            return np.log(self.rate) - self.rate * x

    assert Ramp([1.0, 2.0, 3.0])[::2].rate.tolist() == [1.0, 3.0]
    d = nd.LKJCholesky(3, [1.0, 2.0])[1]
    assert (d.batch_shape, d.event_shape, d.concentration) == ((), (3, 3), 2.0)


@pytest.mark.parametrize("index", [3, (0, 0, 0, 0), 1.0, "loc", [True], (..., ...), [0, 5]])
def test_a_bad_index_is_refused_as_by_numpy(index):
    with pytest.raises(IndexError):
        normal()[index]


def test_a_law_with_no_batch():
    assert nd.Normal(1.0, 2.0)[None, None].batch_shape == (1, 1)
    assert nd.Normal(1.0, 2.0)[()].scale == 2.0
    with pytest.raises(IndexError):
        nd.Normal()[0]


def test_options_are_kept():
    rng = nd.default_rng(0)
    d = nd.Normal(np.float32([1, 2]), rng=rng)[1]
    assert d.dtype == np.float32
    d.sample()
    assert rng.state["calls"] == 1
    assert nd.Normal([1, 2])[0].log_prob(np.float32(1)).dtype == np.float32
    assert nd.Normal([1.0, 2.0])[0].log_prob(np.float32(1)).dtype == np.float64
    assert nd.Poisson([1.0, 2.0], dtype=np.int16)[0].dtype == np.int16
    assert np.isnan(nd.Normal(0.0, [1.0, -1.0], validate_args=False)[1].log_prob(0.0))


def test_what_is_shared_is_not_copied_for_each_element():
    d = nd.MultivariateNormal(np.zeros((50, 2)), np.eye(2)[None])[np.arange(40)]
    assert d.params["covariance_matrix"].shape == (2, 2)
    assert normal()[1:].scale.shape == (1, 3, 1)


def test_a_law_is_still_no_sequence():
    d = nd.Normal([0.0, 1.0])
    assert d
    assert np.ndim(d) == 0
    assert np.asarray(d).item() is d
    assert not np.iterable(d)
    assert (np.ones(2) * d).batch_shape == (2,)
    with pytest.raises(TypeError, match="not iterable"):
        list(d)


def test_what_may_hide_a_batch_is_refused():
    class Noted(nd.Normal):
        pass

    noted, varying = Noted([0.0, 1.0]), Twice()
    noted.label = "a"
    assert noted[0].label == "a"
    noted.offsets = varying.factor = np.array([1.0, 2.0])
    along_batch = T.StackTransform([T.ExpTransform(), affine()], -1)
    for d, message in [
        (OverArrays((2,)), "over arrays"),
        (nd.Independent(OverArrays((2, 3)), 1), "over arrays"),
        (noted, "offsets"),
        (nd.TransformedDistribution(nd.Normal([0.0, 1.0]), varying), "Twice"),
        (nd.TransformedDistribution(nd.Normal([0.0, 1.0]), along_batch), "dim"),
    ]:
        with pytest.raises(NotImplementedError, match=message):
            d[::-1]


def test_dask_parameters_stay_lazy():
    da = pytest.importorskip("dask.array")
    loc, scale = positive(3, 1, 2), positive(3, 1)
    d = nd.Normal(da.from_array(loc, 2), scale)
    for index in INDICES[:7] + INDICES[11:12]:
        found = d[index].log_prob(1.0)
        assert isinstance(found, da.Array)
        assert_array_equal(found.compute(), nd.Normal(loc, scale).log_prob(1.0)[index])
    with pytest.raises(NotImplementedError, match="Dask"):
        d[0, :, [1, 0, 1]]
