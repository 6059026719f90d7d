"""The logistic normal law, which is an invertible map of independent normal variates."""

from __future__ import annotations

from typing import Any

from numbadist._core.events.kernel import Kernel
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.logistic_normal import LogisticNormal
from numbadist._kl.continuous import normal
from numbadist._kl.pairs import Worked, array_rule


@Kernel
def _normal(
    p_loc: float, p_scale: float, q_loc: float, q_scale: float
) -> tuple[float, float, float, float, float]:
    value, by_p, by_q = normal((p_loc, p_scale), (q_loc, q_scale))
    return value, by_p[0], by_p[1], by_q[0], by_q[1]


@array_rule([(LogisticNormal, LogisticNormal)])
def logistic_normal(p: Any, q: Any) -> Worked:
    value, *by = _normal(p._law.loc, p._law.scale, q._law.loc, q._law.scale)
    gradients = {"loc": by[0], "scale": by[1]}, {"loc": by[2], "scale": by[3]}
    return rows.total(value), lambda: gradients
