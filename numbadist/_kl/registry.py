"""The public functions, and the choice of a rule for two families."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from numbadist._core.calls import Gradient
from numbadist._core.deferral import extension, lazily
from numbadist._core.distribution import Distribution, Floats
from numbadist._core.overrides import DENSITY, cannot_honour

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Gradients = tuple[Gradient, Gradient]
Families = tuple[type, type]


class Rule(NamedTuple):
    divergence: Callable[[Any, Any], Any]
    gradient: Callable[[Any, Any], Gradients] | None


RULES: dict[Families, Rule] = {}
OR_NUMERICAL = "pass numerical=True if both laws are univariate"


def kl_divergence(p: Distribution, q: Distribution, *, numerical: bool = False) -> Floats:
    r"""Return the Kullback-Leibler divergence KL(p ‖ q), in nats.

    $$\mathrm{KL}(p \,\|\, q) = \mathrm{E}_p\left[\log p(X) - \log q(X)\right]$$

    Parameters
    ----------
    p, q : Distribution
        The two distributions. The expectation is taken under `p`. Their batches are broadcast
        together.
    numerical : bool, default False
        If True, two univariate distributions that have no formula are integrated or summed
        numerically. These may be wrappers or your own families. A pair that has a formula still
        uses it.

    Returns
    -------
    array
        The divergence for each element of the batch. It is inf where `p` has probability outside
        the support of `q`.

    Raises
    ------
    NotImplementedError
        If the pair has no formula and `numerical` is False. `register_kl` adds a formula. Nothing
        is ever estimated from random draws.

    Notes
    -----
    **Pairs with a formula.** Every pair that torch has is included, and each has a gradient. These
    families have a formula for two of their own members:

    - Continuous: Beta, Cauchy, Chi2, ComplexNormal, ContinuousBernoulli, Exponential, Gamma,
      Gumbel, HalfCauchy, HalfNormal, InverseGamma, InverseGaussian, Laplace, LogNormal, Normal,
      Pareto, Rayleigh, TruncatedNormal, Uniform, VonMises and Weibull.
    - Discrete: Bernoulli, Binomial, Categorical, Geometric, Poisson, and NegativeBinomial if
      `total_count` is the same.
    - Multivariate: Dirichlet, LKJCholesky, LogisticNormal, LowRankMultivariateNormal, Multinomial,
      MultivariateNormal, OneHotCategorical and Wishart.
    - Wrappers: Independent if `reinterpreted_batch_ndims` is the same, and TransformedDistribution
      if the transforms are equal and bijective.

    For two different families, find that of `q` in this list. The families of `p` follow it.

    - **Beta** or **Pareto**: Uniform.
    - **Chi2**, **Exponential** or **Gamma**: each other, Beta, HalfNormal, InverseGamma, LogNormal,
      Pareto, Rayleigh, Uniform and Weibull. Exponential also takes ContinuousBernoulli.
    - **ContinuousBernoulli**: Beta and Uniform.
    - **Gumbel**: Chi2, Exponential, Gamma, Laplace, Normal and Uniform.
    - **HalfNormal**: Beta, Chi2, ContinuousBernoulli, Exponential, Gamma, InverseGamma, Pareto,
      Rayleigh and Uniform.
    - **Laplace**: Normal and Uniform.
    - **LogNormal**: Pareto and Weibull.
    - **Normal**: Beta, Chi2, ContinuousBernoulli, Exponential, Gamma, Gumbel, HalfNormal,
      InverseGamma, Laplace, Logistic, Pareto, Rayleigh and Uniform.
    - **Rayleigh**: Beta, Chi2, Exponential, Gamma, HalfNormal, InverseGamma, Pareto and Uniform.
    - **Uniform**: Beta and ContinuousBernoulli.
    - **Bernoulli** or **Binomial**: each other, and Poisson.
    - **Poisson**: Bernoulli.
    - **Multinomial** or **OneHotCategorical**: each other.
    - **MultivariateNormal**, **LowRankMultivariateNormal** or `Independent(Normal(...), 1)`: each
      other. A diagonal covariance is expanded to a full matrix for this.

    Two continuous families from this list also give inf if the support of `p` can never lie within
    that of `q`, as for a Normal against a Gamma.

    **Accuracy of the formulas.** Within a family, the divergence is exactly 0 for equal parameters
    and is never negative. `tests/kl/test_kl_values.py` holds it to a relative error of 1e-11
    against mpmath, for parameters from 1e-300 to 1e300 and for parameters that differ by only 1e-9.
    These cases keep fewer digits:

    - For two different families other than Gamma, Exponential and Chi2, and for binomials with
      unequal counts, the error is about 1e-16 of the largest term in the entropy and cross-entropy.
    - For matrices that must be factored, or `probs` against `logits`, the relative error is about
      1e-15/δ if the parameters differ by a fraction δ.
    - For two LowRankMultivariateNormal distributions in more than 32 dimensions, where no full
      matrix is formed, the error is about 1e-16 of the trace and log determinants.

    Precision, devices and unchecked parameters are treated as they are for a density. Pairs of
    Normal or of LogNormal distributions are computed in float32 if they are float32. Other float32
    results are rounded from float64.

    **Numerical integration.** The absolute error is usually about 1e-12 of the mean of
    |log p| + |log q|, and is larger if `p` is narrow compared with its distance from 0.

    - The result is inf if `p` has probability in a gap between the components of `q`, if only one
      of the two is discrete, or if the integral diverges as a power law, as for a Cauchy against a
      Normal.
    - It is NaN if about 1e-9 or more of the divergence lies within rounding error of an end of the
      support, as at the pole of `Beta(2, 0.5)`; if the quartiles of `p` are closer together than
      2e-9 of its median; or if `q` has a peak that is too narrow for the integration to find.
    - A gap in the support of your own `Family` gives inf if an integration point falls in it, and
      otherwise NaN. It may go unnoticed if `p` gives it a probability below about 1e-9, or if `p`
      is far narrower than `q`.
    - `NotImplementedError` is raised for a density that also has point masses, such as a censored
      one, for VonMises and ComplexNormal, and if the integral or sum does not converge.

    **Differences from torch 2.14.**

    | Case | Here | torch |
    |---|---|---|
    | Uniform(0, 1) against a ContinuousBernoulli, or the reverse | finite | inf |
    | Poisson(0) against a Bernoulli or a Binomial | finite | inf |
    | Poisson(0) against a Poisson | finite | NaN |
    | Geometric(1) against itself | 0 | inf |
    | Binomial against one with more trials | finite, in bounded time | not implemented |
    | Binomial with `probs` of 0 against one with fewer trials | finite | inf |
    | Gamma(1e15, 1e15) against Gamma(2e15, 2e15) | 0.1534 | 4.0 |
    | The gradient for `p`, with two Wisharts | available | missing |
    | Equal transforms that are not bijective | not implemented | that of the bases, too large |
    | Kumaraswamy against itself | not implemented | 0 |

    Examples
    --------
    >>> import numbadist as nd
    >>> nd.kl_divergence(nd.Normal([0.0, 1.0, 2.0]), nd.Normal())
    array([0. , 0.5, 2. ])
    """
    if numerical:
        return _by_rule_or_numerically(kl_divergence, p, q)
    divergence = _rule(type(p), type(q)).divergence
    if p._lazy or q._lazy:
        return lazily().over_batches("kl_divergence", kl_divergence, p, q)
    return divergence(p, q)


def grad_kl_divergence(p: Distribution, q: Distribution, *, numerical: bool = False) -> Gradients:
    """Return the partial derivatives of `kl_divergence` with respect to both sets of parameters.

    Parameters
    ----------
    p, q : Distribution
        The two distributions, as for `kl_divergence`.
    numerical : bool, default False
        If True, two univariate distributions are integrated numerically when they have no formula,
        or one with no gradient. That takes a few integrals for each scalar parameter.

    Returns
    -------
    by_p, by_q : dict
        The derivatives for the parameters of `p` and for those of `q`, with the keys and shapes of
        `grad_log_prob`. Nothing is summed over the batch.

    Notes
    -----
    - An infinite divergence has a gradient of 0. In an `Independent`, one infinite term makes the
      gradient 0 for its whole event.
    - At the end of a parameter's range the derivative is one-sided. It is -inf for a probability
      or Poisson rate of `p` that is 0. If that of `q` is 0 too, the log of their ratio counts as 0.
    - For two different families, if a derivative of the entropy of `p` overflows, as it does at a
      concentration below 1e-154, that entry is infinite whatever the other terms are.
    - A `TransformedDistribution` has entries only for its base, because the divergence does not
      depend on a transform that both distributions share.
    - If one concentration of a Beta or Dirichlet is r times the sum of the others, its derivative
      has a relative error of up to 1e-16·r.
    - With numerical integration, an entry is NaN if its parameter moves a jump inside the support,
      moves an end where the integrand is singular, or gives mass to a point that had none.

    Examples
    --------
    >>> import numbadist as nd
    >>> by_p, by_q = nd.grad_kl_divergence(nd.Normal([0.0, 1.0, 2.0]), nd.Normal())
    >>> by_p["loc"]
    array([0., 1., 2.])
    """
    if numerical:
        return _by_rule_or_numerically(grad_kl_divergence, p, q)
    gradient = _rule(type(p), type(q)).gradient
    if gradient is None:
        raise NotImplementedError(
            f"the rule for {named(type(p), type(q))} has no gradient: "
            f"give one as register_kl(..., grad=function), or {OR_NUMERICAL}"
        )
    if p._lazy or q._lazy:
        return lazily().over_batches("grad_kl_divergence", grad_kl_divergence, p, q)
    return gradient(p, q)


def _by_rule_or_numerically(function: Callable[..., T], p: Distribution, q: Distribution) -> T:
    """A rule may also decline a pair once it has seen it, as when two transforms differ."""
    if getattr(p, "_lazy", False) or getattr(q, "_lazy", False):
        each = functools.partial(function, numerical=True)
        return lazily().over_batches(function.__name__, each, p, q)
    try:
        return function(p, q)
    except NotImplementedError:
        if p.event_shape or q.event_shape:
            raise
    return getattr(extension("_wrappers.numerical_kl"), function.__name__)(p, q)


def register_kl(
    type_p: type, type_q: type, *, grad: Callable[[Any, Any], Gradients] | None = None
) -> Callable[[F], F]:
    """Register a formula for the KL divergence between two families.

    Use this as a decorator on a function of `(p, q)` that returns the divergence.

    Parameters
    ----------
    type_p, type_q : type
        The classes of `p` and `q`. The formula also applies to them inside wrappers, and to
        subclasses that do not override the density.
    grad : callable, optional
        A function of `(p, q)` that returns the two dicts of `grad_kl_divergence`. Without it, that
        function raises `NotImplementedError` for this pair, unless it is asked to integrate.

    Returns
    -------
    callable
        The decorator, which returns your function unchanged.

    Notes
    -----
    If several formulas apply, the most specific is used. If one is more specific for `p` and
    another for `q`, the first is used, with a `RuntimeWarning`. Registering a pair again replaces
    its formula and its gradient.

    Examples
    --------
    >>> import numpy as np
    >>> import numbadist as nd
    >>> class Die(nd.DiscreteUniform):
    ...     pass
    >>> @nd.register_kl(Die, Die)
    ... def between_dice(p, q):
    ...     fits = (p.low >= q.low) & (p.high <= q.high)
    ...     return np.where(fits, q.entropy() - p.entropy(), np.inf)
    >>> round(float(nd.kl_divergence(Die(1, 4), Die(1, 7))), 4)
    0.6931
    """
    for name, family in (("type_p", type_p), ("type_q", type_q)):
        if not (isinstance(family, type) and issubclass(family, Distribution)):
            raise TypeError(f"register_kl: {name} must be a Distribution subclass, got {family!r}")
    if grad is not None and not callable(grad):
        raise TypeError(f"register_kl: grad must be a function, got {grad!r}")

    def register(function: F) -> F:
        if not callable(function):
            raise TypeError(f"register_kl: a rule must be a function, got {function!r}")
        RULES[type_p, type_q] = Rule(function, grad)
        return function

    return register


def named(type_p: type, type_q: type) -> str:
    return f"KL({type_p.__name__} || {type_q.__name__})"


def _rule(type_p: type, type_q: type) -> Rule:
    return RULES.get((type_p, type_q)) or _inherited_rule(type_p, type_q)


def _inherited_rule(type_p: type, type_q: type) -> Rule:
    for name, family in (("p", type_p), ("q", type_q)):
        if not issubclass(family, Distribution):
            raise TypeError(f"KL(p || q): {name} must be a distribution, got {family.__name__}")
    by_p = [(a, b) for a in type_p.__mro__ for b in type_q.__mro__ if (a, b) in RULES]
    if not by_p:
        raise NotImplementedError(
            f"there is no rule for {named(type_p, type_q)}: add one with register_kl, "
            f"or {OR_NUMERICAL}"
        )
    for family, ruled in zip((type_p, type_q), by_p[0], strict=True):
        # A rule for the parent knows nothing of a density that a subclass has changed.
        own = family._overridden & DENSITY  # type: ignore[attr-defined]
        if ruled._HAS_FORMULAS and any(getattr(family, n) is not getattr(ruled, n) for n in own):  # type: ignore[attr-defined]
            raise NotImplementedError(
                cannot_honour(
                    family, f"rule for {named(type_p, type_q)} until register_kl adds one", own
                )
            )
    best, best_for_q = by_p[0], min(by_p, key=lambda pair: type_q.__mro__.index(pair[1]))
    if RULES[best].divergence is not RULES[best_for_q].divergence:
        warnings.warn(
            f"{named(type_p, type_q)} is ambiguous, and takes the rule for {named(*best)}: "
            f"register one for {named(best[0], best_for_q[1])}",
            RuntimeWarning,
            stacklevel=4,
        )
    return RULES[best]
