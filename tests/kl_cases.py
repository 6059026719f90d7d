"""Two members of each family that has a divergence, in each of its forms."""

import numpy as np

import numbadist as nd
from numbadist._kl.registry import RULES

_SPREADS = [[2.0, 0.5, -0.25], [0.5, 1.0, 0.125], [-0.25, 0.125, 3.0]], (np.eye(3) + 0.25).tolist()
_LOWER = tuple(np.tril(matrix).tolist() for matrix in _SPREADS)
_MATRICES = [
    {"covariance_matrix": _SPREADS},
    {"precision_matrix": _SPREADS},
    {"scale_tril": _LOWER},
]
_LOCS = {"loc": ([0.5, -1.0, 2.0], [0.25, 0.5, 1.0])}
_SCALE = {"scale": (0.7, 1.6)}
_LOCATED = [{"loc": (0.4, -0.3)} | _SCALE]
_ODDS = [{"probs": (0.3, 0.55)}, {"logits": (0.8, -2.5)}]
_UNITS = [{"rate": (1.7, 0.6)}, {"scale": (0.4, 1.3)}]
_WEIGHTS = [
    {"probs": ([1.0, 3.0, 0.5], [0.2, 0.3, 0.5])},
    {"logits": ([0.5, -2.0, 1.0], [3.0, 2.5, 4.5])},
]
_SHAPE = {"concentration": (2.6, 1.4)}

FORMS = {
    **dict.fromkeys(("Normal", "LogNormal", "Laplace", "Cauchy", "Gumbel", "Logistic"), _LOCATED),
    **dict.fromkeys(("HalfNormal", "HalfCauchy", "Rayleigh"), (_SCALE,)),
    **dict.fromkeys(("Bernoulli", "Geometric", "ContinuousBernoulli"), _ODDS),
    **dict.fromkeys(("Categorical", "OneHotCategorical"), _WEIGHTS),
    "OneHotCategoricalStraightThrough": _WEIGHTS,
    "Exponential": _UNITS,
    "Gamma": [_SHAPE | unit for unit in _UNITS],
    "Chi2": [{"df": (3.5, 6.0)}],
    "InverseGamma": [{"concentration": (4.5, 2.5), "rate": (1.7, 0.6)}],
    "InverseGaussian": [{"loc": (0.8, 1.5)} | _SHAPE],
    "VonMises": [{"loc": (2.5, -2.0)} | _SHAPE],
    "Weibull": [_SCALE | _SHAPE],
    "Pareto": [{"scale": (0.3, 0.1), "alpha": (4.5, 1.5)}],
    "Uniform": [{"low": (0.2, -0.5), "high": (0.9, 1.5)}],
    "TruncatedNormal": [_LOCATED[0] | {"low": (0.2, -0.5), "high": (0.9, 1.5)}],
    "Beta": [{"concentration1": (2.5, 0.6), "concentration0": (1.75, 3.0)}],
    "Poisson": [{"rate": (2.5, 0.7)}],
    "Binomial": [{"total_count": (7, 7)} | odds for odds in _ODDS],
    "NegativeBinomial": [{"total_count": (2.5, 2.5)} | odds for odds in _ODDS],
    "Multinomial": [{"total_count": (5, 5)} | weights for weights in _WEIGHTS],
    "Dirichlet": [{"concentration": ([0.3, 2.0, 11.0], [1.5, 0.7, 4.0])}],
    "LKJCholesky": [{"dim": (4, 4)} | _SHAPE],
    "LogisticNormal": [_LOCS | {"scale": ([0.5, 1.0, 2.0], [1.5, 0.7, 1.0])}],
    "MultivariateNormal": [_LOCS | matrix for matrix in _MATRICES],
    "Wishart": [{"df": (2.5, 6.0)} | matrix for matrix in _MATRICES],
    "LowRankMultivariateNormal": [
        _LOCS
        | {"cov_factor": ([[1.0, 0.5], [-0.5, 2.0], [0.3, 0.1]], [[0.4], [1.0], [-2.0]])}
        | {"cov_diag": ([0.5, 1.0, 2.0], [1.5, 0.7, 1.0])}
    ],
}
PAIRS = [(p.__name__, q.__name__) for p, q in RULES if {p.__name__, q.__name__} <= set(FORMS)]


def members(family, side):
    """The first or the second member of a family, in each form."""
    return [(family, {k: pair[side] for k, pair in form.items()}) for form in FORMS[family]]


def build(law, **options):
    return getattr(nd, law[0])(**law[1], **options)
