"""Gradients of entropies and of draws, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._core.arraymath import sum_to
from tests.families.multivariate import exact
from tests.families.multivariate.cases import definite, factor, over_cases

exhaustive = pytest.mark.exhaustive
RNG = np.random.default_rng(3)
LOWER, DEFINITE = factor(RNG, (3, 3)), definite(RNG, (3, 3))
SPREADS = [{"covariance_matrix": DEFINITE}, {"precision_matrix": DEFINITE}, {"scale_tril": LOWER}]
LOC, LOADINGS = [0.3, -1.0, 2.0], RNG.normal(size=(3, 2))


def precise(value):
    return np.vectorize(mp.mpf, otypes=[object])(np.asarray(value, float))


def assert_gradient(found, function, params, digits=60):
    """`found` is the gradient of `function(**params)`, whose arguments are arrays of mpf."""
    with mp.workdps(digits):
        point = {name: precise(value) for name, value in params.items()}
        for name, gradient in found.items():
            expected = np.empty(point[name].shape)
            for index in np.ndindex(expected.shape):
                step = np.zeros(expected.shape, object)
                step[index] = h = (abs(point[name][index]) or 1) * mp.mpf(10) ** -20
                ahead, behind = (function(**point | {name: point[name] + s}) for s in (step, -step))
                expected[index] = (ahead - behind) / (2 * h)
            assert_allclose(gradient, expected, 1e-9, 1e-14 * abs(expected).max(), err_msg=name)


def number(value):
    return np.asarray(value).item()


def root_of(covariance_matrix=None, precision_matrix=None, scale_tril=None):
    if scale_tril is not None:
        return np.tril(scale_tril)
    given = precision_matrix if covariance_matrix is None else covariance_matrix
    matrix = mp.matrix(((given + given.T) / 2).tolist())
    return np.array(mp.cholesky(matrix**-1 if covariance_matrix is None else matrix).tolist())


def shares_of(probs=None, logits=None):
    weights = probs if logits is None else np.vectorize(mp.exp)(logits)
    return weights / weights.sum()


# Entropies, up to constants


def normal_entropy(loc=None, **spread):
    return sum(map(mp.log, root_of(**spread).diagonal()))


def low_rank_entropy(loc, cov_factor, cov_diag):
    return normal_entropy(covariance_matrix=cov_factor @ cov_factor.T + np.diag(cov_diag))


def student_entropy(df, loc, scale_tril):
    a, d = number(df) / 2, mp.mpf(len(loc)) / 2
    own = (a + d) * (mp.digamma(a + d) - mp.digamma(a)) - mp.loggamma(a + d) + mp.loggamma(a)
    return own + d * mp.log(a) + normal_entropy(scale_tril=scale_tril)


def wishart_entropy(df, **spread):
    df, p = number(df), 3
    halves = [(df - i) / 2 for i in range(p)]
    own = sum(mp.loggamma(a) - (df - p - 1) / 2 * mp.digamma(a) for a in halves) + df * p / 2
    return own + (p + 1) * normal_entropy(**spread)


def lkj_entropy(dim, concentration):
    """The log density is linear in the log diagonal, whose squares are beta variates."""
    dim, eta = int(number(dim)), number(concentration)
    result = -exact.LKJCholesky(np.eye(dim).tolist(), dim, eta)
    for i in range(1, dim):
        b = eta + mp.mpf(dim - 1 - i) / 2
        result -= (b - 1) * (mp.digamma(b) - mp.digamma(b + mp.mpf(i) / 2))
    return result


def counted_entropy(log_mass, total_count, weights):
    n = int(number(total_count))
    logs = [log_mass(x, n, weights) for x in exact.compositions(n, len(weights))]
    return -sum(mp.exp(value) * value for value in logs)


def multinomial_entropy(total_count=1, **weights):
    return counted_entropy(exact.Multinomial, total_count, shares_of(**weights))


def compound_entropy(concentration, total_count):
    def log_mass(x, n, a):
        return exact.DirichletMultinomial(x, a, n)

    return counted_entropy(log_mass, total_count, concentration)


ENTROPIES = {
    nd.Dirichlet: lambda concentration: exact.dirichlet_entropy(concentration),
    nd.MultivariateNormal: normal_entropy,
    nd.LowRankMultivariateNormal: low_rank_entropy,
    nd.MultivariateStudentT: student_entropy,
    nd.Wishart: wishart_entropy,
    nd.LKJCholesky: lkj_entropy,
    nd.Multinomial: multinomial_entropy,
    nd.OneHotCategorical: multinomial_entropy,
    nd.DirichletMultinomial: compound_entropy,
}


def case(family, *marks, **params):
    return pytest.param(family, params, marks=marks, id=f"{family.__name__}-{'-'.join(params)}")


@pytest.mark.parametrize(
    ("family", "params"),
    [
        *(
            case(nd.Dirichlet, concentration=a)
            for a in ([1, 0.4, 7], [1e-100, 3e-100], [1e15, 3e15, 1e14], [1e-8, 1e12, 1])
        ),
        *(case(nd.MultivariateNormal, loc=LOC, **spread) for spread in SPREADS),
        *(
            case(nd.LowRankMultivariateNormal, loc=LOC, cov_factor=LOADINGS, cov_diag=diagonal)
            for diagonal in ([0.5, 1, 2], [1, 1e-10, 2])
        ),
        *(case(nd.MultivariateStudentT, df=df, loc=LOC, scale_tril=LOWER) for df in (0.01, 5, 1e9)),
        *(
            case(nd.Wishart, df=df, **spread)
            for df, spread in zip((2.001, 6, 1e12), SPREADS, strict=True)
        ),
        *(case(nd.LKJCholesky, dim=4, concentration=eta) for eta in (1e-3, 1, 1e12)),
        case(nd.OneHotCategorical, probs=[1, 2, 5]),
        case(nd.OneHotCategorical, logits=[0, 40, -30]),
        case(nd.Multinomial, exhaustive, total_count=7, probs=[1, 2, 1e-30]),
        case(nd.Multinomial, exhaustive, total_count=5, logits=[0, 30, -1]),
        case(nd.Multinomial, exhaustive, total_count=600, logits=[0, 1]),
        *(
            case(nd.DirichletMultinomial, exhaustive, concentration=a, total_count=6)
            for a in ([1, 0.4, 7], [1e-6, 3e-6], [1e9, 3e9], [1e-8, 50])
        ),
    ],
)
def test_grad_entropy(family, params):
    found = family(**params).grad_entropy()
    assert list(found) == [name for name in params if name not in ("dim", "total_count")]
    assert_gradient(found, ENTROPIES[family], params, 90)


@exhaustive
def test_grad_entropy_at_the_limits():
    assert nd.Dirichlet([1e-300, 1e-300]).grad_entropy()["concentration"].tolist() == [np.inf] * 2
    assert nd.Multinomial(3, [0, 1, 1]).grad_entropy()["probs"][0] == np.inf
    assert not nd.Multinomial(0, [0, 1, 2]).grad_entropy()["probs"].any()
    assert nd.Multinomial(3, logits=[-np.inf, 1, 2]).grad_entropy()["logits"][0] == 0
    # Many trials are normal, with an entropy of ½·Σ log p and a constant.
    many = nd.Multinomial(10**15, logits=[0.0, 1.0, 2.0])
    assert_allclose(many.grad_entropy()["logits"], (1 - 3 * many.probs) / 2, rtol=1e-9)


@exhaustive
@over_cases()
def test_grad_entropy_of_a_batch(case):
    d = case.make((2, 1), (3,), dtype=np.float32)
    if "entropy" in case.lacks:
        with pytest.raises(NotImplementedError, match="has no entropy"):
            d.grad_entropy()
        return
    found, scores = d.grad_entropy(), d.grad_log_prob(d.sample(rng=0))
    assert list(found) == [name for name in scores if name != "value"]
    last = (-1,) * len(d.batch_shape)
    whole = d.expand(d.batch_shape).params
    one = d.replace(**{k: p[last] for k, p in whole.items() if k != "dim"}).grad_entropy()
    for name, gradient in found.items():
        assert (gradient.shape, gradient.dtype) == (scores[name].shape, np.float32)
        assert_allclose(gradient[last], one[name], rtol=1e-6)


# Draws. Each function recovers the noise of a draw z, and returns the draw as parameters move.


def gamma_mover(a, g):
    """A gamma variate as its concentration moves a little, at a fixed quantile."""
    upper = g > a

    def tail(b):
        return mp.gammainc(b, *((g, mp.inf) if upper else (0, g)), regularized=True)

    slope = mp.diff(tail, a, h=a * mp.mpf(10) ** -20) * (1 if upper else -1)
    velocity = slope / mp.exp((a - 1) * mp.log(g) - g - mp.loggamma(a))
    return lambda b: g + velocity * (b - a)


def solved(lower, right):
    return np.array((mp.matrix(lower.tolist()) ** -1).tolist()) @ right


def normal_path(z, loc, **spread):
    noise = solved(root_of(**spread), z - loc)
    return lambda loc, **spread: loc + root_of(**spread) @ noise


def second_stage(d):
    """One draw of d, from the streams that an event's second kind of variate gets."""

    class Later(nd._rng.keys.BorrowedKey):
        def claim(self, size):
            return (*nd._rng.keys.Key(0).claim()[:3], 1 << 48)

    return precise(d.sample(rng=Later(None)))


def low_rank_path(z, loc, cov_factor, cov_diag):
    shared = second_stage(nd.Normal([0.0, 0.0]))
    own = (z - loc - cov_factor @ shared) / cov_diag**0.5
    return lambda loc, cov_factor, cov_diag: loc + cov_factor @ shared + cov_diag**0.5 * own


def student_path(z, df, loc, scale_tril):
    a = number(df) / 2
    g = number(second_stage(nd.Gamma(float(a), 1.0)))
    noise, moved = solved(scale_tril, z - loc) * mp.sqrt(g / a), gamma_mover(a, g)

    def path(df, loc, scale_tril):
        return loc + np.tril(scale_tril) @ noise * mp.sqrt(number(df) / 2 / moved(number(df) / 2))

    return path


def wishart_path(z, df, **spread):
    bartlett = solved(root_of(**spread), root_of(z))
    movers = [gamma_mover((number(df) - i) / 2, bartlett[i, i] ** 2 / 2) for i in range(len(z))]

    def path(df, **spread):
        diagonal = [mp.sqrt(2 * moved((number(df) - i) / 2)) for i, moved in enumerate(movers)]
        root = root_of(**spread) @ (np.tril(bartlett, -1) + np.diag(diagonal))
        return root @ root.T

    return path


def dirichlet_path(z, concentration):
    gammas = precise(nd.Gamma(concentration.astype(float), 1.0).sample(rng=0))
    movers = list(map(gamma_mover, concentration, gammas))
    return lambda concentration: shares_of(
        np.array([moved(a) for moved, a in zip(movers, concentration, strict=True)])
    )


def logistic_path(z, loc, scale):
    noise = precise(nd.Normal().sample(len(loc), rng=0))

    def path(loc, scale):
        shares, rest = [], 1
        for i, logit in enumerate(loc + scale * noise):
            shares.append(rest / (1 + (len(loc) - i) * mp.exp(-logit)))
            rest -= shares[-1]
        return np.array([*shares, rest])

    return path


def relaxed_path(z, temperature, **weights):
    noise = z ** number(temperature) / shares_of(**weights)
    return lambda temperature, **weights: shares_of(
        (noise * shares_of(**weights)) ** (1 / number(temperature))
    )


def inverse_wishart_path(z, df, **spread):
    bartlett, last = solved(root_of(z), root_of(**spread)), len(z) - 1
    halves = [(number(df) - last + i) / 2 for i in range(len(z))]
    movers = list(map(gamma_mover, halves, bartlett.diagonal() ** 2 / 2))

    def path(df, **spread):
        diagonal = [
            mp.sqrt(2 * moved((number(df) - last + i) / 2)) for i, moved in enumerate(movers)
        ]
        root = root_of(**spread) @ solved(np.tril(bartlett, -1) + np.diag(diagonal), np.eye(len(z)))
        return root @ root.T

    return path


def lkj_path(z, dim, concentration):
    halves = np.arange(len(z))[::-1] / 2
    gammas = second_stage(nd.Gamma(float(concentration) + halves, 1.0))
    lower = root_of(z)
    normals = np.tril(lower, -1) * (gammas**0.5 / lower.diagonal())[:, None]
    movers = list(map(gamma_mover, number(concentration) + halves, gammas))

    def path(dim, concentration):
        own = [moved(number(concentration) + h) for moved, h in zip(movers, halves, strict=True)]
        rows = normals + np.diag(np.array(own) ** 0.5)
        rows /= (rows * rows).sum(-1, keepdims=True) ** 0.5
        return rows @ rows.T

    return path


def fisher_path(z, loc, concentration):
    """The angle keeps its quantile, and the whole turns by the least rotation between the poles."""
    pole, kappa, z = loc / mp.norm(loc), number(concentration), z / mp.norm(z)
    across = z - (z @ pole) * pole
    angle, across = mp.atan2(mp.norm(across), z @ pole), across / mp.norm(across)
    with mp.workdps(30):
        knots = sorted({mp.pi, *(k * angle for k in (0, 1, 2, 4, 16, 64) if k * angle < mp.pi)})

        def versine(t):
            return 2 * mp.sin(t / 2) ** 2

        def density(t):
            sines = (mp.sin(t) / mp.sin(angle)) ** (len(z) - 2)
            return sines * mp.exp(kappa * (versine(angle) - versine(t))) / angle

        unit = versine(angle)
        mean = mp.quad(lambda t: versine(t) / unit * density(t), knots) / mp.quad(density, knots)
        velocity = (
            unit * angle * mp.quad(lambda t: (versine(t) / unit - mean) * density(t), [0, angle])
        )

    def path(loc, concentration):
        moved, turned = loc / mp.norm(loc), angle + velocity * (number(concentration) - kappa)
        x = mp.cos(turned) * pole + mp.sin(turned) * across
        both = pole + moved
        return x - (x @ both) / (1 + pole @ moved) * both + 2 * (x @ pole) * moved

    return path


def matrix_path(z, loc, row_covariance_matrix, column_covariance_matrix):
    noise = solved(
        root_of(column_covariance_matrix), solved(root_of(row_covariance_matrix), z - loc).T
    )
    return lambda loc, row_covariance_matrix, column_covariance_matrix: (
        loc + root_of(row_covariance_matrix) @ (root_of(column_covariance_matrix) @ noise).T
    )


PATHS = {
    nd.InverseWishart: inverse_wishart_path,
    nd.LKJ: lkj_path,
    nd.VonMisesFisher: fisher_path,
    nd.MatrixNormal: matrix_path,
    nd.MultivariateNormal: normal_path,
    nd.LowRankMultivariateNormal: low_rank_path,
    nd.MultivariateStudentT: student_path,
    nd.Wishart: wishart_path,
    nd.Dirichlet: dirichlet_path,
    nd.LogisticNormal: logistic_path,
    nd.RelaxedOneHotCategorical: relaxed_path,
    nd.OneHotCategoricalStraightThrough: lambda z, **_: lambda **weights: shares_of(**weights),
}


@pytest.mark.parametrize(
    ("family", "params"),
    [
        *(case(nd.MultivariateNormal, loc=LOC, **spread) for spread in SPREADS),
        case(nd.LowRankMultivariateNormal, loc=LOC, cov_factor=LOADINGS, cov_diag=[0.5, 1, 2]),
        *(case(nd.MultivariateStudentT, df=df, loc=LOC, scale_tril=LOWER) for df in (0.5, 2, 900)),
        *(
            case(nd.Wishart, df=df, **spread)
            for df, spread in zip((2.9, 4, 300), SPREADS, strict=True)
        ),
        *(
            case(nd.Dirichlet, concentration=a)
            for a in ([1, 0.4, 7], [0.01, 0.02, 0.015], [0.05, 40], [2e3, 5e3])
        ),
        *(
            case(nd.InverseWishart, exhaustive, df=df, **spread)
            for df, spread in zip((2.9, 4, 300), SPREADS, strict=True)
        ),
        *(case(nd.LKJ, dim=3, concentration=eta) for eta in (0.4, 2, 900)),
        *(
            case(nd.VonMisesFisher, loc=loc, concentration=kappa)
            for loc, kappa in [
                ([3, -4], 1e-3),
                ([3, -4], 4),
                (LOC, 0.7),
                (LOC, 1e6),
                (range(40), 9),
            ]
        ),
        case(
            nd.MatrixNormal,
            exhaustive,
            loc=LOADINGS,
            row_covariance_matrix=DEFINITE,
            column_covariance_matrix=DEFINITE[:2, :2],
        ),
        case(nd.LogisticNormal, loc=LOC, scale=[0.5, 1, 2]),
        case(nd.LogisticNormal, loc=[-30, 40, 0], scale=[0.5, 1, 2]),
        case(nd.RelaxedOneHotCategorical, temperature=0.7, probs=[1, 2, 5]),
        case(nd.RelaxedOneHotCategorical, temperature=0.5, logits=[0, 25, -3]),
        case(nd.OneHotCategoricalStraightThrough, exhaustive, probs=[1, 2, 5]),
        case(nd.OneHotCategoricalStraightThrough, exhaustive, logits=[0, 40, -3]),
    ],
)
def test_pullback(family, params):
    z, pullback = family(**params).rsample_vjp(rng=0)
    upstream = np.random.default_rng(0).normal(size=z.shape)
    with mp.workdps(120):
        point = {name: precise(value) for name, value in params.items()}
        path = PATHS[family](precise(z), **point)
        if z.dtype.kind == "f":
            assert_allclose(path(**point).astype(float), z, rtol=1e-11)
    found = pullback(upstream)
    assert list(found) == [name for name in params if name != "dim"]
    assert_gradient(found, lambda **moved: (upstream * path(**moved)).sum(), params, 120)


@exhaustive
@over_cases(lambda case: case.make().has_rsample)
def test_what_every_pullback_promises(case):
    d = case.make((2, 1), (3,))
    out = np.empty((4, *d.batch_shape, *d.event_shape), d.dtype)
    z, pullback = d.rsample_vjp(out=out, rng=1)
    assert z is out
    assert_array_equal(z, d.sample(4, rng=1))
    upstream = np.random.default_rng(0).normal(size=z.shape)
    found, each = pullback(upstream), d.expand((4, *d.batch_shape)).rsample_vjp(rng=1)[1](upstream)
    z[...] = 0
    single = d.astype(np.float32).rsample_vjp(4, rng=1)[1](upstream)
    for name, gradient in found.items():
        assert gradient.shape == d.params[name].shape
        assert_array_equal(pullback(upstream)[name], gradient)
        assert_allclose(sum_to(each[name], gradient.shape), gradient, rtol=1e-10, atol=1e-13)
        assert_allclose(pullback(2)[name], pullback(np.full(z.shape, 2.0))[name])
        assert single[name].dtype == np.float32
        assert_allclose(single[name], gradient, rtol=1e-3, atol=1e-4)
        assert not d.rsample_vjp(0)[1](1.0)[name].any()
    with pytest.raises(ValueError, match="upstream has shape"):
        pullback(upstream[None])


def test_a_long_draw_is_replayed_in_the_same_pieces():
    d = nd.MultivariateNormal(np.zeros(3), scale_tril=np.eye(3))
    z, pullback = d.rsample_vjp(100_000, rng=0)
    assert_allclose(pullback(z)["scale_tril"], np.tril(z.T @ z), rtol=1e-10)


@pytest.mark.parametrize("size", [1e-300, 1e-20, 1e-3, 1e300])
def test_extreme_concentrations_have_finite_pullbacks(size):
    _, pullback = nd.Dirichlet(size * np.array([1, 0.5, 0.2]) + 1e-300).rsample_vjp(2000, rng=0)
    assert np.isfinite(pullback([1.0, -2.0, 0.5])["concentration"]).all()


def test_invalid_elements_pull_back_to_nan():
    d = nd.MultivariateNormal([0, 0], [np.eye(2), [[1, 2], [2, 1]]], validate_args=False)
    for found in d.rsample_vjp(3, rng=0)[1](1.0), d.grad_entropy():
        assert np.isnan(found["covariance_matrix"]).all((1, 2)).tolist() == [False, True]
