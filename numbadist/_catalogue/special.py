"""Special functions of symbols. They have SciPy's names, and spare the package SciPy's import."""

from __future__ import annotations

import functools
from collections.abc import Callable

from numbadist._math import landau
from numbadist._tracing import primitives, special
from numbadist._tracing.graph import apply

Function = Callable[..., float]


def _named(name: str) -> Function:
    return functools.partial(apply, name)


betaln, digamma, gammaln = _named("betaln"), _named("digamma"), _named("gammaln")
erf, erfcx, ndtr, log_ndtr = _named("erf"), _named("erfcx"), _named("ndtr"), _named("log_ndtr")
ndtri, ndtri_exp = _named("ndtri"), _named("ndtri_exp")
expit, log_expit, exprel = _named("expit"), _named("log_expit"), _named("exprel")
i0e, k1e, kve = _named("i0e"), _named("k1e"), _named("kve")
voigt_profile, xlogy, xlog1py = _named("voigt_profile"), _named("xlogy"), _named("xlog1py")


def _of(primitive: object) -> Function:
    assert callable(primitive)
    return primitive


# SciPy has none of these.
times = _of(primitives.TIMES_OR_ZERO)
"""A product in which 0·∞ is 0."""
held = _of(primitives.HELD)
"""The same value with no derivative, for a choice on which the result does not depend."""
digamma_gap = _of(primitives.DIGAMMA_GAP)
sin_pi, cos_pi = _of(special.SIN_PI), _of(special.COS_PI)
"""Of πt. They need no reduction of a large angle, and so run in vectors."""
log1pmx = _of(special.LOG1PMX)
"""log(1 + t) - t, for |t| up to 0.29."""
scaled_wedge = _of(special.SCALED_WEDGE)
landau_remainder = _of(special.with_slopes("landau_remainder", landau.remainder, 1))
