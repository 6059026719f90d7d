"""The circular complex normal distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import COMPLEX, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.rayleigh import rayleigh_divergence
from numbadist._fit import Estimate, Method, Problem, evaluated, register_fit, start_of
from numbadist._fit.starts import by_moments
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._math.elementary import PI, log, standardize, times_exp
from numbadist._math.primitives import join_complex, like, muladd
from numbadist._rng.noise import NORMAL

LAW: Law = Law("ComplexNormal", complex, float32_safe=True)
_LOG_PI, _SQRT_HALF = math.log(math.pi), math.sqrt(0.5)


@family(LAW)
class ComplexNormal(Univariate):
    r"""The circularly symmetric complex normal distribution, of noise in a complex signal.

    The real and imaginary parts are independent normal variables, each with variance $\sigma^2/2$.

    $$ f(x) = \frac{1}{\pi\sigma^2} \exp\left(-\frac{|x - \mu|^2}{\sigma^2}\right) $$

    Parameters
    ----------
    loc : array_like
        The complex mean $\mu$.
    scale : array_like
        The standard deviation $\sigma > 0$, so that $E|X - \mu|^2 = \sigma^2$.

    Notes
    -----
    Complex numbers have no order, so there is no cdf and there are no quantiles. As in torch, the
    gradient for a complex number is the derivative in its real part, plus $i$ times the derivative
    in its imaginary part.

    Examples
    --------
    >>> ComplexNormal(1 + 2j, 0.5).sample(3).dtype
    dtype('complex128')
    """

    loc: Parameter = Parameter(COMPLEX, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints._complex


@LAW.formula_with(noise=(NORMAL, NORMAL))
def variate(u: float, v: float, loc: complex, scale: float) -> tuple[complex, bool]:
    return join_complex(_SQRT_HALF * u, _SQRT_HALF * v), True


@LAW.formula
def draw(z: complex, loc: complex, scale: float) -> complex:
    return join_complex(muladd(scale, z.real, loc.real), muladd(scale, z.imag, loc.imag))


@LAW.formula
def pullback(upstream: complex, z: complex, loc: complex, scale: float) -> tuple[complex, float]:
    return upstream, upstream.real * z.real + upstream.imag * z.imag


@scalar
def _standard_parts(x: complex, loc: complex, scale: float) -> tuple[float, float]:
    return standardize(x.real, loc.real, scale), standardize(x.imag, loc.imag, scale)


@scalar
def _log_norm(loc: complex, scale: float) -> tuple[float]:
    return (muladd(2.0, log(scale), _LOG_PI),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: complex, loc: complex, scale: float, log_norm: float) -> float:
    u, v = _standard_parts(x, loc, scale)
    return -(u * u + v * v) - log_norm


@LAW.formula
def prob(x: complex, loc: complex, scale: float) -> float:
    u, v = _standard_parts(x, loc, scale)
    root = times_exp(1.0 / scale, -0.5 * (u * u + v * v))
    return root * (root / PI)


@LAW.formula
def grad_log_prob(x: complex, loc: complex, scale: float) -> tuple[complex, float]:
    (u, v), factor = _standard_parts(x, loc, scale), 2.0 / scale
    return join_complex(factor * u, factor * v), factor * (u * u + v * v - 1.0)


@LAW.formula
def grad_x(x: complex, loc: complex, scale: float) -> complex:
    return -grad_log_prob(x, loc, scale)[0]


@LAW.formula
def mean(loc: complex, scale: float) -> complex:
    return loc


@LAW.formula
def mode(loc: complex, scale: float) -> complex:
    return loc


@LAW.formula
def stddev(loc: complex, scale: float) -> float:
    return scale


@LAW.formula
def entropy(loc: complex, scale: float) -> float:
    return 1.0 + _log_norm(loc, scale)[0]


@LAW.formula
def grad_entropy(loc: complex, scale: float) -> tuple[complex, float]:
    return join_complex(like(0.0, scale), like(0.0, scale)), 2.0 / scale


# Fitting


def _fit_solve(problem: Problem) -> Estimate:
    """The error of a complex estimate is the root of its mean squared modulus."""
    params = start_of(problem, problem.sample)
    error = params["scale"] / np.sqrt(problem.sample.total)
    errors = {"loc": error, "scale": error / 2}
    return evaluated(problem, params).with_errors({name: errors[name] for name in problem.free})


register_fit(ComplexNormal, Method(solve=_fit_solve, start=by_moments, censors=False, by_row=False))


# Divergences


@fused((ComplexNormal, ComplexNormal))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    x, y = standardize(p[0].real, q[0].real, q[1]), standardize(p[0].imag, q[0].imag, q[1])
    value, by_p, by_q = rayleigh_divergence(p[1:], q[1:])
    by_loc, square = join_complex(2.0 * x / q[1], 2.0 * y / q[1]), x * x + y * y
    return value + square, (by_loc, by_p[0]), (-by_loc, by_q[0] - 2.0 * square / q[1])
