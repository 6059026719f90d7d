"""Take log Γ(x + a) - log Γ(x + b) as one function.

Masses with a power tail are written so, and as written the difference is all rounding by x = 1e15.
"""

from __future__ import annotations

import functools
import math

from numbadist._math.beta import log_gamma_gap
from numbadist._tracing import primitives as p
from numbadist._tracing.graph import Node, Primitive, as_node

Terms = list[tuple[float, Node]]
"""Signs, and what they go with."""

_GAP = Primitive(
    "log_gamma_gap", log_gamma_gap, lambda y, a, d: (p.DIGAMMA_GAP(a, d), p.DIGAMMA(a + d))
)


def _terms(node: Node) -> Terms:
    found, pending = [], [(1.0, node)]
    while pending:
        sign, part = pending.pop()
        if part.op is p.ADD or part.op is p.SUBTRACT:
            pending += [(sign if part.op is p.ADD else -sign, part.args[1]), (sign, part.args[0])]
        elif part.op is p.NEGATIVE:
            pending.append((-sign, part.args[0]))
        else:
            found.append((sign, part))
    return found


def _total(terms: Terms) -> Node:
    return functools.reduce(lambda total, term: total + term[0] * term[1], terms, as_node(0.0))


def _ratio(top: Node, bottom: Node, x: Node) -> Node | None:
    """log Γ(top)/Γ(bottom), if each is x plus something. It is NaN if either is negative."""
    shifts = []
    for terms in map(_terms, (top, bottom)):
        if [(s, t.key) for s, t in terms if x.value in t.variables] != [(1.0, x.key)]:
            return None
        shifts.append(_total([term for term in terms if term[1].key != x.key]))
    gap = shifts[0] - shifts[1]
    rises = gap >= 0
    lesser, sign = p.where(rises, bottom, top), p.where(rises, 1.0, -1.0)
    at_pole = p.where(lesser == 0, -math.inf, math.nan)
    return sign * p.where(lesser > 0, _GAP(lesser, sign * gap), at_pole)


def with_gamma_ratios(graph: Node, x: Node) -> Node:
    """The same sum, or the same choice between sums, with each such pair of terms as one."""
    if graph.op is p.WHERE:
        return p.where(graph.args[0], *(with_gamma_ratios(side, x) for side in graph.args[1:]))
    terms, paired = _terms(graph), False
    for top in [term for term in terms if term[0] > 0 and term[1].op is p.LOG_GAMMA]:
        for bottom in [term for term in terms if term[0] < 0 and term[1].op is p.LOG_GAMMA]:
            if (ratio := _ratio(top[1].args[0], bottom[1].args[0], x)) is not None:
                terms = [term for term in terms if term is not top and term is not bottom]
                terms, paired = [*terms, (1.0, ratio)], True
                break
    return _total(sorted(terms, key=lambda t: x.value in t[1].variables)) if paired else graph
