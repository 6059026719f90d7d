"""`nd.to_torch`."""

import copy
import doctest
import inspect
import io
import pickle
import tracemalloc

import cloudpickle
import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._wrappers.quadrature import NoConvergence
from tests.bridges import FIXTURES, laws, library

torch = library("torch")
td, constraints = torch.distributions, torch.distributions.constraints
Gamma, Normal, Poisson = map(nd.to_torch, (nd.Gamma, nd.Normal, nd.Poisson))


def leaf(value, dtype=None):
    return torch.tensor(np.array(value), dtype=dtype, requires_grad=True)


def check_member(family, arguments, name, value, **options):
    def value_and_gradients(inputs, integers, fixed, upstream):
        leaves = {key: leaf(array) for key, array in inputs.items()}
        params = {key: tensor for key, tensor in leaves.items() if key != "value"}
        at = [leaves["value"]] if "value" in leaves else map(torch.tensor, fixed)
        result = laws.member(nd.to_torch(family)(**params, **integers), name, *at)
        if leaves:
            result.backward(torch.tensor(upstream))
        return result.detach().numpy(), {key: t.grad.numpy() for key, t in leaves.items()}

    laws.check_slopes(family, arguments, name, value, value_and_gradients, **options)


def check_draws(family, arguments):
    real, integers = laws.split(family, arguments)
    rng, plain = np.random.default_rng(0), family(**arguments)
    steps = [laws.direction(real[key], family.arg_constraints[key], rng) for key in real]

    def law_at(*sizes):
        moved = {
            key: torch.tensor(real[key]) + size * torch.tensor(step)
            for key, size, step in zip(real, sizes, steps, strict=True)
        }
        return nd.to_torch(family)(**moved, **integers)

    def draw(*sizes, method="rsample"):
        torch.manual_seed(3)
        return getattr(law_at(*sizes), method)((3,))

    sizes = [leaf(0.0) for _ in real]
    z, law = draw(*sizes, method="sample"), law_at(*sizes)
    assert z.shape == (3, *plain.batch_shape, *plain.event_shape)
    assert not z.requires_grad
    assert law.support.check(z).all()
    assert law.log_prob(z).isfinite().all()
    assert law.has_rsample == family.has_rsample
    if not family.has_rsample:
        with pytest.raises(NotImplementedError, match="pathwise"):
            law.rsample()
        return
    assert torch.equal(draw(*sizes), z)
    upstream = torch.randn_like(z)
    seed = torch.manual_seed(3) and torch.randint(2**63 - 1, (2,)).tolist()
    expected = plain.rsample_vjp(3, rng=seed, dtype=z.numpy().dtype)[1](upstream.numpy())
    slopes = torch.autograd.grad(draw(*sizes), sizes, upstream)
    for key, slope, step in zip(real, slopes, steps, strict=True):
        assert_allclose(slope, (expected[key].conj() * step).real.sum(), rtol=1e-8, atol=1e-9)


@pytest.fixture
def double():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("case", laws.CASES)
def test_values_and_gradients(case):
    family, arguments = laws.CASES[case]
    for name, value in laws.members(family(**arguments)).items():
        if name != "entropy" or case != "Lomax":  # its integral takes long to compile
            check_member(family, arguments, name, value)
    check_draws(family, arguments)


@pytest.mark.parametrize("case", ["Gamma", "Uniform", "Binomial"])
@pytest.mark.parametrize("name", ["mean", "variance", "stddev", "median"])
def test_the_gradients_of_summaries(case, name):
    check_member(*laws.CASES[case], name, ())


def test_the_gradient_of_a_user_s_mean():
    check_member(*laws.CASES["Lomax"], "mean", ())


@pytest.mark.matrix
def test_a_moment_that_is_not_finite_has_a_gradient_of_nan():
    df = leaf([0.5, 1.5, 6.0])
    nd.to_torch(nd.StudentT)(df).variance.sum().backward()
    assert_allclose(df.grad, [np.nan, np.nan, -2 / 4**2])
    with pytest.raises(NoConvergence):
        nd.to_torch(nd.Zipf)(leaf(3.5)).mean.backward()


@pytest.mark.matrix
def test_the_gradient_of_a_user_s_moment_that_is_integrated():
    check_member(*laws.CASES["Lomax"], "variance", ())
    check_member(laws.Ramp, {"top": 4, "tilt": 0.5}, "mean", ())
    with pytest.raises(NotImplementedError, match="define _mean"):
        nd.to_torch(laws.Step)(leaf(0.3)).mean.backward()


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["Chi", "CrystalBall"])
def test_the_gradient_of_an_entropy_that_is_integrated(name):
    check_member(*laws.typical(name), "entropy", ())


@pytest.mark.matrix
@pytest.mark.usefixtures("double")
@pytest.mark.parametrize("name", laws.FAMILIES)
def test_every_family(name):
    laws.sweep(name, check_member)
    check_draws(*laws.typical(name))


def test_gradcheck():
    def members(concentration, rate, x, level):
        law = Gamma(concentration, rate)
        at_x = [getattr(law, name)(x) for name in ("log_prob", *laws.TAILS)]
        return *at_x, law.icdf(level), law.isf(level), law.entropy(), law.log_prob(0.7)

    def draws(loc, scale):
        torch.manual_seed(0)
        return nd.to_torch(nd.Gumbel)(loc, scale).expand((3, 2)).rsample((2,))

    inputs = leaf([2.5, 0.5]), leaf(1.5), leaf([[0.3], [40.0]]), leaf([1e-3, 0.9])
    assert torch.autograd.gradcheck(members, inputs)
    assert torch.autograd.gradcheck(draws, (leaf([[1.0], [2.0], [3.0]]), leaf(1.5)))


@pytest.mark.parametrize("reduce", [torch.sum, torch.mean, lambda terms: 0 * terms.sum()])
def test_a_likelihood_has_torch_s_gradient(reduce):
    x, params = torch.rand(50, 2, dtype=torch.float64), (leaf([2.5, 0.5]), leaf(1.5))
    ours, theirs = (
        torch.autograd.grad(reduce(law(*params).log_prob(x)), params) for law in (Gamma, td.Gamma)
    )
    torch.testing.assert_close(ours, theirs)


def test_a_masked_term_gives_no_nan():
    rate, x = leaf(2.0), torch.tensor([1.0, np.nan])
    law = Gamma(3.0, rate, validate_args=False)
    torch.where(x.isnan(), 0, law.log_prob(x) + law.log_sf(x)).sum().backward()
    assert rate.grad.item() == pytest.approx(0.5 - 2 / 5)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: Gamma(a, 1.0).log_prob(2.0),
        lambda a: Gamma(2.0, 1.0).cdf(a) + a**2,
        lambda a: Gamma(a, 1.0).rsample(),
    ],
)
def test_a_second_derivative_is_an_error(function):
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        torch.autograd.functional.hessian(function, leaf(2.5))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: Gamma(a, 1.0).mode, "Gamma.mode has no gradient"),
        (lambda a: Gamma(2.0, a).scale, "Gamma.scale has no gradient"),
        (lambda a: Poisson(2.0).log_prob(a), "no gradient in its value"),
        (lambda a: nd.to_torch(nd.Binomial)(a, 0.5).log_prob(1), "no gradient in its total_count"),
        (lambda a: nd.to_torch(nd.Dirichlet)(a.expand(2)).mean.sum(), "Dirichlet.mean has no"),
    ],
)
def test_a_gradient_that_is_lacking_is_an_error(function, message):
    result = function(leaf(3.0))
    assert result.isfinite()
    with pytest.raises(NotImplementedError, match=message):
        result.backward()


def test_other_kinds_of_differentiation_are_refused():
    with pytest.raises(NotImplementedError, match=r"torch\.func"):
        torch.vmap(lambda a: Gamma(a, 1.0).log_prob(1.0))(torch.ones(2))
    with torch.autograd.forward_ad.dual_level():
        dual = torch._make_dual(torch.ones(2), torch.ones(2), 0)
        with pytest.raises(NotImplementedError, match="forward mode"):
            Gamma(dual, 1.0).log_prob(1.0)


@pytest.mark.matrix
@pytest.mark.filterwarnings("ignore:The .grad attribute")  # the compiler reads it at a break
def test_compile(monkeypatch):
    monkeypatch.setattr(td.Distribution, "_validate_args", True)  # compile leaves this off

    def loss(a):
        law = Gamma([a, 2 * a], 1.0)
        return (law.log_sf(law.rsample()) + law.log_prob(1.0) + law.concentration).sum()

    a, results = leaf(2.0), []
    for function in loss, torch.compile(loss, backend="eager"):
        torch.manual_seed(0)
        results.append(torch.autograd.grad(function(a), a))
    assert results[0] == results[1]


def test_the_tensors_are_not_copied():
    loc, x = torch.zeros(10**6, requires_grad=True), torch.ones(10**6)
    Normal(loc, 1.0).log_prob(x)
    tracemalloc.start()  # it sees NumPy's memory
    result = Normal(loc, 1.0).log_prob(x)
    held, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.nbytes <= held <= most < 1.2 * result.nbytes


def test_changes_in_place():
    loc = leaf([0.0, 1.0])
    law = Normal(loc, 1.0)
    before = law.log_prob(0.0)
    with torch.no_grad():
        loc += 1
    assert law.log_prob(1.0).tolist() == before.tolist()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        before.sum().backward()
    law.mean.add_(5)
    law.rsample().add_(5)
    assert loc.tolist() == [1, 2]


def test_dtypes_follow_torch():
    single, wide = torch.ones(2), torch.ones(2, dtype=torch.float64)
    for param, value in (single, single), (single, wide), (wide[0], single), (single[0], wide[0]):
        assert Gamma(param, 1).log_prob(value).dtype == (param * value).dtype
    assert Gamma(2, [1, 2]).sample().dtype == Gamma(2.0, 1).mean.dtype == torch.float32
    assert Normal(0.1, 1).log_prob(wide)[0] == nd.Normal(0.1, 1).log_prob(1.0)
    assert Poisson(wide).sample().dtype == torch.float64
    assert nd.to_torch(nd.Categorical)(single).sample().dtype == torch.int64
    assert nd.to_torch(nd.DiscreteUniform)(2**40, 2**40 + 1).sample().item() == 2**40
    half = leaf([1.0, 2.0], torch.bfloat16)
    Normal(half, 1.0).log_prob(torch.tensor([True, False])).sum().backward()
    assert half.grad.tolist() == [0, -2]


def test_manual_seed():
    def draws(seed):
        torch.manual_seed(seed)
        return Gamma(2.0, 1.0).sample((3,)).tolist(), Gamma(2.0, 1.0).sample((3,)).tolist()

    assert draws(0) == draws(0) != draws(1)
    assert draws(0)[0] != draws(0)[1]


def test_torch_s_wrappers():
    def total(family, concentration):
        base = td.Independent(family(concentration, 1.5), 1)
        law = td.TransformedDistribution(base, td.ExpTransform()).expand((4,))
        mixture = td.MixtureSameFamily(td.Categorical(torch.ones(2)), family(concentration, 1.5))
        assert law.rsample((5,)).shape == (5, 4, 2)
        assert law.rsample().requires_grad
        assert mixture.sample((5,)).shape == (5,)
        x = torch.tensor([1.5, 3.0])
        parts = law.log_prob(x), base.entropy(), mixture.log_prob(x), mixture.mean
        return sum(part.sum() for part in parts)

    concentration = leaf([2.0, 3.0])
    ours, theirs = (total(family, concentration) for family in (Gamma, td.Gamma))
    slopes = [torch.autograd.grad(result, concentration) for result in (ours, theirs)]
    torch.testing.assert_close((ours, slopes[0]), (theirs, slopes[1]), atol=1e-6, rtol=1e-6)


def test_expand():
    law = Gamma(torch.tensor([[2.0], [3.0]]), 1.0).expand((5, 2, 3))
    results = law.sample(), law.log_prob(1.0), law.mean, law.entropy(), law.rate
    assert {result.shape for result in results} == {(5, 2, 3)}
    assert law.sample().unique().numel() == 30
    assert nd.to_torch(laws.Standard)().expand((3,)).rsample((2,)).unique().numel() == 6
    assert nd.to_torch(nd.Dirichlet)(torch.ones(3)).expand((2,)).mean.shape == (2, 3)
    with pytest.raises(ValueError, match="cannot be expanded"):
        law.expand((2, 3))


def test_the_class():
    assert Gamma is nd.to_torch(nd.Gamma)
    assert issubclass(Gamma, td.Distribution)
    assert str(inspect.signature(Normal)) == "(loc=0.0, scale=1.0, *, validate_args=None)"
    assert Gamma.arg_constraints["rate"] is constraints.positive
    assert Gamma.support is constraints.nonnegative
    assert Poisson.support is constraints.nonnegative_integer
    assert nd.to_torch(nd.Dirichlet).support is constraints.simplex
    assert constraints.is_dependent(nd.to_torch(nd.Uniform).support)
    assert repr(Gamma(torch.ones(2), 3.0)) == "Gamma(concentration: torch.Size([2]), rate: 3.0)"
    assert nd.to_torch(nd.LKJ)(3, 2.0).dim == 3


def test_either_parameterization():
    Categorical, Bernoulli = nd.to_torch(nd.Categorical), nd.to_torch(nd.Bernoulli)
    assert Bernoulli(logits=0.0).probs == 0.5
    assert Categorical(torch.tensor([1.0, 3.0])).probs.tolist() == [0.25, 0.75]
    with pytest.raises(ValueError, match="either probs or logits"):
        Bernoulli(0.5, 0.0)
    with pytest.raises(TypeError, match=r"Bernoulli.*unexpected keyword argument 'rate'"):
        Bernoulli(rate=0.5)


@pytest.mark.parametrize(
    ("family", "params"),
    [
        (nd.Uniform, (-1.0, 2.0)),
        (nd.Pareto, (2.0, 3.0)),
        (nd.GeneralizedExtremeValue, (1.0, 2.0, 0.3)),
        (nd.GeneralizedExtremeValue, (1.0, 2.0, -0.3)),
        (nd.GeneralizedPareto, (1.0, 2.0, -0.3)),
        (nd.Histogram, ([1.0, 2.0], [0.0, 1.0, 3.0])),
        (laws.Lomax, (1.1, 3.0)),
    ],
)
def test_a_support_that_moves(family, params):
    def inside(*params):
        law = nd.to_torch(family)(*params)
        ends = torch.stack([law.icdf(0.0), law.icdf(1.0)])
        x = td.biject_to(law.support)(torch.tensor([-2.0, 3.0], dtype=torch.float64))
        assert law.log_prob(x).isfinite().all()
        return x, ends[ends.isfinite()]

    assert torch.autograd.gradcheck(inside, [leaf(p) for p in params])


def test_enumerate_support():
    ours, theirs = (
        [kind(3, torch.tensor([0.2, 0.4])), one_hot(torch.ones(2, 3))]
        for kind, one_hot in [
            (nd.to_torch(nd.Binomial), nd.to_torch(nd.OneHotCategorical)),
            (td.Binomial, td.OneHotCategorical),
        ]
    )
    for expand in True, False:
        found, expected = ([d.enumerate_support(expand) for d in side] for side in (ours, theirs))
        torch.testing.assert_close(found, expected)


def test_validate_args():
    with pytest.raises(ValueError, match=r"Gamma: rate must be positive.* at index 1"):
        Gamma(1.0, torch.tensor([1.0, -1.0]))
    with pytest.raises(ValueError, match="low"):
        nd.to_torch(nd.Uniform)(2.0, 1.0)
    with pytest.raises(ValueError, match="within the support"):
        nd.to_torch(nd.Binomial)(3, 0.5).log_prob(torch.tensor([1.0, 4.0]))
    with pytest.raises(TypeError, match="rate must be numeric"):
        Gamma(1.0, "fast")
    assert Poisson(0.0).log_prob(1) == Gamma(2, 1, validate_args=False).log_prob(-1) == -np.inf
    assert Gamma(1.0, -1.0, validate_args=False).log_prob(1.0).isnan()


def test_kl_divergence():
    params = leaf([2.0, 3.0]), leaf(1.5), leaf([[1.0], [4.0]])
    found = [td.kl_divergence(law(*params[:2]), law(params[2], 2.0)) for law in (Gamma, td.Gamma)]
    slopes = [torch.autograd.grad(result.sum(), params) for result in found]
    torch.testing.assert_close((found[0], slopes[0]), (found[1], slopes[1]))
    with pytest.raises(NotImplementedError, match="no rule"):
        td.kl_divergence(Poisson(1.0), nd.to_torch(laws.Lomax)(1.0))


class Named(Gamma):
    def __init__(self, name):
        super().__init__(2.0, 1.0)
        self.name = name


def test_copies():
    law = Gamma(leaf([2.0, 3.0]), scale=2.0).expand((4, 2))
    torch.save(law, file := io.BytesIO())
    saved = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    pickled = [pickle.loads(module.dumps(law)) for module in (pickle, cloudpickle)]
    for twin in copy.deepcopy(law), saved, *pickled:
        assert torch.equal(twin.log_prob(1.0), law.log_prob(1.0))
        assert twin.log_prob(1.0).requires_grad
    for cls in Gamma, nd.to_torch(laws.Lomax), Named:
        assert pickle.loads(pickle.dumps(cls)) is cls
    assert pickle.loads(pickle.dumps(Named("wait"))).name == "wait"


def test_what_cannot_be_bridged():
    class Doubled(nd.Normal):
        def __init__(self, scale):
            super().__init__(0.0, 2 * scale)

    for wrong, message in [
        (nd.Normal(), "takes the class"),
        (nd.Truncated, "_as_distribution"),
        (nd.Family, "not a family with parameters"),
        (Doubled, "constructor of Doubled"),
    ]:
        with pytest.raises(TypeError, match=message):
            nd.to_torch(wrong)


def test_the_docstring():
    (example,) = doctest.DocTestFinder().find(nd.to_torch)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0


def test_a_stored_law_version_1():
    law = pickle.loads((FIXTURES / "torch-v1.pickle").read_bytes())
    assert type(law) is Gamma
    assert_allclose(law.mean, [1.0, 1.5], 1e-6)
