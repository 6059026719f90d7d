"""What families of trials, given by `probs` or by `logits`, share."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._core.domains import Domain
from numbadist._core.law import Law
from numbadist._fit import Params, Sample
from numbadist._math.odds import chances, logit

UNCERTAIN = Domain("strictly between 0 and 1", 5e-324, 1 - 2.0**-53)


def declare_odds(law: Law) -> None:
    """Give a law the formulas that read each parameter from the other."""

    @law.formula
    def probs(odds: float, is_logit: bool) -> float:
        return chances(odds, is_logit)[0]

    @law.formula
    def logits(odds: float, is_logit: bool) -> float:
        return logit(odds)


# Fitting


def success_share(sample: Sample, known: Params) -> float:
    """The share of the trials that succeeded."""
    typical: Any = known.get("total_count", 1)
    return sample.mean(np.minimum(sample.x, sample.per_row.get("total_count", typical))) / typical


def trials_start(sample: Sample, known: Params) -> Params:
    return {"total_count": sample.most, "probs": success_share(sample, known)}
