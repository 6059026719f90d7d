"""A typical law of every exported family, which the dashboard and the races take as their cases."""

import inspect

import numpy as np

import numbadist as nd

_K = 5
_WEIGHTS = np.linspace(1.0, 3.0, _K)
_PROBS, _COVARIANCE = _WEIGHTS / _WEIGHTS.sum(), np.eye(_K) + 0.3
_AT = {"loc": 1.0, "scale": 2.0}

UNIVARIATE = {
    "Beta": {"concentration1": 2.5, "concentration0": 4.0},
    "Cauchy": _AT,
    "Chi2": {"df": 5.0},
    "ContinuousBernoulli": {"logits": -2.0},
    "Exponential": {"rate": 0.5},
    "FisherSnedecor": {"df1": 5.0, "df2": 9.0},
    "Gamma": {"concentration": 2.5, "rate": 0.5},
    "GeneralizedExtremeValue": _AT | {"concentration": 0.2},
    "GeneralizedPareto": _AT | {"concentration": 0.2},
    "Gumbel": _AT,
    "HalfCauchy": {"scale": 2.0},
    "HalfNormal": {"scale": 2.0},
    "InverseGamma": {"concentration": 3.5, "rate": 2.0},
    "InverseGaussian": {"loc": 1.5, "concentration": 2.0},
    "Kumaraswamy": {"concentration1": 2.5, "concentration0": 3.5},
    "Laplace": _AT,
    "LogNormal": {"loc": 1.0, "scale": 0.7},
    "Logistic": _AT,
    "NoncentralChi2": {"df": 3.0, "noncentrality": 4.0},
    "NoncentralF": {"df1": 3.0, "df2": 9.0, "noncentrality": 4.0},
    "Normal": _AT,
    "Pareto": {"scale": 2.0, "alpha": 3.5},
    "Rayleigh": {"scale": 2.0},
    "RelaxedBernoulli": {"temperature": 0.7, "logits": 1.0},
    "StudentT": {"df": 5.0} | _AT,
    "Triangular": {"low": -1.0, "peak": 0.3, "high": 2.0},
    "TruncatedNormal": _AT | {"low": -1.0, "high": 5.0},
    "Uniform": {"low": -1.0, "high": 2.0},
    "VonMises": {"loc": 0.1, "concentration": 4.0},
    "Weibull": {"scale": 2.0, "concentration": 1.7},
    "Bernoulli": {"probs": 0.3},
    "BetaBinomial": {"concentration1": 2.5, "concentration0": 3.5, "total_count": 50},
    "Binomial": {"total_count": 100, "probs": 0.3},
    "DiscreteUniform": {"low": 0, "high": 1000},
    "Geometric": {"probs": 0.2},
    "Hypergeometric": {"good": 300, "bad": 500, "total_count": 100},
    "LogSeries": {"probs": 0.8},
    "NegativeBinomial": {"total_count": 3.5, "probs": 0.7},
    "NegativeBinomial2": {"loc": 12.0, "concentration": 3.5},
    "Poisson": {"rate": 12.0},
    "Zipf": {"power": 2.5},
}
OTHERS = {
    "Categorical": {"probs": _PROBS},
    "ComplexNormal": _AT,
    "Dirichlet": {"concentration": _WEIGHTS},
    "DirichletMultinomial": {"concentration": _WEIGHTS, "total_count": 50},
    "LKJCholesky": {"dim": _K, "concentration": 1.5},
    "LogisticNormal": {"loc": _PROBS, "scale": _WEIGHTS},
    "LowRankMultivariateNormal": {
        "loc": _PROBS,
        "cov_factor": _COVARIANCE[:, :2],
        "cov_diag": _WEIGHTS,
    },
    "Multinomial": {"total_count": 50, "probs": _PROBS},
    "MultivariateHypergeometric": {"colors": (40 * _WEIGHTS).astype(int), "total_count": 50},
    "MultivariateNormal": {"loc": _PROBS, "covariance_matrix": _COVARIANCE},
    "MultivariateStudentT": {"df": 5.0, "loc": _PROBS, "scale_tril": np.tril(_COVARIANCE)},
    "OneHotCategorical": {"probs": _PROBS},
    "OneHotCategoricalStraightThrough": {"probs": _PROBS},
    "RelaxedOneHotCategorical": {"temperature": 0.7, "probs": _PROBS},
    "Wishart": {"df": _K + 2.0, "covariance_matrix": _COVARIANCE},
}
WRAPPERS = {
    "Censored": lambda: nd.Censored(nd.Normal(), -1.0, 2.0),
    "Independent": lambda: nd.Independent(nd.Normal(_PROBS, 1.0), 1),
    "MixtureSameFamily": lambda: nd.MixtureSameFamily(nd.Categorical(_PROBS), nd.Normal(_WEIGHTS)),
    "TransformedDistribution": lambda: nd.TransformedDistribution(nd.Normal(), nd.TanhTransform()),
    "Truncated": lambda: nd.Truncated(nd.Gamma(2.5, 0.5), 1.0, 9.0),
    "ZeroInflated": lambda: nd.ZeroInflated(nd.Poisson(12.0), 0.2),
}
PARAMS = UNIVARIATE | OTHERS

FAMILIES = [
    name
    for name, member in inspect.getmembers(nd, inspect.isclass)
    if issubclass(member, nd.Distribution) and member is not nd.Distribution
]
if missing := set(FAMILIES) - set(PARAMS) - set(WRAPPERS):
    raise KeyError(f"these families need a typical law in {__name__}: {sorted(missing)}")


def law(name):
    return WRAPPERS[name]() if name in WRAPPERS else getattr(nd, name)(**PARAMS[name])


def varied(params, size, dtype=np.float64):
    """An array for each real parameter, within a tenth of its typical value."""
    rng = np.random.default_rng(0)
    return {
        name: (value * rng.uniform(0.9, 1.1, size)).astype(dtype) if type(value) is float else value
        for name, value in params.items()
    }
