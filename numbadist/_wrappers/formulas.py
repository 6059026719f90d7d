"""How a wrapper's formulas are named and called, on arrays and on symbols alike."""

from __future__ import annotations

from typing import Any

from numbadist._engine.backend import Array

Values = tuple[Array | bool | None, ...]
"""A formula's arguments: arrays in the full shape, and settings."""
Results = dict[str, Array]
"""A formula's results. One that is returned bare has the key ""."""

FORMULAS: dict[str, tuple[str, tuple[bool, ...]]] = {
    "log_prob": ("_log_prob", ()),
    "prob": ("_prob", ()),
    "cdf": ("_tail", (False, False)),
    "sf": ("_tail", (True, False)),
    "log_cdf": ("_tail", (False, True)),
    "log_sf": ("_tail", (True, True)),
    "icdf": ("_quantile", (False,)),
    "isf": ("_quantile", (True,)),
    "grad_log_prob": ("_scores", ()),
    "grad_log_cdf": ("_grad_log_tail", (False,)),
    "grad_log_sf": ("_grad_log_tail", (True,)),
}
"""The method behind each function of a value, and its settings: upper, and then logged."""


def part_of(values: Values, piece: tuple[slice, ...]) -> list[Any]:
    return [v if not piece or v is None or isinstance(v, bool) else v[piece] for v in values]


def as_results(found: Array | Results) -> Results:
    return found if isinstance(found, dict) else {"": found}
