"""Convert, copy and check a distribution's parameters.

A scalar parameter is kept as a Python number, whatever the device. Any other is an array.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from numbadist._core.arrays import as_array, broadcast, compact, wider
from numbadist._core.domains import F32, F64, I64, Domain, dtype_of
from numbadist._core.intake import intake_for
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Array, Backend, Operand, Shape
from numbadist._engine.casts import cast, widened
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of, to_host

_SMALL = 2**15


class Parameters(NamedTuple):
    values: tuple[Any, ...]
    batch_shape: Shape
    precision: np.dtype | None
    """None while they are all Python numbers or integers, which take the precision of a value."""
    backend: Backend


def plain_numbers(form: Parameterization, given: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The fast path for the commonest case: valid Python numbers. None for any other."""
    i = 0  # zip would take longer than all the rest
    for kind, low, high in form.plain_domains:
        value = given[i]
        if (own := type(value)) is not kind:
            if kind is None or own is not int or not low <= value <= high:
                return None
            given = (*given[:i], float(value), *given[i + 1 :])
        elif not low <= value <= high:
            return None
        i += 1  # noqa: SIM113
    return given if form.relation is None or form.relation.holds(*given) else None


def signature_of(values: tuple[Any, ...]) -> Hashable:
    return tuple([(v.dtype, v.shape) if isinstance(v, np.ndarray) else None for v in values])


def convert(
    form: Parameterization,
    given: tuple[object, ...],
    precision: np.dtype | None,
    backend: Backend | None,
    copy: bool,
) -> Parameters:
    """`precision` and `backend` are what the caller asked for, if anything."""
    arrays, batch_shape, implied = [], (), None
    for name, domain, value in zip(form.names, form.domains, given, strict=True):
        what = f"{form.owner}: {name}"
        if domain.kind is int:
            array = _as_int64(value, what, domain)
        else:
            array, own = as_array(value, what, domain.kind)
            implied = wider(implied, own)
        own_batch = array.shape[: array.ndim - domain.row]
        if array.ndim < domain.row or 0 in array.shape[len(own_batch) :]:
            axes = "a last axis" if domain.row == 1 else "two last axes"
            raise ValueError(f"{what} needs {axes} of length 1 or more, got {array.shape}")
        batch_shape = broadcast(batch_shape, own_batch, what)  # type: ignore[assignment]
        if backend is None and backend_of(array) is not CPU:
            backend = backend_of(array)
        arrays.append(array)
    precision, backend = precision or implied, backend or CPU
    values = [
        _kept(array, domain, precision or F64, backend, copy)
        for array, domain in zip(arrays, form.domains, strict=True)
    ]
    return Parameters(tuple(values), batch_shape, precision, backend)


def as_integers(value: object, what: str) -> Array | int:
    """A Python int, or an array of integers. One that no integer dtype holds has dtype object."""
    if type(value) is int:
        return value
    array, _ = as_array(value, what)
    with backend_of(array).selected():
        if array.dtype.kind == "f":
            array = _from_floats(widened(array), value, what)
        return array if array.ndim else int(array.item())


def _from_floats(array: Array, given: object, what: str) -> Array:
    whole = np.isfinite(array) & (array == np.floor(array))
    if not whole.all():
        raise ValueError(_fault(what, "an integer", array, whole))
    if not array.size or abs(array).max() < 2**53:
        return array.astype(I64)
    # Huge integers may have been rounded on their way to floats, so go back to what was given.
    exact = given if isinstance(array, np.ndarray) else to_host(array)
    return np.vectorize(int, [object])(np.asarray(exact, object))


def _as_int64(value: object, what: str, domain: Domain) -> Array:
    """A value that does not fit could not be stored, so this holds with validation off too."""
    whole = as_integers(value, what)
    array = np.array(whole, object) if isinstance(whole, int) else whole
    wraps = domain.high == 2**63 and array.dtype == I64  # -2⁶³ would then be read as 2⁶³
    low = min(domain.low, 1 - 2**63)
    high = 2**63 - 1 if array.ndim else max(domain.high, 2**63 - 1)
    with backend_of(array).selected():
        if (array.dtype.kind in "Ou" or wraps) and not _inside(array, low, high):
            found = to_host(array)
            raise ValueError(_fault(what, domain.rule, found, (found >= low) & (found <= high)))
    return array


def python_number(number: Any) -> Any:
    """A Python number, which compares exactly with any other."""
    return number.item() if hasattr(number, "item") else number


def _kept(
    array: Array, domain: Domain, precision: np.dtype, backend: Backend, copy: bool
) -> Operand:
    dtype = dtype_of(domain.kind, precision)
    if array.ndim == 0 and domain.kind is not complex:
        number = (array if type(array) is np.ndarray else to_host(array)).item()
        if domain.kind is int or precision is F64 or array.dtype == F32:
            return domain.kind(number)
        with np.errstate(over="ignore"):
            return float(F32.type(number))
    own = compact(array, domain.row)
    own = backend.put(own.astype(dtype) if own.dtype.kind == "O" else own)
    narrows = own.dtype.kind in "fc" and own.dtype.itemsize > dtype.itemsize
    if copy or narrows or (own.dtype != dtype and domain.kind is not float):
        with np.errstate(over="ignore"), backend.selected():
            own = cast(own, dtype, copy=True)
        if backend is CPU:
            own.setflags(write=False)
    # A view keeps its shape, whatever becomes of an array that was not copied.
    return own[...] if own.shape == array.shape else np.broadcast_to(own, array.shape)


def _inside(value: Array | float, low: float, high: float) -> bool:
    if isinstance(value, float | int):
        return low <= value <= high
    if value.dtype.kind == "c":
        return _inside(value.real, low, high) and _inside(value.imag, low, high)
    if 0 < value.size <= _SMALL and isinstance(value, np.ndarray):
        # These find a NaN if there is one, and start far sooner than a reduction. They may copy.
        return low <= value.item(value.argmin()) and value.item(value.argmax()) <= high
    if not (value := compact(value)).size:
        return True
    least = python_number(value.min())
    if least == 0:  # CuPy takes a subnormal float32 for 0
        least = python_number(widened(value).min())
    return low <= least and python_number(value.max()) <= high


def _fault(what: str, rule: str, value: Any, good: Array) -> str:
    if np.ndim(value) == 0:
        return f"{what} must be {rule}, got {python_number(value)!r}"
    index = first_false(good)
    return f"{what} must be {rule}, got {python_number(value[index])!r}{at_index(index)}"


def event_fault(what: str, rule: str, value: Array, good: Array) -> str:
    """The message for a rule that each number, vector or matrix of `value` must keep."""
    index = first_false(good)
    found = np.broadcast_to(value, good.shape + value.shape[good.ndim :])[index]
    text = np.array2string(np.asarray(found), separator=", ", threshold=20, formatter={"all": str})
    return f"{what} must be {rule}, got {' '.join(text.split())}{at_index(index)}"


def first_false(good: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(int(good.argmin()), good.shape)))


def at_index(index: tuple[int, ...]) -> str:
    """The end of a message, which says where in an array the fault is. A number has no index."""
    return f" at index {_index_text(index)}" if index else ""


def _index_text(index: tuple[int, ...]) -> str:
    return str(index[0] if len(index) == 1 else index)


def validate(form: Parameterization, values: tuple[Any, ...]) -> None:
    for name, domain, value in zip(form.names, form.domains, values, strict=True):
        if not _inside(value, domain.low, domain.high):
            wide = np.asarray(to_host(value)) + np.int64(0)
            parts = [(part >= domain.low) & (part <= domain.high) for part in _parts(wide)]
            good = np.logical_and.reduce(parts)
            raise ValueError(_fault(f"{form.owner}: {name}", domain.rule, wide, good))
    require_relation(form, values)


def require_relation(form: Parameterization, values: tuple[Any, ...]) -> None:
    if form.relation is None:
        return
    good = form.relation.holds(*map(widened, values))
    if good is True or (good is not False and good.all()):
        return
    index = first_false(good) if np.ndim(good) else ()
    found = []
    for name, domain, value in zip(form.names, form.domains, values, strict=True):
        if not np.isscalar(value):
            row = value.shape[-1:] if domain.row else ()
            value = np.broadcast_to(to_host(value), np.shape(good) + row)[index]
        found.append(f"{name}={value}")
    raise ValueError(f"{form.owner}: {form.relation.rule}, got {', '.join(found)}{at_index(index)}")


def _parts(array: Array) -> list[Array]:
    return [array.real, array.imag] if array.dtype.kind == "c" else [array]


def fit_float32(form: Parameterization, values: tuple[Any, ...]) -> bool:
    """Whether the parameters stay valid, and well within range, when rounded to float32."""
    each = (_inside(v, *d.bounds(F32)) for v, d in zip(values, form.domains, strict=True))
    if not (intake_for(form, F32).admits(values) or all(each)):
        return False
    if any(isinstance(value, float) and 0 < abs(value) < 2.0**-124 for value in values):
        return False
    if form.relation is None:
        return True
    rounded = [F32.type(v) if isinstance(v, float) else widened(cast(v, F32)) for v in values]
    return bool(form.relation.holds(*rounded).all())


def one_of(
    forms: tuple[Parameterization, ...], first: Any, second: Any
) -> tuple[Parameterization, Any]:
    """Of two forms that differ in their last parameter, the one that was given, and its value."""
    if (first is None) == (second is None):
        names = " or ".join(form.names[-1] for form in forms)
        fault = "; neither was given" if first is None else ", but not both"
        raise ValueError(f"{forms[0].owner}: give either {names}{fault}")
    return (forms[0], first) if second is None else (forms[1], second)


def one_of_several(
    forms: tuple[Parameterization, ...], *values: object
) -> tuple[Parameterization, object]:
    given = [(form, value) for form, value in zip(forms, values, strict=True) if value is not None]
    if len(given) != 1:
        names = ", ".join(form.names[-1] for form in forms)
        raise ValueError(f"{forms[0].owner}: give exactly one of {names}")
    return given[0]
