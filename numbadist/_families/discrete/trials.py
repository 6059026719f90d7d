"""What families of trials, given by `probs` or by `logits`, share."""

from __future__ import annotations

from typing import Any, ClassVar

from numpy.typing import ArrayLike, DTypeLike

from numbadist._core.discrete import Discrete
from numbadist._core.domains import Domain
from numbadist._core.law import Law, Parameterization
from numbadist._core.parameters import one_of
from numbadist._core.parametric import alternative
from numbadist._math.odds import chances, logit
from numbadist._rng.keys import RngLike


class Trials(Discrete):
    _FORMS: ClassVar[tuple[Parameterization, Parameterization]]
    probs, logits = alternative("probs"), alternative("logits")

    def __init__(
        self,
        probs: ArrayLike | None = None,
        logits: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        form, odds = one_of(self._FORMS, probs, logits)
        self._setup(form, (odds,), dtype, device, rng, validate_args)


def odds_forms(
    law: Law, of_probs: Domain, of_logits: Domain
) -> tuple[Parameterization, Parameterization]:
    """Give a law its two forms, and the formulas that read each parameter from the other."""

    @law.formula
    def probs(odds: float, is_logit: bool) -> float:
        return chances(odds, is_logit)[0]

    @law.formula
    def logits(odds: float, is_logit: bool) -> float:
        return logit(odds)

    by_probs = Parameterization(law, {"probs": of_probs}, flags=(False,))
    return by_probs, Parameterization(law, {"logits": of_logits}, flags=(True,))
