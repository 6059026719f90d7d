"""torch's `arg_constraints`, read from the domains that a family declares."""

from __future__ import annotations

from typing import Any

import numbadist.constraints as constraints
from numbadist._core.domains import Domain

# What a vector or a matrix must be as a whole, which its entries' domain cannot say.
_WHOLE = {
    "probs": constraints.simplex,
    "covariance_matrix": constraints.positive_definite,
    "precision_matrix": constraints.positive_definite,
    "scale_tril": constraints.lower_cholesky,
}
_BOUNDS = ("low", "peak", "high")
# A bound this far out, or this near 0 or 1, is a limit of the arithmetic and not of the law.
_FAR, _NEAR = 30.0, 1e-15


def _of_entries(domain: Domain) -> constraints.Constraint:
    low, high = domain.low, domain.high
    if domain.kind is complex:
        return constraints._complex
    if domain.kind is int:
        return constraints.integer_interval(low, high)
    if high < _FAR:
        below_one = 0 < 1 - high < _NEAR
        return constraints.half_open_interval(0.0, 1.0) if below_one else constraints.unit_interval
    if low < -_FAR:
        return constraints.real
    return constraints.nonnegative if low == 0 else constraints.greater_than(float(round(low)))


class ArgConstraints:
    """A dict of the set in which each parameter lies, on a family's class or on an instance."""

    def __get__(self, instance: Any, family: type) -> dict[str, constraints.Constraint]:
        found: dict[str, constraints.Constraint] = {}
        for form in getattr(family, "_FORMS", ()):
            for name, domain in zip(form.names, form.domains, strict=True):
                entries = _of_entries(domain)
                if domain.row:
                    found[name] = _WHOLE.get(
                        name, constraints.independent(entries, int(domain.row))
                    )
                else:
                    found[name] = constraints.dependent if name in _BOUNDS else entries
        return found
