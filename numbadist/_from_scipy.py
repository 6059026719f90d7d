"""SciPy's distributions, as ours. docs/scipy.md has the table."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

import numbadist as nd
from numbadist._core.distribution import Distribution

_WIDEST_TABLE = 2**24


def from_scipy(frozen: Any) -> Distribution:
    """The same law as a frozen `scipy.stats` distribution, or as one of its random variables.

    A `loc` or a `scale` that our family lacks makes the result a `TransformedDistribution`. A law
    that has no counterpart raises NotImplementedError, and invalid parameters raise ValueError.

    >>> from scipy import stats
    >>> from_scipy(stats.gamma(2.5, scale=4.0))
    Gamma(concentration=2.5, scale=4.0)
    """
    from scipy import stats

    generic = stats.rv_continuous | stats.rv_discrete
    name, theirs = type(frozen).__name__, type(frozen).__module__.startswith("scipy.stats")
    if theirs and name == "rv_sample":
        return from_scipy(frozen())
    if isinstance(getattr(frozen, "dist", None), generic):
        return _univariate(frozen, stats)
    if isinstance(frozen, generic) or (theirs and name.endswith("_gen")):
        raise TypeError(
            "from_scipy: freeze the distribution by calling it with its parameters, as in "
            "stats.norm(0, 1)"
        )
    if theirs and name in _BY_CLASS:
        return _BY_CLASS[name](frozen)
    if name.endswith("_frozen") or (hasattr(frozen, "ccdf") and hasattr(frozen, "iccdf")):
        _refuse(name.removesuffix("_frozen") if name.endswith("_frozen") else repr(frozen))
    raise TypeError(f"from_scipy takes a frozen scipy.stats distribution, got {name}")


def _refuse(law: str) -> NoReturn:
    raise NotImplementedError(f"from_scipy: numbadist has no counterpart of {law}")


def _number(value: Any) -> Any:
    """In 64 bits, as SciPy computes. A Python number keeps our fast path for scalars."""
    array = np.asarray(value)
    array = array.astype(np.int64 if array.dtype.kind in "biu" else np.float64)
    return array if array.ndim else array.item()


def _moved(d: Distribution, loc: Any = 0, scale: Any = 1) -> Distribution:
    if np.all(loc == 0) and np.all(scale == 1):
        return d
    return nd.TransformedDistribution(d, nd.AffineTransform(loc, scale))


# Frozen univariate distributions


def _univariate(frozen: Any, stats: Any) -> Distribution:
    family = frozen.dist
    names = (family.shapes or "").replace(",", " ").split()
    given = dict(zip([*names, "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    values = {"loc": 0, "scale": 1} | {name: _number(value) for name, value in given.items()}
    if type(family).__name__ == "rv_sample":
        return _tabulated(family.xk, family.pk, values["loc"])

    # A user's own family may borrow a name, or narrow the support of one of SciPy's.
    original = getattr(stats, family.name, None)
    same = type(original) is type(family) and (original.a, original.b) == (family.a, family.b)  # type: ignore[union-attr]
    if not (same and family.name in _FAMILIES):
        _refuse(f"scipy.stats.{family.name}" if same else f"the family {type(family).__name__}")
    build = _FAMILIES[family.name]
    taken = inspect.signature(build).parameters
    with np.errstate(all="ignore"):
        if np.isnan(frozen.support()).any():
            raise ValueError(f"from_scipy: invalid parameters for {family.name}: {given}")
        d = build(**{name: values[name] for name in taken})
    d = _moved(d, **{name: values[name] for name in ("loc", "scale") if name not in taken})
    shape = np.broadcast_shapes(*map(np.shape, values.values()))
    return d if d.batch_shape == shape else d.expand(shape)


def _tabulated(points: np.ndarray, masses: np.ndarray, loc: Any) -> Distribution:
    lowest = min(points.min(), 0) if points.max() < _WIDEST_TABLE else points.min()
    if (points != np.floor(points)).any() or points.max() - lowest >= _WIDEST_TABLE:
        _refuse("a table whose values are not integers, or span more than 2**24")
    probs = np.bincount((points - lowest).astype(np.int64), masses)
    return _moved(nd.Categorical(probs), loc + _number(lowest))


def _chi2(df: Any, scale: Any) -> Distribution:
    return nd.Chi2(df) if np.all(scale == 1) else nd.Gamma(df / 2, scale=2 * scale)


def _von_mises(kappa: Any, loc: Any, scale: Any) -> Distribution:
    if np.any(scale != 1):
        _refuse("scipy.stats.vonmises with a scale: a turn is 2π here")
    return nd.VonMises(loc, kappa)


# Arguments have SciPy's names. A `loc` or `scale` that is not among them is applied afterwards.
_FAMILIES: dict[str, Callable[..., Distribution]] = {
    "arcsine": lambda: nd.Beta(0.5, 0.5),
    "beta": lambda a, b: nd.Beta(a, b),
    "cauchy": lambda loc, scale: nd.Cauchy(loc, scale),
    "chi2": _chi2,
    "erlang": lambda a, scale: nd.Gamma(a, scale=scale),
    "expon": lambda scale: nd.Exponential(scale=scale),
    "f": lambda dfn, dfd: nd.FisherSnedecor(dfn, dfd),
    "gamma": lambda a, scale: nd.Gamma(a, scale=scale),
    "genextreme": lambda c, loc, scale: nd.GeneralizedExtremeValue(loc, scale, -c),
    "genpareto": lambda c, loc, scale: nd.GeneralizedPareto(loc, scale, c),
    "gibrat": lambda scale: nd.LogNormal(_number(np.log(scale)), 1.0),
    "gumbel_l": lambda loc, scale: _moved(nd.Gumbel(), loc, -scale),
    "gumbel_r": lambda loc, scale: nd.Gumbel(loc, scale),
    "halfcauchy": lambda scale: nd.HalfCauchy(scale),
    "halfnorm": lambda scale: nd.HalfNormal(scale),
    "invgamma": lambda a, scale: nd.InverseGamma(a, scale),
    "invgauss": lambda mu, scale: nd.InverseGaussian(mu * scale, scale),
    "laplace": lambda loc, scale: nd.Laplace(loc, scale),
    "levy": lambda scale: nd.InverseGamma(0.5, scale / 2),
    "logistic": lambda loc, scale: nd.Logistic(loc, scale),
    "lognorm": lambda s, scale: nd.LogNormal(_number(np.log(scale)), s),
    "lomax": lambda c, loc, scale: nd.GeneralizedPareto(loc, scale / c, 1 / c),
    "ncf": lambda dfn, dfd, nc: nd.NoncentralF(dfn, dfd, nc),
    "ncx2": lambda df, nc: nd.NoncentralChi2(df, nc),
    "norm": lambda loc, scale: nd.Normal(loc, scale),
    "pareto": lambda b, scale: nd.Pareto(scale, b),
    "powerlaw": lambda a: nd.Beta(a, 1.0),
    "rayleigh": lambda scale: nd.Rayleigh(scale),
    "t": lambda df, loc, scale: nd.StudentT(df, loc, scale),
    "triang": lambda c, loc, scale: nd.Triangular(loc, loc + c * scale, loc + scale),
    "truncnorm": lambda a, b, loc, scale: nd.TruncatedNormal(
        loc, scale, loc + a * scale, loc + b * scale
    ),
    "uniform": lambda loc, scale: nd.Uniform(loc, loc + scale),
    "vonmises": _von_mises,
    "wald": lambda scale: nd.InverseGaussian(scale, scale),
    "weibull_max": lambda c, loc, scale: _moved(nd.Weibull(scale, c), loc, -1.0),
    "weibull_min": lambda c, scale: nd.Weibull(scale, c),
    "bernoulli": lambda p: nd.Bernoulli(p),
    "betabinom": lambda n, a, b: nd.BetaBinomial(a, b, n),
    "binom": lambda n, p: nd.Binomial(n, p),
    "geom": lambda p, loc: _moved(nd.Geometric(p), loc + 1),
    "hypergeom": lambda M, n, N: nd.Hypergeometric(n, M - n, N),
    "logser": lambda p: nd.LogSeries(p),
    # 1 - p would lose the digits of a small p.
    "nbinom": lambda n, p: nd.NegativeBinomial(n, logits=_number(np.log1p(-p) - np.log(p))),
    "poisson": lambda mu: nd.Poisson(mu),
    "randint": lambda low, high, loc: nd.DiscreteUniform(low + loc, high + loc),
    "zipf": lambda a: nd.Zipf(a),
}


# Multivariate distributions, and random variables


def _multinomial(frozen: Any) -> Distribution:
    if np.any(frozen.npcond):
        raise ValueError(f"from_scipy: invalid parameters for multinomial: {frozen.n}, {frozen.p}")
    return nd.Multinomial(_number(frozen.n), frozen.p)


def _multivariate_t(frozen: Any) -> Distribution:
    factor = nd.MultivariateNormal(frozen.loc, frozen.shape).scale_tril
    return nd.MultivariateStudentT(frozen.df, frozen.loc, factor)


def _shifted(variable: Any) -> Distribution:
    """SciPy has no public way to the variable that it has shifted or truncated."""
    d, loc, scale = from_scipy(variable._dist), _number(variable.loc), _number(variable.scale)
    if isinstance(d, nd.Normal | nd.Logistic):
        return type(d)(_number(loc + scale * d.loc), _number(abs(scale) * d.scale))
    return _moved(d, loc, scale)


def _truncated(variable: Any) -> Distribution:
    d, low, high = from_scipy(variable._dist), _number(variable.lb), _number(variable.ub)
    if isinstance(d, nd.Normal):
        return nd.TruncatedNormal(_number(d.loc), _number(d.scale), low, high)
    return nd.Truncated(d, low, high)


def _mixture(variable: Any) -> Distribution:
    first, *rest = parts = [from_scipy(part) for part in variable.components]
    if hasattr(first, "base_dist") or any(type(part) is not type(first) for part in rest):
        _refuse("a Mixture whose components are not all of one family")
    stacked = {name: [part.params[name] for part in parts] for name in first.params}
    return nd.MixtureSameFamily(nd.Categorical(variable.weights), first.replace(**stacked))


_BY_CLASS: dict[str, Callable[[Any], Distribution]] = {
    "dirichlet_frozen": lambda f: nd.Dirichlet(_number(f.alpha)),
    "dirichlet_multinomial_frozen": lambda f: nd.DirichletMultinomial(
        _number(f.alpha), _number(f.n)
    ),
    "multinomial_frozen": _multinomial,
    "multivariate_hypergeom_frozen": lambda f: nd.MultivariateHypergeometric(f.m, _number(f.n)),
    "multivariate_normal_frozen": lambda f: nd.MultivariateNormal(f.mean, f.cov),
    "multivariate_t_frozen": _multivariate_t,
    "wishart_frozen": lambda f: nd.Wishart(f.df, f.scale),
    "Binomial": lambda x: nd.Binomial(_number(x.n), _number(x.p)),
    "Logistic": lambda x: nd.Logistic(),
    "Mixture": _mixture,
    "Normal": lambda x: nd.Normal(_number(x.mu), _number(x.sigma)),
    "ShiftedScaledDistribution": _shifted,
    "StandardNormal": lambda x: nd.Normal(),
    "TruncatedDistribution": _truncated,
    "Uniform": lambda x: nd.Uniform(_number(x.a), _number(x.b)),
}
