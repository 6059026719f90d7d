"""`nd.to_numpyro`."""

import copy
import doctest
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.bridges import FIXTURES, laws, library

numpyro, jax = library("numpyro"), library("jax")
dist, infer, jnp = numpyro.distributions, numpyro.infer, jax.numpy
constraints = dist.constraints
Gamma, Normal, Poisson = map(nd.to_numpyro, (nd.Gamma, nd.Normal, nd.Poisson))
key = jax.random.key


@pytest.fixture
def x64():
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", False)


def check_member(family, arguments, name, value):
    def value_and_gradients(inputs, integers, fixed, upstream):
        def total(inputs):
            params = {key: array for key, array in inputs.items() if key != "value"}
            at = [inputs["value"]] if "value" in inputs else fixed
            result = laws.member(nd.to_numpyro(family)(**params, **integers), name, *at)
            return (upstream * result).sum(), result

        gradients, result = jax.jit(jax.grad(total, has_aux=True))(inputs)
        return np.asarray(result), {key: np.conj(g) for key, g in gradients.items()}

    laws.check_slopes(family, arguments, name, value, value_and_gradients)


def check_draws(family, arguments):
    (real, integers), plain = laws.split(family, arguments), family(**arguments)

    def draw(real):
        law = nd.to_numpyro(family)(**real, **integers)
        z = law.sample(key(0), (3,))
        return z, (law.support(z), law.log_prob(z))

    z, (inside, density) = jax.jit(draw)(real)
    assert np.all(inside)
    assert_allclose(density, plain.log_prob(z), rtol=1e-10, strict=True)
    assert_array_equal(z, draw(real)[0])
    assert nd.to_numpyro(family)(**arguments).has_rsample == family.has_rsample
    if family.has_rsample:
        upstream, seed = np.cos(z), np.asarray(jax.random.bits(key(0), (4,), np.uint32))
        expected = plain.rsample_vjp(3, rng=seed, dtype=z.dtype)[1](upstream)

        def total(real):
            z = nd.to_numpyro(family)(**real, **integers).rsample(key(0), (3,))
            return (upstream.conj() * z).real.sum()

        for name, gradient in jax.jit(jax.grad(total))(real).items():
            assert_allclose(gradient.conj(), expected[name], rtol=1e-10, atol=1e-12)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("case", laws.CASES)
def test_values_and_gradients(case):
    family, arguments = laws.CASES[case]
    for name, value in laws.members(family(**arguments)).items():
        if case == "Gamma" or name in ("log_prob", "icdf"):  # the rest is shared with torch
            check_member(family, arguments, name, value)
    check_draws(family, arguments)


@pytest.mark.usefixtures("x64")
def test_the_gradient_of_a_summary():
    check_member(*laws.CASES["Gamma"], "variance", ())


@pytest.mark.matrix
@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("name", laws.FAMILIES)
def test_every_family(name):
    laws.sweep(name, check_member)
    check_draws(*laws.typical(name))


@pytest.mark.parametrize("wide", [False, True])
def test_jit_grad_and_vmap_agree_with_numpyro_s_own_law(wide):
    def results(family):
        def log_prob(concentration, x):
            return family(concentration, jnp.array([1.0, 2.0])).log_prob(x)

        concentrations, x = jnp.array([0.5, 2.0, 3.0]), jnp.array([0.3, 1.0, 2.0, 5.0])
        nested = jax.vmap(jax.vmap(jax.jacrev(log_prob, (0, 1)), (0, None)), (None, 0))
        return (
            log_prob(2.0, 1.0),
            jax.grad(lambda a: log_prob(a, 1.0).sum())(2.0),
            jax.jit(nested)(concentrations, x),
            jax.jacfwd(log_prob)(2.0, 1.0),
            jax.vmap(lambda a: family(a, 2.0).mean)(concentrations),
        )

    with jax.enable_x64(wide):
        found, expected = (jax.tree.leaves(results(family)) for family in (Gamma, dist.Gamma))
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.dtype == (np.float64 if wide else np.float32)
        assert_allclose(ours, theirs, rtol=1e-12 if wide else 1e-5, strict=True)


def test_a_large_call_in_a_context_of_64_bits():
    """JAX runs it on another thread, which the context does not reach."""
    x = np.linspace(1, 2, 10**6)
    with jax.enable_x64():
        found = jax.jit(lambda x: Normal(0.0, 1.0).log_prob(jnp.sin(x)))(x)
    assert_allclose(found, nd.Normal().log_prob(np.sin(x)), rtol=1e-14)


def test_the_callback_for_other_devices(monkeypatch):
    def function(a):
        return Gamma(a, 1.0).log_sf(Gamma(a, 2.0).sample(key(0), (3,))).sum()

    expected = jax.jit(jax.vmap(jax.grad(function)))(jnp.array([1.0, 2.0]))
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert_array_equal(jax.jit(jax.vmap(jax.grad(function)))(jnp.array([1.0, 2.0])), expected)


def test_vmap_of_a_vector_law():
    Dirichlet, x = nd.to_numpyro(nd.Dirichlet), np.array([[0.2, 0.8], [0.6, 0.4]])
    rows = jnp.array([[1.0, 2.0], [3.0, 4.0], [5.0, 0.5]])
    ours, theirs = (
        jax.vmap(jax.value_and_grad(lambda row, law=law: law(row).log_prob(x).sum()))(rows)
        for law in (Dirichlet, dist.Dirichlet)
    )
    for found, expected in zip(ours, theirs, strict=True):
        assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
    assert_allclose(jax.vmap(lambda row: Dirichlet(row).mean)(rows), dist.Dirichlet(rows).mean)


def test_draws_follow_the_key():
    def draw(key, rate=1.0):
        return Gamma(2.0, rate).sample(key, (3,))

    keys = jax.random.split(key(0), 4)
    each = np.stack([draw(k) for k in keys])
    assert np.unique(each).size == 12
    assert_array_equal(jax.vmap(draw)(keys), each)
    assert_array_equal(draw(jax.random.PRNGKey(5)), draw(key(5)))
    assert_allclose(jax.vmap(jax.jacrev(draw, 1), (0, None))(keys, 1.0), -each, rtol=1e-6)
    assert np.unique(Gamma(2.0, 1.0).expand((2, 3)).sample(key(0))).size == 6


def test_draws_of_integers():
    assert Poisson(3.0).sample(key(0)).dtype == np.int32
    assert jax.grad(lambda rate: rate * Poisson(rate).sample(key(0)))(30.0) > 0
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        Poisson(1e12).sample(key(0))
    with pytest.raises(OverflowError, match="value is too large for int32"):
        Poisson(1e10).log_prob(np.array([2**33]))


def test_lists_may_hold_tracers():
    found = jax.jit(lambda a: Normal([a, 0.0], 1.0).cdf([a, 0 * a]))(3.0)
    assert found.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "function", [lambda a: Gamma(a, 1.0).log_sf(2.0), lambda a: Gamma(a, 1.0).sample(key(0))]
)
def test_a_second_derivative_is_an_error(function):
    for second in jax.hessian(function), jax.jit(jax.grad(jax.grad(function))):
        with pytest.raises(NotImplementedError, match="first derivatives only"):
            second(2.5)


def test_what_is_lacking_is_an_error_as_it_is_traced():
    with pytest.raises(NotImplementedError, match=r"Gamma\.mode has no gradient"):
        jax.grad(lambda a: Gamma(a, 1.0).mode)(2.0)
    with pytest.raises(NotImplementedError, match="no gradient in its value"):
        jax.grad(Poisson(1.0).log_prob)(2.0)
    with pytest.raises(NotImplementedError, match="no cdf"):
        jax.jit(nd.to_numpyro(nd.Dirichlet)([1.0, 2.0]).cdf)(jnp.ones(2))
    assert jax.grad(lambda a: (a, Gamma(a, 1.0).mode), has_aux=True)(3.0) == (1, 2)


def test_validate_args():
    with pytest.raises(ValueError, match="Gamma: rate must be positive"):
        Gamma(1.0, jnp.array([1.0, -1.0]))
    with pytest.warns(UserWarning, match="Out-of-support"):
        assert Gamma(2.0, 1.0).log_prob(-1.0) == -np.inf
    assert np.isnan(Gamma(1.0, -1.0, validate_args=False).log_prob(1.0))
    assert np.isnan(jax.jit(lambda rate: Gamma(1.0, rate).log_prob(1.0))(-1.0))


def test_the_class():
    assert issubclass(Gamma, dist.Distribution)
    assert Gamma.arg_constraints["rate"] is constraints.positive
    assert Normal.support is constraints.real
    assert nd.to_numpyro(nd.VonMises).support is constraints.circular
    assert Poisson(1.0).is_discrete
    assert nd.to_numpyro(nd.Bernoulli)(logits=0.0).probs == 0.5


@pytest.mark.parametrize("concentration", [-0.3, 0.0, 0.3])
@pytest.mark.parametrize("family", [nd.GeneralizedExtremeValue, nd.GeneralizedPareto])
def test_a_traced_support_maps_as_a_known_one_does(family, concentration):
    def mapped(params):
        support = nd.to_numpyro(family)(*params).support
        onto = dist.biject_to(support)
        x = onto(jnp.float32(0.7))
        log_det = onto.log_abs_det_jacobian(0.7, x)
        return x + log_det, jnp.array([x, log_det, onto.inv(x), support(support.feasible_like(x))])

    params = 1.0, 2.0, concentration
    gradient, traced = jax.jit(jax.grad(mapped, has_aux=True))(params)
    assert_allclose(traced, mapped(params)[1], rtol=1e-5)
    assert np.isfinite(gradient).all()


def test_enumerate_support_with_traced_parameters():
    for family, count in (nd.Binomial, 3), (laws.Ramp, 3):
        values = jax.jit(lambda p, f=family, n=count: nd.to_numpyro(f)(n, p).enumerate_support())
        assert_array_equal(values(jnp.array([0.2, 0.4])), [[0, 0], [1, 1], [2, 2], [3, 3]])
        with pytest.raises(NotImplementedError, match="is traced"):
            jax.jit(lambda n, f=family: nd.to_numpyro(f)(n, 0.5).enumerate_support())(3)


def test_a_law_is_a_pytree_and_can_be_copied():
    law = nd.to_numpyro(nd.LKJCholesky)(3, jnp.array([1.0, 2.0])).expand((4, 2))
    x = law.sample(key(0))
    assert_allclose(jax.jit(lambda law: law.log_prob(x))(law), law.log_prob(x), rtol=1e-6)
    for twin in copy.deepcopy(law), pickle.loads(pickle.dumps(law)):
        assert type(twin) is type(law)
        assert_array_equal(twin.log_prob(x), law.log_prob(x))


def test_scan():
    from numpyro.contrib.control_flow import scan

    def model(family):
        def step(state, y):
            return numpyro.sample("y", family(state * jnp.array([1.0, 2.0]), 1.5), obs=y)[0], None

        scan(step, 0.5, jnp.arange(6.0).reshape(3, 2))

    ours, theirs = (infer.util.log_density(model, (f,), {}, {})[0] for f in (Normal, dist.Normal))
    assert_allclose(ours, theirs, rtol=1e-6)


COUNTS = np.array([3, 7, 4, 6, 5, 2, 8, 5])  # so the rate's posterior is Gamma(42, 9)


def counts_model():
    rate = numpyro.sample("rate", Gamma(2.0, 1.0))
    with numpyro.plate("rows", len(COUNTS)):
        numpyro.sample("counts", Poisson(rate), obs=COUNTS)


def posterior(model, draws=400, **options):
    sampler = infer.MCMC(
        infer.NUTS(model), num_warmup=150, num_samples=draws, progress_bar=False, **options
    )
    sampler.run(key(0))
    return sampler.get_samples()


@pytest.mark.matrix  # the example in the docs runs one chain
def test_nuts_with_a_prior_and_a_likelihood():
    rates = posterior(counts_model, 250, num_chains=2, chain_method="vectorized")["rate"]
    assert rates.mean() == pytest.approx(42 / 9, abs=0.15)
    assert rates.std() == pytest.approx(42**0.5 / 9, rel=0.15)


@pytest.mark.usefixtures("x64")
@pytest.mark.matrix
def test_nuts_with_a_user_s_prior_whose_support_moves():
    def model():
        start = numpyro.sample("start", dist.Normal(1.0, 0.2))
        numpyro.sample("x", nd.to_numpyro(laws.Lomax)(start))

    draws = posterior(model)
    assert draws["start"].mean() == pytest.approx(1.0, abs=0.05)
    assert np.median(draws["x"] - draws["start"] ** 3) == pytest.approx(2 ** (1 / 3) - 1, rel=0.25)


@pytest.mark.parametrize(
    "loss", [infer.Trace_ELBO, pytest.param(infer.TraceMeanField_ELBO, marks=pytest.mark.matrix)]
)
def test_svi_with_a_reparameterized_guide(loss):
    def guide():
        mean = numpyro.param("mean", 3.0, constraint=constraints.positive)
        concentration = numpyro.param("concentration", 15.0, constraint=constraints.positive)
        numpyro.sample("rate", Gamma(concentration, concentration / mean))

    optimizer = numpyro.optim.Adam(lambda step: 0.1 / (1 + step / 50))
    params = (
        infer.SVI(counts_model, guide, optimizer, loss())
        .run(key(0), 600, progress_bar=False)
        .params
    )
    assert params["mean"] == pytest.approx(42 / 9, rel=0.05)
    assert params["concentration"] == pytest.approx(42, rel=0.25)


def test_kl_divergence():
    def divergence(a, family):
        return dist.kl_divergence(family(a, 1.5), family(jnp.array([1.0, 4.0]), 2 * a)).sum()

    ours, theirs = (jax.value_and_grad(divergence)(2.0, f) for f in (Gamma, dist.Gamma))
    assert_allclose(ours, theirs, rtol=1e-5)


def test_the_docstring():
    (example,) = doctest.DocTestFinder().find(nd.to_numpyro)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0


def test_a_stored_law_version_1():
    law = pickle.loads((FIXTURES / "numpyro-v1.pickle").read_bytes())
    assert type(law) is Gamma
    assert_allclose(law.mean, [1.0, 1.5], 1e-6)
