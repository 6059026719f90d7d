"""What a plain call says to a tensor that requires grad or to a tracer, and what it loads."""

import sys

import numpy as np
import pytest

import numbadist as nd
from numbadist._core.deferral import extension
from tests.bridges import laws, library
from tests.processes import python

X, NORMAL = np.array([0.5, 1.0, 2.0, 3.0]), nd.Normal(0.0, 1.0)
CALLS = {
    "a parameter": lambda t: nd.Normal(t, 1.0),
    "an unchecked number": lambda t: nd.Normal(t[0], 1.0, validate_args=False),
    "a list": lambda t: nd.Normal([[t[0], 1.0]], 1.0),
    "a count": lambda t: nd.Binomial(t, 0.5),
    "a user's family": laws.Lomax,
    "a vector": nd.Dirichlet,
    "a value": NORMAL.log_prob,
    "a level": NORMAL.interval,
    "weights": lambda t: NORMAL.log_likelihood(X, t),
    "a support": NORMAL.support.check,
    "a set of vectors": nd.constraints.simplex.check,
    "a bound": lambda t: nd.Truncated(NORMAL, t, 9.0),
    "a wrapper's value": lambda t: nd.Mixture([NORMAL, NORMAL]).cdf(t),
    "arithmetic": lambda t: t * NORMAL,
    "a transform": nd.ExpTransform(),
    "data": nd.Normal.fit,
    "a held parameter": lambda t: nd.fit(NORMAL, X, fixed={"loc": t[0]}),
    "covariates": lambda t: nd.Normal.fit(X, loc=nd.Linear(t[:, None])),
    "a list of points": lambda t: nd.Empirical([t[0], t[1]]),
    "an integrand": lambda t: NORMAL.expect(lambda x: t[0] * float(x.size)),
    "a generator": lambda t: nd.Generator(0).normal(t),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_tensor_that_requires_grad(call):
    with pytest.raises(TypeError, match=r"requires grad.*nd\.to_torch"):
        CALLS[call](library("torch").tensor(X, requires_grad=True))


@pytest.mark.parametrize("call", CALLS)
def test_a_tracer(call):
    jax = library("jax")
    for transform in jax.jit, jax.grad:
        with pytest.raises(TypeError, match=r"traced by JAX.*nd\.to_numpyro"):
            transform(lambda t: CALLS[call](t))(X)


def test_values_that_carry_no_gradient_are_taken():
    torch, jax = library("torch"), library("jax")
    tensor = torch.tensor(X, requires_grad=True)
    with torch.no_grad():
        assert (NORMAL.cdf(tensor) == NORMAL.cdf(X)).all()
    assert (NORMAL.cdf(tensor.detach()) == NORMAL.cdf(X)).all()
    assert (NORMAL.cdf(jax.numpy.array(X)) == NORMAL.cdf(np.float32(X))).all()


@pytest.mark.parametrize("name", ["torch", "numpyro"])
def test_a_library_that_is_not_installed(name, monkeypatch):
    extension.cache_clear()
    monkeypatch.delitem(sys.modules, f"numbadist._bridges.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "jax" if name == "numpyro" else name, None)
    with pytest.raises(ImportError, match=rf"pip install 'numbadist\[{name}\]'"):
        getattr(nd, f"to_{name}")(nd.Normal)


def test_importing_numbadist_loads_none_of_them():
    script = (
        "import sys, numbadist as nd; nd.Normal([0.0], 1).cdf([1]); "
        "print(sorted({'torch', 'jax', 'numpyro', 'scipy.stats'} & set(sys.modules)))"
    )
    assert python("-c", script).strip() == "[]"
