"""The manual's pictures, as SVG."""

import io
import itertools

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

import numbadist as nd
from numbadist._core.declaration import typical_arguments
from numbadist._core.parametric import Parametric
from numbadist._plot.curves import draw_curves
from numbadist._plot.laws import Laws
from numbadist._plot.ranges import view_between
from numbadist._registry import built_ins
from numbadist._wrappers.inner import bounds_of

pyplot.switch_backend("agg")
pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "numbadist"})
_DRAWS = 1000
_TRIL = [[1.0, 0.0], [0.8, 0.6]]

# A batch and a range of x. `plot` would find the range, but would compile each law's quantile.
UNIVARIATE = {
    "Bernoulli": (nd.Bernoulli([0.2, 0.7]), -0.5, 1.5),
    "Beta": (nd.Beta([0.7, 2.0, 5.0], 2.0), 0, 1),
    "BetaBinomial": (nd.BetaBinomial([0.5, 6.0], 2.0, 12), 0, 12),
    "Binomial": (nd.Binomial(20, [0.2, 0.6]), 0, 20),
    "Categorical": (nd.Categorical([0.1, 0.4, 0.2, 0.3]), 0, 3),
    "Cauchy": (nd.Cauchy(0.0, [0.5, 1.0, 2.0]), -6, 6),
    "Censored": (nd.Censored(nd.Normal(), -1.0, 1.5), -2, 2),
    "Chi2": (nd.Chi2([2.0, 4.0, 8.0]), 0, 18),
    "ContinuousBernoulli": (nd.ContinuousBernoulli([0.1, 0.5, 0.8]), 0, 1),
    "DiscreteUniform": (nd.DiscreteUniform(0, [4, 10]), 0, 10),
    "Empirical": (nd.Empirical([0.3, 1.1, 1.1, 1.6, 2.9]), 0, 3.2),
    "Exponential": (nd.Exponential([0.5, 1.0, 2.0]), 0, 5),
    "FisherSnedecor": (nd.FisherSnedecor([2.0, 5.0, 40.0], [2.0, 10.0, 40.0]), 0, 4),
    "Gamma": (nd.Gamma([1.0, 2.0, 5.0], 1.0), 0, 12),
    "GeneralizedExtremeValue": (nd.GeneralizedExtremeValue(0.0, 1.0, [-0.5, 0.0, 0.5]), -3, 6),
    "GeneralizedPareto": (nd.GeneralizedPareto(0.0, 1.0, [-0.5, 0.0, 1.0]), 0, 5),
    "Geometric": (nd.Geometric([0.2, 0.5]), 0, 14),
    "Gumbel": (nd.Gumbel(0.0, [0.5, 1.0, 2.0]), -4, 8),
    "HalfCauchy": (nd.HalfCauchy([0.5, 1.0, 2.0]), 0, 6),
    "HalfNormal": (nd.HalfNormal([0.5, 1.0, 2.0]), 0, 5),
    "Histogram": (nd.Histogram([1, 4, 3, 2], [0.0, 1.0, 2.0, 3.0, 5.0]), -0.5, 5.5),
    "Hypergeometric": (nd.Hypergeometric([10, 40], 20, 15), 0, 15),
    "InverseGamma": (nd.InverseGamma([1.0, 2.0, 3.0], 1.0), 0, 3),
    "InverseGaussian": (nd.InverseGaussian(1.0, [0.5, 2.0, 10.0]), 0, 3),
    "Kumaraswamy": (nd.Kumaraswamy([0.7, 2.0, 5.0], 2.0), 0, 1),
    "Laplace": (nd.Laplace(0.0, [0.5, 1.0, 2.0]), -6, 6),
    "LogNormal": (nd.LogNormal(0.0, [0.25, 0.5, 1.0]), 0, 4),
    "LogSeries": (nd.LogSeries([0.5, 0.9]), 1, 12),
    "Logistic": (nd.Logistic(0.0, [0.5, 1.0, 2.0]), -8, 8),
    "LogitRelaxedBernoulli": (nd.LogitRelaxedBernoulli([0.5, 1.0, 2.0], 0.7), -8, 10),
    "Mixture": (nd.Mixture([nd.Normal(5.0, 0.5), nd.Exponential(0.25)], [1, 3]), 0, 12),
    "MixtureSameFamily": (
        nd.MixtureSameFamily(nd.Categorical([0.7, 0.3]), nd.Normal([0.0, 3.0], [1.0, 0.5])),
        -4,
        6,
    ),
    "NegativeBinomial": (nd.NegativeBinomial(4.0, [0.3, 0.7]), 0, 25),
    "NegativeBinomial2": (nd.NegativeBinomial2(6.0, [1.0, 20.0]), 0, 20),
    "NoncentralChi2": (nd.NoncentralChi2(3.0, [0.0, 3.0, 10.0]), 0, 28),
    "NoncentralF": (nd.NoncentralF(5.0, 20.0, [0.0, 3.0, 10.0]), 0, 8),
    "Normal": (nd.Normal([0.0, 0.0, 2.0], [1.0, 2.0, 0.5]), -6, 6),
    "Pareto": (nd.Pareto(1.0, [1.0, 2.0, 3.0]), 0.5, 5),
    "Poisson": (nd.Poisson([1.0, 4.0, 10.0]), 0, 20),
    "PoissonBinomial": (nd.PoissonBinomial(np.linspace(0.05, 0.7, 12)), 0, 12),
    "Rayleigh": (nd.Rayleigh([0.5, 1.0, 2.0]), 0, 7),
    "RelaxedBernoulli": (nd.RelaxedBernoulli([0.7, 2.0, 5.0], 0.7), 0, 1),
    "StudentT": (nd.StudentT([1.0, 3.0, 30.0]), -5, 5),
    "TransformedDistribution": (
        nd.TransformedDistribution(nd.Normal([0.0, 0.0, 0.5], [0.5, 1.0, 0.5]), nd.TanhTransform()),
        -1,
        1,
    ),
    "Triangular": (nd.Triangular(0.0, [0.0, 1.0, 3.0], 4.0), -0.5, 4.5),
    "Truncated": (nd.Truncated(nd.Normal(), [-1.0, 1.0], 2.5), -2, 3),
    "TruncatedNormal": (nd.TruncatedNormal(0.0, 1.0, [-1.0, 0.0, 1.0], 2.5), -2, 3),
    "Uniform": (nd.Uniform([0.0, -1.0], [1.0, 2.0]), -2, 3),
    "VonMises": (nd.VonMises(0.0, [0.5, 2.0, 8.0]), -np.pi, np.pi),
    "Weibull": (nd.Weibull(1.0, [1.0, 2.0, 5.0]), 0, 3),
    "ZeroInflated": (nd.ZeroInflated(nd.Poisson(6.0), 0.25), 0, 15),
    "Zipf": (nd.Zipf([1.5, 3.0]), 1, 10),
}

_JOINED = [nd.Normal(), nd.Exponential(0.5)], [[1.0, 0.6], [0.6, 1.0]]
# A law, and the two entries of its draws that are shown.
MULTIVARIATE = {
    "ComplexNormal": (nd.ComplexNormal(1 + 2j, 0.5), "x.real", "x.imag"),
    "Dirichlet": (nd.Dirichlet([2.0, 5.0, 3.0]), 0, 1),
    "DirichletMultinomial": (nd.DirichletMultinomial([2.0, 5.0, 3.0], 12), 0, 1),
    "GaussianCopula": (nd.GaussianCopula(*_JOINED), 0, 1),
    "StudentTCopula": (nd.StudentTCopula(_JOINED[0], 4.0, _JOINED[1]), 0, 1),
    "LKJ": (nd.LKJ(3, 2.0), (2, 0), (2, 1)),
    "Independent": (nd.Independent(nd.Normal([0.0, 2.0], [1.0, 0.5]), 1), 0, 1),
    "LKJCholesky": (nd.LKJCholesky(3, 2.0), (2, 0), (2, 1)),
    "LogisticNormal": (nd.LogisticNormal([0.0, 0.5], 0.7), 0, 1),
    "LowRankMultivariateNormal": (
        nd.LowRankMultivariateNormal([0.0, 0.0], [[1.0], [2.0]], [0.3, 0.3]),
        0,
        1,
    ),
    "Multinomial": (nd.Multinomial(12, [0.2, 0.5, 0.3]), 0, 1),
    "MultivariateHypergeometric": (nd.MultivariateHypergeometric([6, 15, 9], 12), 0, 1),
    "MultivariateNormal": (nd.MultivariateNormal([0.0, 0.0], scale_tril=_TRIL), 0, 1),
    "MultivariateStudentT": (nd.MultivariateStudentT(4.0, [0.0, 0.0], _TRIL), 0, 1),
    "OneHotCategorical": (nd.OneHotCategorical([0.1, 0.6, 0.3]), 0, 1),
    "OneHotCategoricalStraightThrough": (
        nd.OneHotCategoricalStraightThrough([0.1, 0.6, 0.3]),
        0,
        1,
    ),
    "RelaxedOneHotCategorical": (nd.RelaxedOneHotCategorical(0.7, [0.1, 0.6, 0.3]), 0, 1),
    "Wishart": (nd.Wishart(4.0, scale_tril=_TRIL), (0, 0), (1, 0)),
}


def _add_typical(name, family):
    """A family that has no picture chosen for it above is shown at its typical law."""
    d = family(**typical_arguments(family))
    if d.event_shape:
        entries = itertools.islice(np.ndindex(d.event_shape), 2)
        MULTIVARIATE[name] = d, *entries
    else:
        x = np.sinh(np.linspace(-5, 5, 401))  # few enough points that nothing is compiled
        x = np.rint(x) if d.support.is_discrete else x
        heights = d.prob(x)
        UNIVARIATE[name] = d, *x[heights > 0.005 * heights.max()][[0, -1]].tolist()


for _name, _family in built_ins(Parametric).items():
    if _name not in UNIVARIATE | MULTIVARIATE:
        _add_typical(_name, _family)


def law_of(name):
    return (UNIVARIATE | MULTIVARIATE)[name][0]


def caption(name):
    d = law_of(name)
    if name in UNIVARIATE:
        return f"The {'probabilities' if d.support.is_discrete else 'density'} of `{d!r}`."
    areas = " A disc's area is proportional to its count." if d.support.is_discrete else ""
    return f"{_DRAWS:,} draws of `{d!r}`.{areas}"


def of_family(name):
    """Its picture, and a thumbnail of that with no axes."""
    figure = Figure(figsize=(7, 3.4))
    ax = figure.add_axes((0.1, 0.14, 0.88, 0.83))  # an automatic layout would draw it all twice
    if name in UNIVARIATE:
        d, low, high = UNIVARIATE[name]
        laws = Laws(d)
        ends = np.array([laws.row(end) for end in bounds_of(d.support)])
        if laws.discrete and not laws.whole:  # only its quantiles tell where the masses are
            ends = laws.evaluate("icdf", np.linspace(0, 1, 101))
        draw_curves(ax, laws, "pdf", view_between(laws, low, high, ends), None)
    else:
        _scatter(ax, *MULTIVARIATE[name])
    picture = svg_of(figure)
    figure.set_size_inches(3, 1.7)
    ax.set(position=(0.02, 0.02, 0.96, 0.96))
    ax.set_axis_off()
    if legend := ax.get_legend():
        legend.remove()
    return picture, svg_of(figure)


def _scatter(ax, d, *entries):
    draws = d.sample(_DRAWS, rng=0)
    if np.iscomplexobj(draws):
        pairs, names = np.column_stack([draws.real, draws.imag]), entries
    else:
        pairs = np.array([[draw[entry] for entry in entries] for draw in draws])
        names = [f"x{np.ravel(entry).tolist()}" for entry in entries]
    points, counts = np.unique(pairs, axis=0, return_counts=True)
    ax.scatter(*points.T, s=counts * min(8, 400 / counts.max()), alpha=0.5, linewidths=0)
    ax.set(xlabel=names[0], ylabel=names[1])
    if d.support.is_discrete:
        ax.margins(0.12)
        ax.locator_params(integer=True)


def svg_of(figure, bounds=None):
    text = io.StringIO()
    figure.savefig(text, format="svg", bbox_inches=bounds, metadata={"Date": None})
    return text.getvalue()
