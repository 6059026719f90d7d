"""What families of trials, given by `probs` or by `logits`, share."""

from __future__ import annotations

from numbadist._core.law import Law
from numbadist._math.odds import chances, logit


def declare_odds(law: Law) -> None:
    """Give a law the formulas that read each parameter from the other."""

    @law.formula
    def probs(odds: float, is_logit: bool) -> float:
        return chances(odds, is_logit)[0]

    @law.formula
    def logits(odds: float, is_logit: bool) -> float:
        return logit(odds)
