"""SciPy's distributions, as ours. The docstring of `from_scipy` has the table."""

from __future__ import annotations

import inspect
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.distribution import Distribution
from numbadist._core.scipy_names import BY_CLASS, BY_NAME, Moved, number, refuse, scipy_classes
from numbadist._families.continuous.histogram import Histogram
from numbadist._families.continuous.logistic import Logistic
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.truncated_normal import TruncatedNormal
from numbadist._families.discrete.categorical import Categorical
from numbadist._families.discrete.empirical import Empirical
from numbadist._families.discrete.poisson_binomial import PoissonBinomial
from numbadist._wrappers.mixture import MixtureSameFamily
from numbadist._wrappers.transformed import TransformedDistribution
from numbadist._wrappers.truncated import Truncated
from numbadist._wrappers.unlike_mixture import Mixture
from numbadist.transforms import AffineTransform

_WIDEST_TABLE = 2**24


def from_scipy(frozen: Any) -> Distribution:
    """Convert a SciPy distribution to the same distribution in numbadist.

    Parameters
    ----------
    frozen : scipy.stats distribution
        A frozen distribution, such as `stats.gamma(2.5, scale=4.0)`. Array parameters make a
        batch, and `random_state` is ignored. SciPy's newer random variables are accepted too:
        `stats.Normal`, `stats.Uniform`, `stats.Logistic` and `stats.Binomial`, which may be
        shifted, scaled, passed to `stats.truncate` or combined in a `stats.Mixture`.

    Returns
    -------
    Distribution
        The matching family. If SciPy's has a `loc` other than 0 or a `scale` other than 1 that ours
        lacks, the result is a `TransformedDistribution` with an `AffineTransform`. Shifted counts
        are then drawn as floats.

    Raises
    ------
    NotImplementedError
        If the distribution has no counterpart, is your own subclass of SciPy's classes, or comes
        from `make_distribution`.
    ValueError
        If the parameters are invalid, where SciPy would return NaN.
    TypeError
        If the distribution is not frozen.

    Notes
    -----
    Of the 131 univariate families in SciPy 1.17, five are left out. `ksone`, `kstwo` and
    `studentized_range` are distributions of test statistics, which need a separate algorithm for
    each regime or a double integral. `irwinhall` is a sum of terms that cancel. `tukeylambda` has a
    density only through the inverse of its quantile function.

    | SciPy | numbadist |
    |---|---|
    | `norm`, `laplace`, `logistic`, `cauchy` | `Normal`, `Laplace`, `Logistic`, `Cauchy` |
    | `gumbel_r` | `Gumbel` |
    | `halfnorm`, `halfcauchy`, `rayleigh` | `HalfNormal`, `HalfCauchy`, `Rayleigh` |
    | `expon(scale)` | `Exponential(scale=scale)` |
    | `t(df, loc, scale)` | `StudentT(df, loc, scale)` |
    | `uniform(loc, scale)` | `Uniform(loc, loc + scale)` |
    | `triang(c, loc, scale)` | `Triangular(loc, loc + c*scale, loc + scale)` |
    | `truncnorm(a, b, loc, scale)` | `TruncatedNormal(loc, scale, loc + a*scale, loc + b*scale)` |
    | `gamma(a, scale)`, `erlang` | `Gamma(a, scale=scale)` |
    | `chi2(df, scale)` | `Chi2(df)`, or with a scale `Gamma(df/2, scale=2*scale)` |
    | `invgamma(a, scale)` | `InverseGamma(a, scale)` |
    | `levy(scale)` | `InverseGamma(0.5, scale/2)` |
    | `invgauss(mu, scale)`, `wald` | `InverseGaussian(mu*scale, scale)` |
    | `lognorm(s, scale)`, `gibrat` | `LogNormal(log(scale), s)` |
    | `weibull_min(c, scale)` | `Weibull(scale, c)` |
    | `weibull_max`, `gumbel_l` | `Weibull`, `Gumbel`, reflected by an `AffineTransform` |
    | `pareto(b, scale)` | `Pareto(scale, b)` |
    | `genpareto(c, loc, scale)` | `GeneralizedPareto(loc, scale, c)` |
    | `lomax(c, loc, scale)` | `GeneralizedPareto(loc, scale/c, 1/c)` |
    | `genextreme(c, loc, scale)` | `GeneralizedExtremeValue(loc, scale, -c)` |
    | `beta(a, b)`, `powerlaw`, `arcsine` | `Beta(a, b)` |
    | `f`, `ncf`, `ncx2` | `FisherSnedecor`, `NoncentralF`, `NoncentralChi2` |
    | `vonmises(kappa, loc)` | `VonMises(loc, kappa)`. A `scale` is refused. |
    | `burr12`, `fisk` | `Burr`, `LogLogistic` |
    | `burr`, `mielke`, `kappa3` | `Dagum` |
    | `levy_stable` | `LevyStable`. If SciPy's `parameterization` is S0, `loc` is converted. |
    | `bernoulli`, `binom`, `poisson` | `Bernoulli`, `Binomial`, `Poisson` |
    | `logser`, `zipf`, `poisson_binom` | `LogSeries`, `Zipf`, `PoissonBinomial` |
    | `betabinom(n, a, b)` | `BetaBinomial(a, b, n)` |
    | `geom(p)` | `Geometric(p)` plus 1, so `geom(p, loc=-1)` gives the plain family |
    | `nbinom(n, p)` | `NegativeBinomial(n, logits=log((1 - p)/p))`, accurate for a small `p` |
    | `hypergeom(M, n, N)` | `Hypergeometric(n, M - n, N)` |
    | `randint(low, high, loc)` | `DiscreteUniform(low + loc, high + loc)` |
    | `rv_discrete(values=...)` | `Categorical` for integers spanning up to 2²⁴, else `Empirical` |
    | `rv_histogram` | `Histogram`, weighted by the probability of each bin |
    | `multivariate_normal`, `multivariate_t` | `MultivariateNormal`, `MultivariateStudentT` |
    | `wishart`, `invwishart` | `Wishart`, `InverseWishart` |
    | `matrix_normal`, `vonmises_fisher` | `MatrixNormal`, `VonMisesFisher` |
    | `dirichlet`, `multinomial` | `Dirichlet`, `Multinomial` |
    | `dirichlet_multinomial` | `DirichletMultinomial` |
    | `multivariate_hypergeom` | `MultivariateHypergeometric` |

    A singular covariance or scale matrix is refused. Of the families that are not in the table:

    - `skewnorm`, `nct`, `maxwell`, `rice`, `nakagami`, `crystalball`, `skellam` and some forty more
      become the family of the same name, written out in full.
    - `alpha`, `foldnorm`, `loggamma`, `dgamma`, `boltzmann`, `truncpareto` and the like become a
      transform, truncation or mixture of other families.
    - `anglit`, `bradford`, `gausshyper`, `genexpon`, `genhalflogistic`, `powernorm` and
      `wrapcauchy` become families that have no public name.

    Examples
    --------
    >>> import numbadist as nd
    >>> from scipy import stats
    >>> nd.from_scipy(stats.gamma(2.5, scale=4.0))
    Gamma(concentration=2.5, scale=4.0)
    """
    from scipy import stats

    generic = stats.rv_continuous | stats.rv_discrete
    name, theirs = type(frozen).__name__, type(frozen).__module__.startswith("scipy.stats")
    if isinstance(getattr(frozen, "law", None), Distribution):  # it came from to_scipy
        return frozen.law
    if theirs and name in ("rv_sample", "rv_histogram"):
        return from_scipy(frozen())
    if isinstance(getattr(frozen, "dist", None), generic):
        return _univariate(frozen, stats)
    if isinstance(frozen, generic) or (theirs and name.endswith("_gen")):
        raise TypeError(
            "from_scipy: freeze the distribution by calling it with its parameters, as in "
            "stats.norm(0, 1)"
        )
    if theirs and name in BY_CLASS:
        return BY_CLASS[name](frozen)
    if name.endswith("_frozen") or (hasattr(frozen, "ccdf") and hasattr(frozen, "iccdf")):
        refuse(name.removesuffix("_frozen") if name.endswith("_frozen") else repr(frozen))
    raise TypeError(f"from_scipy takes a frozen scipy.stats distribution, got {name}")


def _moved(d: Distribution, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Distribution:
    if np.all(loc == 0) and np.all(scale == 1):
        return d
    return TransformedDistribution(d, AffineTransform(loc, scale))


# Frozen univariate distributions


def _univariate(frozen: Any, stats: ModuleType) -> Distribution:
    family = frozen.dist
    if type(family) is type(getattr(stats, "poisson_binom", None)):
        return _poisson_binomial(*frozen.args, **frozen.kwds)
    names = (family.shapes or "").replace(",", " ").split()
    given = dict(zip([*names, "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    values = {"loc": 0, "scale": 1} | {name: number(value) for name, value in given.items()}
    if type(family).__name__ == "rv_sample":
        return _tabulated(family.xk, family.pk, values["loc"])
    if type(family) is stats.rv_histogram:
        return _histogram(family, values["loc"], values["scale"])

    # A user's own family may borrow a name, or narrow the support of one of SciPy's.
    original = getattr(stats, family.name, None)
    same = type(original) is type(family) and (original.a, original.b) == (family.a, family.b)  # type: ignore[union-attr]
    if not (same and family.name in BY_NAME):
        refuse(f"scipy.stats.{family.name}" if same else f"the family {type(family).__name__}")
    if getattr(family, "parameterization", "S1") == "S0":
        values["loc"] = values["loc"] - _stable_shift(**values)
    build = BY_NAME[family.name]
    taken = inspect.signature(build).parameters
    with np.errstate(all="ignore"):
        if np.isnan(frozen.support()).any():
            raise ValueError(f"from_scipy: invalid parameters for {family.name}: {given}")
        built = build(**{name: values[name] for name in taken})
        d = _moved(*built) if isinstance(built, Moved) else built
    d = _moved(d, **{name: values[name] for name in ("loc", "scale") if name not in taken})
    shape = np.broadcast_shapes(*map(np.shape, values.values()))
    return d if d.batch_shape == shape else d.expand(shape)


def _stable_shift(alpha: Any, beta: Any, loc: Any, scale: Any) -> Any:
    """A stable law's location in Nolan's parameterization S0, less that in S1."""
    slope = np.where(alpha == 1, 2 / np.pi * np.log(scale), np.tan(np.pi / 2 * alpha))
    return number(beta * scale * slope)


def _tabulated(points: np.ndarray, masses: np.ndarray, loc: Any) -> Distribution:
    lowest = min(points.min(), 0) if points.max() < _WIDEST_TABLE else points.min()
    if (points != np.floor(points)).any() or points.max() - lowest >= _WIDEST_TABLE:
        if points.dtype.kind != "f" and max(-int(points.min()), int(points.max())) > 2**53:
            refuse("a table of integers beyond 2**53 that span more than 2**24")
        return _moved(Empirical(points.astype(np.float64), masses.astype(np.float64)), loc)
    probs = np.bincount((points - lowest).astype(np.int64), masses)
    return _moved(Categorical(probs), loc + number(lowest))


def _poisson_binomial(p: ArrayLike, loc: ArrayLike = 0) -> Distribution:
    d = PoissonBinomial(np.asarray(p, np.float64))
    return _moved(d.expand(np.broadcast_shapes(d.batch_shape, np.shape(loc))), number(loc))


def _histogram(family: Any, loc: ArrayLike, scale: ArrayLike) -> Distribution:
    """SciPy has no public way to the bins. It pads their densities with a 0 at each end."""
    if not np.all(np.greater(scale, 0)):
        raise ValueError(f"from_scipy: invalid parameters for a histogram: scale={scale!r}")
    edges = np.asarray(family._hbins, np.float64)
    moved = np.expand_dims(loc, -1) + np.expand_dims(scale, -1) * edges
    return Histogram(family._hpdf[1:-1] * np.diff(edges), moved)


# Random variables that are made from others


def _shifted(variable: Any) -> Distribution:
    """SciPy has no public way to the variable that it has shifted or truncated."""
    d, loc, scale = from_scipy(variable._dist), number(variable.loc), number(variable.scale)
    if isinstance(d, Normal | Logistic):
        return type(d)(number(loc + scale * d.loc), number(abs(scale) * d.scale))
    return _moved(d, loc, scale)


def _truncated(variable: Any) -> Distribution:
    d, low, high = from_scipy(variable._dist), number(variable.lb), number(variable.ub)
    if isinstance(d, Normal):
        return TruncatedNormal(number(d.loc), number(d.scale), low, high)
    return Truncated(d, low, high)


def _mixture(variable: Any) -> Distribution:
    first, *rest = parts = [from_scipy(part) for part in variable.components]
    if hasattr(first, "base_dist") or any(type(part) is not type(first) for part in rest):
        return Mixture(parts, variable.weights)
    stacked = {name: [part.params[name] for part in parts] for name in first.params}
    return MixtureSameFamily(Categorical(variable.weights), first.replace(**stacked))


scipy_classes(
    Mixture=_mixture, ShiftedScaledDistribution=_shifted, TruncatedDistribution=_truncated
)
