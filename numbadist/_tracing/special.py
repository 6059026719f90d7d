"""Owen's T, Bessel's K and Voigt's profile as primitives, under the names that SciPy has."""

from __future__ import annotations

import math
from collections.abc import Callable

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._math import bessel_k, faddeeva, owens_t
from numbadist._math.elementary import LOG_SQRT_2PI, SQRT_2PI, log1pmx_near_zero
from numbadist._math.whole_line import sin_cos_of_half_turns
from numbadist._tracing import primitives as p
from numbadist._tracing.functions import define
from numbadist._tracing.graph import Node, Primitive
from numbadist._tracing.primitives import items, where

_ROOT_2 = math.sqrt(2)


def with_slopes(name: str, code: Callable[..., tuple[float, ...]], count: int = 2) -> Primitive:
    """For code of two arguments that gives its value, and then its slopes in the first so many."""
    group = Primitive(f"{name}.all", code, number=False)

    @scalar_named(name)
    def value(a: float, b: float) -> float:
        return code(a, b)[0]

    return Primitive(name, value, lambda y, *args: items(group(*args), 1 + count)[1:], slice(count))


def _owens_t_slopes(y: Node, h: Node, a: Node) -> tuple[Node, Node]:
    by_h = -0.5 / SQRT_2PI * p.EXP(-0.5 * h * h) * p.ERF(a * h / _ROOT_2)
    return by_h, p.EXP(-0.5 * h * h * (1 + a * a)) / (2 * math.pi * (1 + a * a))


def _wedge_slopes(y: Node, h: Node, a: Node) -> tuple[Node, Node]:
    by_h = h * (1 + a * a) * y - p.ERFCX(a * h / _ROOT_2) / SQRT_2PI
    return by_h, a * h * h * y - 1 / (math.pi * (1 + a * a))


SCALED_WEDGE = Primitive("scaled_wedge", owens_t.scaled_wedge, _wedge_slopes)
_K0E: Primitive = Primitive("k0e", bessel_k.scaled_k0, lambda y, x: (y - _K1E(x),))
_K1E: Primitive = Primitive("k1e", bessel_k.scaled_k1, lambda y, x: (y - _K0E(x) - y / x,))
LOG1PMX = Primitive("log1pmx", log1pmx_near_zero, lambda y, t: (-t / (1 + t),))
_LOG_KVE = with_slopes("log_kve", bessel_k.log_scaled_k)
_VOIGT = with_slopes("voigt", faddeeva.voigt)


@scalar
def _sin_pi(t: float) -> float:
    return sin_cos_of_half_turns(t)[0]


@scalar
def _cos_pi(t: float) -> float:
    return sin_cos_of_half_turns(t)[1]


SIN_PI: Primitive = Primitive("sin_pi", _sin_pi, lambda y, t: (math.pi * COS_PI(t),))
COS_PI: Primitive = Primitive("cos_pi", _cos_pi, lambda y, t: (-math.pi * SIN_PI(t),))


def _voigt_profile(x: Node, sigma: Node, gamma: Node) -> Node:
    radius, width = p.HYPOT(x, gamma), _ROOT_2 * sigma
    near = _VOIGT(x / width, gamma / width) / (SQRT_2PI * sigma)
    profile = where(radius > 1e9 * sigma, gamma / radius / radius / math.pi, near)
    return where((sigma < 0) | (gamma < 0), math.nan, profile)


def _ndtri_exp(y: Node) -> Node:
    """Where exp(y) would underflow, two of Newton's steps from the asymptotic root are enough."""
    upper = y > -math.log(2)
    central = p.NDTRI(where(upper, -p.EXPM1(y), p.EXP(y)))
    far = p.HELD(-p.SQRT(-2 * y - p.LOG(-2 * y) - 2 * LOG_SQRT_2PI))
    for _ in range(2):
        far = far + (p.LOG_NDTR(far) - y) / p.HELD(far + 1 / far)
    return where(y < -700, where(y == -math.inf, y, far), where(upper, -central, central))


define("owens_t", Primitive("owens_t", owens_t.owens_t, _owens_t_slopes))
define("k0e", _K0E)
define("k1e", _K1E)
define("k0", lambda x: _K0E(x) * p.EXP(-x))
define("k1", lambda x: _K1E(x) * p.EXP(-x))
define("kve", lambda order, x: p.EXP(_LOG_KVE(order, x)))
define("kv", lambda order, x: p.EXP(_LOG_KVE(order, x) - x))
define("voigt_profile", _voigt_profile)
define("ndtri_exp", _ndtri_exp)
