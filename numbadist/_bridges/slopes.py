"""The derivatives of a formula that a `Family` gives in its parameters alone, such as its mean."""

from __future__ import annotations

from numbadist._compiler.jit import scalar_named
from numbadist._core.arraymath import beside
from numbadist._core.calls import Gradient
from numbadist._core.domains import F64
from numbadist._defined.definition import Definition
from numbadist._defined.family import Family
from numbadist._engine.operation import Noise, Numbers, Operation, Slot
from numbadist._tracing.derivatives import derivative
from numbadist._tracing.graph import Node
from numbadist._tracing.printing import printed

_OPERATIONS: dict[str, Operation] = {}


def formula_partials(law: Family, formula: Node) -> Gradient:
    """For each element of the batch. They mean nothing where the parameters are invalid."""
    backend, shape, definition = law._backend, law.batch_shape, law._law.definition
    partials = {name: backend.empty(shape, F64) for name in law._form.real_names}
    if outs := tuple(partials.values()):
        if (name := f"{definition.name}.slopes.{formula.key}") not in _OPERATIONS:
            _OPERATIONS[name] = _operation(name, definition, formula)
        params = tuple(beside(outs[0], p) for p in law._params)
        backend.map(_OPERATIONS[name], params + outs, shape)
    return partials


def _operation(name: str, definition: Definition, formula: Node) -> Operation:
    slopes = [derivative(formula, p.value) for p in definition.real_params]
    function = printed(name, definition.params, slopes)

    @scalar_named(f"{name}.first")
    def first(noise: Noise, values: Numbers) -> Numbers:
        return function(*values)

    return Operation(name, ((Slot(F64),) * len(definition.params),), (F64,) * len(slopes), first)
