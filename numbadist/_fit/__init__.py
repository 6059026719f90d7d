"""Maximum-likelihood fitting. docs/fitting.md says what each family does."""

from __future__ import annotations

from typing import Any

from numbadist._fit.result import FitResult

__all__ = ["FitResult", "fit"]


def fit(cls: Any, x: Any, weights: Any, censoring: Any, fixed: dict[str, Any]) -> FitResult:
    from numbadist._fit import fitting  # `import numbadist` needs only the result's class

    return fitting.fit(cls, x, weights, censoring, fixed)
