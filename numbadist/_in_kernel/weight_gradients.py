"""A Categorical's results that have an entry for each category, as its gradients do."""

from __future__ import annotations

from collections.abc import Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._core.events.kernel import Row
from numbadist._engine.operation import Operation, Slot
from numbadist._families.multivariate import rows
from numbadist._in_kernel.loops import in_order, mapped, summed
from numbadist._in_kernel.operands import Lengths, Operand, whole_number
from numbadist._in_kernel.plans import BoundLaw
from numbadist._math.memory import emit_pointer
from numbadist._math.primitives import NAN, floor

BY_CATEGORY = {
    "probs": "prob",
    "logits": "log_prob",
    "grad_log_prob": "score",
    "grad_log_cdf": "tail_score",
    "grad_log_sf": "tail_score",
}
"""The formula for each such member. Its first value is the category."""


@scalar
def _count(values: tuple[float, float], counts: tuple[Row]) -> tuple[float]:
    x, weight = values
    row = counts[0]
    if x >= 0.0 and x < row.size and x == floor(x):
        row[int(x)] += weight
    elif x != x and weight != 0.0 and row.size:
        row[0] = NAN
    return (0.0,)


_TALLY: Operation = in_order("tally", ((Slot(F64),) * 2, (Slot(F64, True),)), (F64,), _count)


def _over_categories(
    law: BoundLaw, quantity: str, values: Sequence[Operand], shape: Lengths
) -> Operand:
    """The values have the last axis already, along which the categories lie."""
    call, (weights,) = law.call, law.params
    categories = call.empty(types.float64, (weights.row,))
    start = emit_pointer(call.context, call.builder, categories.value, types.float64)
    with cgutils.for_range(call.builder, weights.row) as loop:
        category = call.builder.sitofp(loop.index, ir.DoubleType())
        call.builder.store(category, call.builder.gep(start, [loop.index]))
    shape = (*shape, weights.row)
    step, inputs = law.plan(quantity, [categories, *values], [weights.with_last_axis()], shape)
    return mapped(call, step, inputs, shape)[0]


def by_category(law: BoundLaw, name: str, values: Sequence[Operand]) -> Operand:
    known = list(values)
    if BY_CATEGORY[name] == "tail_score":
        upper = name == "grad_log_sf"
        known.append(whole_number(int(upper)))
        for tail in ("log_sf", "log_cdf") if upper else ("log_cdf", "log_sf"):
            known += law.values(tail, values, [types.float64])
    return _over_categories(law, BY_CATEGORY[name], [v.with_last_axis() for v in known], law.shape)


def of_likelihood(law: BoundLaw, values: Sequence[Operand]) -> Operand:
    """The gradient comes from a tally of the values."""
    call, (weights,) = law.call, law.params
    counts = call.empty(types.float64, (*weights.shape, weights.row))
    call.clear(counts)
    x, weight = (*values, whole_number(1))[:2]
    summed(call, _TALLY, [x, weight, counts.as_rows()], law.shape, [()])
    (trials,) = mapped(call, rows.total.operation, [counts.as_rows()], weights.shape)
    return _over_categories(law, "tally_score", [counts, trials.with_last_axis()], weights.shape)
