"""What a continuous family brings to a divergence from or to another family.

KL(p ‖ q) is the cross-entropy -E log q(x) less the entropy of p. As p, a family offers the
expectations that it has in closed form. As q, it writes its cross-entropy in those that it `needs`.

| Expectation | Of |
|---|---|
| `mean`, `stddev` | x |
| `mean_log`, `stddev_log` | log x |
| `mean_log_rest` | log(1 - x) |
| `mean_distance(c)` | abs(x - c) |
| `log_mean_decay(c, s)` | exp((c - x)/s), as a log |
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Protocol

from numbadist._core.family import fixed_ends
from numbadist._core.parametric import Parametric
from numbadist._kl.duals import Dual, Number
from numbadist._math.primitives import INF

Ends = tuple[Number, Number]
LAWS: dict[type, type[Expectations]] = {}


class Offered(Protocol):
    """The expectations of p. A cross-entropy calls only those that its family `needs`."""

    def mean(self) -> Dual: ...
    def stddev(self) -> Dual: ...
    def mean_log(self) -> Dual: ...
    def stddev_log(self) -> Dual: ...
    def mean_log_rest(self) -> Dual: ...
    def mean_distance(self, c: Dual) -> Dual: ...
    def log_mean_decay(self, c: Dual, s: Dual) -> Dual: ...


class Expectations:
    """Each parameter that built the distribution is an attribute, with `probs` as `logits`."""

    needs: ClassVar[tuple[str, ...] | None] = None
    """None if the family has no `cross_entropy`."""
    least: ClassVar[tuple[float, float]] = -INF, INF
    """Every member's support starts at or below the first, and ends at or above the second."""
    most: ClassVar[tuple[float, float]] = -INF, INF
    """Every member's support lies between these. A fixed support gives both pairs."""
    cross_entropy: Callable[[Any], Dual]

    def __init_subclass__(cls, family: type[Parametric] | None = None) -> None:
        if family is not None:
            LAWS[family] = cls
            if ends := fixed_ends(family):
                cls.least = cls.most = ends

    def __init__(self, params: dict[str, Dual]) -> None:
        vars(self).update(params)

    def ends(self) -> Ends:
        return self.most


class Located(Expectations):
    loc: Dual
    scale: Dual

    def mean(self) -> Dual:
        return self.loc


def half_square(p: Offered, loc: Number, scale: Dual) -> Dual:
    """E ½((x - loc)/scale)²."""
    shift, spread = (p.mean() - loc) / scale, p.stddev() / scale
    return 0.5 * shift * shift + 0.5 * spread * spread
