"""Read and make Python objects, given by `id`, from compiled code that holds the GIL.

Numba compiles a function anew for each dtype, rank and layout of each array argument. Reading the
arrays' headers instead lets one compiled driver serve them all, at the cost of a C extension.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import types

from numbadist._compiler.jit import routine, scalar
from numbadist._engine.cpu.interrupts import checkpoint, propagate_if
from numbadist._math.memory import array_at, record_at, stack_space

_object = _word = types.int64
_C = types.ExternalFunction

tuple_size = _C("PyTuple_Size", _word(_object))
tuple_item = _C("PyTuple_GetItem", _object(_object, _word))
new_tuple = _C("PyTuple_New", _object(_word))
set_item = _C("PyTuple_SetItem", types.intc(_object, _word, _object))
list_size = _C("PyList_Size", _word(_object))
append = _C("PyList_Append", types.intc(_object, _object))
next_item = _C("PyIter_Next", _object(_object))
float_value = _C("PyFloat_AsDouble", types.float64(_object))
new_float = _C("PyFloat_FromDouble", _object(types.float64))
int_bits = _C("PyLong_AsUnsignedLongLongMask", _word(_object))
new_int = _C("PyLong_FromLongLong", _object(_word))
new_bytes = _C("PyBytes_FromStringAndSize", _object(_word, _word))
call_object = _C("PyObject_CallNoArgs", _object(_object))
call_with = _C("PyObject_CallOneArg", _object(_object, _object))
drop_reference = _C("Py_DecRef", types.void(_object))
release_gil = _C("PyEval_SaveThread", _object())
acquire_gil = _C("PyEval_RestoreThread", types.void(_object))
_int_value = _C("PyLong_AsLongLongAndOverflow", _word(_object, _word))
_add_reference = _C("Py_IncRef", types.void(_object))
_allocate = _C("PyType_GenericAlloc", _object(_object, _word))

# The start of PyArrayObject. It is part of NumPy's ABI: PyArray_DATA and its kin compile to it.
_HEADER = np.dtype(
    [("data", np.intp), ("ndim", np.intc)]
    + [(name, np.intp) for name in ("shape", "strides", "base", "dtype")]
    + [("flags", np.intc)],
    align=True,
)
CONTIGUOUS, ALIGNED, WRITEABLE = 0x1, 0x100, 0x400
_OBJECT_HEAD = object.__basicsize__

_NAMED = {
    **{kind.__name__: kind for kind in (int, float, np.float64, np.float32, np.ndarray)},
    **{name: np.dtype(name) for name in ("f8", "f4", "i8")},
    **{name: getattr(np.ndarray, name) for name in ("copy", "view")},
    "none": None,
    "checkpoint": checkpoint,
}
KNOWN = np.dtype([(name, np.int64) for name in _NAMED])
"""The ids of some objects. Code from the disk cache can hold no address, so it is handed these."""
KNOWN_IDS = tuple(map(id, _NAMED.values()))


@scalar
def array_header(array: int) -> Any:
    return record_at(array + _OBJECT_HEAD, _HEADER, 0)


@scalar
def type_of(value: int) -> int:
    return array_at(value + _OBJECT_HEAD, np.intp)[-1]


@routine
def is_within(whole: int, low: int, high: int) -> bool:
    """For a Python integer of any size."""
    overflow = stack_space(8)
    value = _int_value(whole, overflow)
    return array_at(overflow, np.intc)[0] == 0 and low <= value <= high


@scalar
def is_a_double(number: int, known: Any) -> bool:
    """Whether it is a float, or an integer that a float holds."""
    kind = type_of(number)
    if kind == known.int:
        return is_within(number, -(2**53), 2**53)
    return kind == known.float or kind == known.float64


@scalar
def shared(value: int) -> int:
    """One more reference to it."""
    _add_reference(value)
    return value


@scalar
def made(value: int) -> int:
    """A new object, unless memory ran out for it."""
    propagate_if(value == 0)
    return value


@scalar
def numpy_scalar(kind: int, bits: int) -> int:
    """A float64 or an int64, made as NumPy's macros PyArrayScalar_New and _ASSIGN make one."""
    number = made(_allocate(kind, 0))
    array_at(number + _OBJECT_HEAD, np.int64)[0] = bits
    return number
