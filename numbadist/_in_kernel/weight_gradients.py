"""Results that have an entry for each one of a row of parameters, as gradients in it do."""

from __future__ import annotations

from collections.abc import Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils

from numbadist._compiler.jit import scalar
from numbadist._core.by_entry import score_formulas
from numbadist._core.domains import F64
from numbadist._core.events.kernel import Row
from numbadist._core.law import Parameterization
from numbadist._engine.operation import Operation, Slot
from numbadist._families.multivariate import rows
from numbadist._in_kernel.loops import in_order, mapped, summed
from numbadist._in_kernel.operands import Lengths, Operand, whole_number
from numbadist._in_kernel.plans import BoundLaw
from numbadist._math.memory import emit_pointer
from numbadist._math.primitives import NAN, floor

_KINDS = {
    "probs": "probs",
    "logits": "logits",
    "grad_log_prob": "density_score",
    "grad_log_cdf": "tail_score",
    "grad_log_sf": "tail_score",
}
"""The kind of formula for each such member. Its first value is the entry."""
_CATEGORICAL = {"probs": "prob", "logits": "log_prob", "density_score": "score"}


def is_by_category(form: Parameterization, name: str) -> bool:
    return form.has_rows and name in _KINDS


def _formulas(form: Parameterization, name: str) -> dict[str, str]:
    kind = _KINDS[name]
    return score_formulas(form, kind) or {form.names[0]: _CATEGORICAL[kind]}


def keys(form: Parameterization, name: str) -> list[str]:
    """The row to which each of a member's results belongs, or "value"."""
    return list(_formulas(form, name))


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


def _planned(
    law: BoundLaw, key: str, quantity: str, values: Sequence[Operand], shape: Lengths
) -> tuple[Operation, list[Operand], Lengths]:
    """The values have the last axis already, along which the entries of the row `key` lie."""
    call, length = law.call, law.params[law.form.names.index(key)].row
    entries = call.empty(types.float64, (length,))
    start = emit_pointer(call.context, call.builder, entries.value, types.float64)
    with cgutils.for_range(call.builder, length) as loop:
        entry = call.builder.sitofp(loop.index, ir.DoubleType())
        call.builder.store(entry, call.builder.gep(start, [loop.index]))
    shape, params = (*shape, length), [row.with_last_axis() for row in law.params]
    return *law.plan(quantity, [entries, *values], params, shape), shape


def by_category(law: BoundLaw, name: str, values: Sequence[Operand]) -> list[Operand]:
    known, formulas = list(values), _formulas(law.form, name)
    if _KINDS[name] == "tail_score":
        upper = name == "grad_log_sf"
        known.append(whole_number(int(upper)))
        for tail in ("log_sf", "log_cdf") if upper else ("log_cdf", "log_sf"):
            known += law.values(tail, values, [types.float64])
    elif name == "grad_log_prob" and "score" not in formulas.values():
        known += [*law.values("log_prob", values, [types.float64]), whole_number(1)]
    wider = [value.with_last_axis() for value in known]
    return [
        law.values(formula, known, [types.float64])[0]
        if key == "value"
        else mapped(law.call, *_planned(law, key, formula, wider, law.shape))[0]
        for key, formula in formulas.items()
    ]


def of_likelihood(law: BoundLaw, values: Sequence[Operand]) -> list[Operand]:
    call, (x, weight) = law.call, (*values, whole_number(1))[:2]
    if "tally_score" in law.form.law.formulas:
        return [_from_tally(law, x, weight)]
    known = [x, *law.values("log_prob", [x], [types.float64]), weight]
    wider = [value.with_last_axis() for value in known]
    formulas = _formulas(law.form, "grad_log_prob")
    return [
        summed(call, *_planned(law, key, formulas[key], wider, law.shape), [(*p.shape, p.row)])[0]
        for key, p in zip(law.form.names, law.params, strict=True)
        if key in formulas
    ]


def _from_tally(law: BoundLaw, x: Operand, weight: Operand) -> Operand:
    call, (weights,) = law.call, law.params
    counts = call.empty(types.float64, (*weights.shape, weights.row))
    call.clear(counts)
    summed(call, _TALLY, [x, weight, counts.as_rows()], law.shape, [()])
    (trials,) = mapped(call, rows.total.operation, [counts.as_rows()], weights.shape)
    tallies = [counts, trials.with_last_axis()]
    return mapped(call, *_planned(law, law.form.names[0], "tally_score", tallies, weights.shape))[0]
