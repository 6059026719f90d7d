"""Dask arrays as values and as parameters give lazy results that equal those in memory."""

import operator
import pickle

import dask
import dask.array as da
import numba
import numpy as np
import pytest

import numbadist as nd
from numbadist import transforms as T
from tests import cases, wrapper_cases
from tests.families.multivariate import cases as vector_cases
from tests.lazy.checks import assert_agrees, deferred, nothing_computed
from tests.processes import run

OF_VALUES = ("log_prob", "prob", "cdf", "sf", "log_cdf", "log_sf", "grad_log_prob")
OF_VALUES += ("grad_log_cdf", "grad_log_sf", "log_likelihood", "log_likelihood_and_grad")
OF_BATCH = ("entropy", "perplexity", "grad_entropy", "fisher_information")
STRUCTURE = ("batch_shape", "event_shape", "dtype", "device", "has_rsample")


def call(name):
    return lambda d, *arguments: getattr(d, name)(*arguments)


def check_everything(d, rtol=1e-12):
    x = d.sample(5, rng=0)
    weights = np.linspace(0, 2, 5).reshape(5, *[1] * len(d.batch_shape))
    with nothing_computed():
        lazy, lazy_x, lazy_weights = deferred(d), da.from_array(x, 3), da.from_array(weights, 2)
        assert isinstance(lazy, type(d))
        assert operator.attrgetter(*STRUCTURE)(lazy) == operator.attrgetter(*STRUCTURE)(d)
    for name in OF_VALUES:
        assert_agrees(call(name), (d, x), (d, lazy_x), rtol)
        assert_agrees(call(name), (d, x), (lazy, lazy_x), rtol)
    for name in "icdf", "isf":
        assert_agrees(call(name), (d, weights / 2), (lazy, lazy_weights / 2), rtol)
    assert_agrees(call("log_likelihood_and_grad"), (d, x, weights), (d, x, lazy_weights), rtol)
    if not lazy._lazy:
        return
    assert_agrees(call("log_prob"), (d, x), (lazy, x), rtol)
    for name in OF_BATCH:
        assert_agrees(call(name), (d,), (lazy,), rtol)
    derived = {"probs", "logits", "rate", "scale", "covariance_matrix", "scale_tril"} - set(
        d.params
    )
    derived = [name for name in sorted(derived) if isinstance(getattr(type(d), name, 0), property)]
    for name in "mean", "variance", "stddev", "mode", *derived:
        assert_agrees(operator.attrgetter(name), (d,), (lazy,), rtol)
    shape = (2, *d.batch_shape)
    assert_agrees(lambda law: law.expand(shape).log_prob(x[0]), (d,), (lazy,), rtol)


def _usually(name, *usual):
    return [] if name in usual else [pytest.mark.exhaustive]


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(c, id=c.name, marks=_usually(c.name, "Normal-scale"))
        for c in cases.CASES
        if c.representative or c.name in ("Binomial-logits", "Uniform-high", "Chi2-df")
    ],
)
def test_univariate(case):
    check_everything(case.batched((3,)))


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(c, id=c.name, marks=_usually(c.name, "MultivariateNormal-scale_tril"))
        for c in vector_cases.CASES
    ],
)
def test_multivariate(case):
    check_everything(case.make((3, 1), (2,)))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(make, id=name, marks=_usually(name, "independent", "censored"))
        for name, make in wrapper_cases.DIFFERENTIABLE.items()
    ],
)
def test_wrappers(make):
    check_everything(make(), rtol=1e-9)  # a quadrature adapts to the whole of its batch


def test_gradients_are_summed_to_each_parameter_s_own_shape():
    rng = np.random.default_rng(0)
    loc, scale, x = rng.normal(size=(7, 1)), rng.uniform(1, 2, 5), rng.normal(size=(4, 7, 5))
    for params in (loc, scale), (loc, 2.0), (0.5, scale[:1]), (np.array(0.5), scale):
        lazy = [da.from_array(p, 3) if isinstance(p, np.ndarray) else p for p in params]
        for given in params, lazy:
            both = (nd.Normal(*params), x), (nd.Normal(*given), da.from_array(x, (3, 2, 4)))
            assert_agrees(call("log_likelihood_and_grad"), *both)


def test_precision_follows_the_usual_rule():
    single, whole = np.linspace(1, 2, 5, dtype=np.float32), np.arange(1, 6)
    for loc, x in (
        (0.0, single),
        (whole, single),
        (single, 1.0),
        (single, whole),
        (single, whole / 2),
    ):
        lazy = [da.from_array(v, 2) if np.ndim(v) else v for v in (loc, x)]
        for name in "log_prob", "log_likelihood":
            assert_agrees(call(name), (nd.Normal(loc), x), (nd.Normal(lazy[0]), lazy[1]), 1e-6)


def test_a_sum_is_a_tree_whose_tasks_each_take_a_few_chunks():
    x = nd.Normal().sample(300 * 2**17, rng=0, chunks=2**17)
    graph = nd.Normal().log_likelihood_and_grad(x)[1]["loc"].__dask_graph__()
    assert max(map(len, graph.get_all_dependencies().values())) <= 16


def test_empty_arrays_and_empty_chunks():
    x = np.arange(4.0)
    gapped, one = da.from_array(x, ((2, 0, 2),)), da.from_array(x[:1], ((0, 1),))
    for name in "log_prob", "log_likelihood_and_grad":
        assert_agrees(call(name), (nd.Normal(x[:1]), x), (nd.Normal(one), gapped))
        assert_agrees(call(name), (nd.Normal(x[:0]), 1.0), (nd.Normal(gapped[:0]), 1.0))
    assert nd.Normal(gapped[:0]).sample(3).compute().shape == (3, 0)


def test_chunks_of_unknown_size():
    x = np.linspace(-1, 1, 9)
    lazy = da.from_array(x, 2)
    d = nd.Normal()
    assert (d.log_prob(lazy[lazy > 0]).compute() == d.log_prob(x[x > 0])).all()
    assert d.log_likelihood(lazy[lazy > 0]).compute() == pytest.approx(d.log_likelihood(x[x > 0]))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        nd.Normal(lazy[lazy > 0])
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        nd.Normal(x[:4]).log_prob(lazy[lazy > 0])


def test_a_lazy_parameter_is_checked_when_its_chunk_is_computed():
    scale = da.from_array(np.array([1.0, 1.0, 1.0, -2.0, 1.0]), 2)
    with nothing_computed():
        densities = nd.Normal(0.0, scale).log_prob(0.0)
    assert np.isfinite(densities[:2].compute()).all()
    message = r"Normal: scale must be positive .*got -2.0 at index 1 of the chunk that starts at 2"
    with pytest.raises(ValueError, match=message):
        densities.compute()
    with pytest.raises(ValueError, match="Normal: scale must be positive"):
        nd.Normal(0.0, scale).sample(3).compute()
    with pytest.raises(ValueError, match="total_count must be an integer"):
        nd.Binomial(abs(scale) / 2, 0.5).sample().compute()
    with pytest.raises(ValueError, match="gate must be in"):
        nd.ZeroInflated(nd.Normal(), scale).log_prob(0.0).compute()
    with pytest.raises(ValueError, match="AffineTransform: scale must be finite and not 0"):
        nd.TransformedDistribution(nd.Normal(), T.AffineTransform(0, scale + 2)).mean.compute()
    unchecked = nd.Normal(0.0, scale, validate_args=False).log_prob(0.0).compute()
    assert np.isnan(unchecked).tolist() == [False, False, False, True, False]


def test_all_else_is_checked_at_once():
    vector = da.ones(4, chunks=2)
    for error, text, attempt in [
        (ValueError, "scale must be positive", lambda: nd.Normal(vector, -1.0)),
        (ValueError, "does not broadcast", lambda: nd.Normal(vector, np.ones(3))),
        (ValueError, "does not broadcast", lambda: nd.Normal(np.ones(3)).log_prob(vector)),
        (ValueError, "needs a last axis", lambda: nd.Dirichlet(vector.sum())),
        (ValueError, "must end in", lambda: nd.Dirichlet([1, 2]).log_prob(vector)),
        (ValueError, "too few batch axes", lambda: nd.Independent(nd.Normal(vector), 2)),
        (ValueError, "on the CPU", lambda: nd.Normal(vector, device="cuda")),
        (TypeError, "must be real", lambda: nd.Normal().log_prob(vector * 1j)),
        (TypeError, "written to out", lambda: nd.Normal().log_prob(vector, out=np.empty(4))),
        (TypeError, "written to out", lambda: nd.Normal(vector).sample(out=np.empty(4))),
        (NotImplementedError, "no cdf", lambda: nd.Dirichlet(vector).cdf(vector)),
        (NotImplementedError, "compute them", lambda: nd.Normal(vector).rsample_vjp()),
        (NotImplementedError, "compute them", lambda: nd.Bernoulli(vector).enumerate_support()),
        (NotImplementedError, "compute them", lambda: nd.Censored(nd.Normal(), vector).support),
        (numba.TypingError, "compute them", lambda: numba.typeof(nd.Normal(vector.sum()))),
    ]:
        with nothing_computed(), pytest.raises(error, match=text):
            attempt()


def test_copies():
    loc, scale = np.arange(4.0), np.ones(4)
    with nothing_computed():
        d = nd.Normal(da.from_array(loc, 2), scale)
        scale[:] = 5.0  # too late to matter
        assert repr(d) == "Normal(loc=<Dask array of shape (4,)>, scale=[1.0, 1.0, 1.0, 1.0])"
        copies = d, pickle.loads(pickle.dumps(d)), nd.Normal().replace(loc=d.loc), d.to("cpu")
        assert d.astype(np.float32).mean.dtype == np.float32
        assert type(d.replace(loc=1.0)) is type(type(d)(1.0)) is nd.Normal
    for copy in copies:
        assert (copy.log_prob(0.0).compute() == nd.Normal(loc).log_prob(0.0)).all()


def test_a_subclass_and_its_overrides_apply_once():
    class Tempered(nd.Normal):
        def __init__(self, loc):
            super().__init__(loc)
            self.heat = 2

        def entropy(self):
            return super().entropy() * self.heat

        def fisher_information(self):
            return super().fisher_information() / self.heat

        def log_prob(self, x):
            return super().log_prob(x) / self.heat

        def log_likelihood(self, x):
            return super().log_likelihood(x) / 2

    x = np.arange(4.0)
    lazy = da.from_array(x, 3)
    for name in "log_prob", "log_likelihood":
        assert_agrees(call(name), (Tempered(x), x), (Tempered(lazy), lazy))
    for name in "entropy", "fisher_information":
        assert_agrees(call(name), (Tempered(x),), (Tempered(lazy),))


def test_divergences():
    p, q = nd.Normal(np.arange(5.0)[:, None]), nd.Normal(1.0, [1.0, 2.0, 3.0])
    for function in nd.kl_divergence, nd.grad_kl_divergence:
        assert_agrees(function, (p, q), (deferred(p), q))
        assert_agrees(function, (nd.Normal(), q), (nd.Normal(), deferred(q)))


def test_a_transform_of_the_user_s_keeps_its_batch_whole():
    class Shift(T.Transform):
        domain = codomain = nd.constraints.real
        bijective, sign, by = True, 1, np.arange(4.0)

        def _call(self, x):
            return x + self.by

        def _inverse(self, y):
            return y - self.by

        def log_abs_det_jacobian(self, x, y):
            return np.zeros_like(x)

    d, x = nd.TransformedDistribution(nd.Normal(np.ones(4)), Shift()), np.arange(12.0).reshape(3, 4)
    assert_agrees(call("log_prob"), (d, x), (deferred(d), da.from_array(x, 2)))


def test_generator_methods_and_transforms_compute_their_arguments():
    loc = np.arange(4.0)
    lazy = da.from_array(loc, 2)
    assert (nd.default_rng(0).normal(lazy) == nd.default_rng(0).normal(loc)).all()
    shifted = T.AffineTransform(lazy, 2.0)(lazy)
    assert not dask.is_dask_collection(shifted)
    assert (shifted == 3 * loc).all()


def test_dask_is_optional():
    printed = run("""
        import sys
        import numbadist as nd

        print("dask" in sys.modules)
        sys.modules["dask"] = None
        try:
            nd.Normal().sample(4, chunks=2)
        except ImportError as error:
            print(error)
    """)
    assert printed.startswith("False\n")
    assert "numbadist[dask]" in printed


def test_gradcheck_computes_lazy_values_and_refuses_lazy_parameters():
    x = da.linspace(0.5, 2.0, 4, chunks=2)
    assert nd.gradcheck(nd.Normal(1.0, 2.0), x)
    with pytest.raises(TypeError, match="Dask"):
        nd.gradcheck(nd.Normal(x, 2.0), 1.0)
