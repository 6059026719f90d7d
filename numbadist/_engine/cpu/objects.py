"""Read Python objects, given by `id`, from compiled code that holds the GIL.

Numba compiles a function anew for each dtype, rank and layout of each array argument. Reading the
arrays' headers instead lets one compiled driver serve them all, at the cost of a C extension.
"""

from __future__ import annotations

import numpy as np
from numba import types
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext
from numbadist._compiler.jit import scalar
from numbadist._math.memory import array_at, record_at

_object = types.int64

tuple_size = types.ExternalFunction("PyTuple_Size", types.int64(_object))
tuple_item = types.ExternalFunction("PyTuple_GetItem", _object(_object, types.int64))
float_value = types.ExternalFunction("PyFloat_AsDouble", types.float64(_object))
int_bits = types.ExternalFunction("PyLong_AsUnsignedLongLongMask", types.int64(_object))
small_int = types.ExternalFunction(
    "PyLong_AsLongLongAndOverflow", types.int64(_object, types.int64)
)
call_object = types.ExternalFunction("PyObject_CallNoArgs", _object(_object))
drop_reference = types.ExternalFunction("Py_DecRef", types.void(_object))
_add_reference = types.ExternalFunction("Py_IncRef", types.void(_object))
_allocate = types.ExternalFunction("PyType_GenericAlloc", _object(_object, types.int64))
release_gil = types.ExternalFunction("PyEval_SaveThread", _object())
acquire_gil = types.ExternalFunction("PyEval_RestoreThread", types.void(_object))

# The start of PyArrayObject. It is part of NumPy's ABI: PyArray_DATA and its kin compile to it.
_HEADER = np.dtype(
    [("data", np.intp), ("ndim", np.intc), ("shape", np.intp), ("strides", np.intp)], align=True
)
_OBJECT_HEAD = object.__basicsize__


@scalar
def array_header(array: int) -> np.record:
    return record_at(array + _OBJECT_HEAD, _HEADER, 0)


@scalar
def type_of(value: int) -> int:
    return array_at(value + _OBJECT_HEAD, np.intp)[-1]


@intrinsic
def _handed_over(typing_context: TypingContext, value: types.Type) -> Typed:
    """An object to return to Python, which takes over one reference to it."""
    return types.pyobject(_object), lambda context, builder, signature, args: builder.inttoptr(
        args[0], context.get_value_type(types.pyobject)
    )


@scalar
def shared(value: int) -> object:
    _add_reference(value)
    return _handed_over(value)


@scalar
def numpy_scalar(kind: int, bits: int) -> object:
    """A float64 or an int64, made as NumPy's macros PyArrayScalar_New and _ASSIGN make one."""
    made = _allocate(kind, 0)
    if made:
        array_at(made + _OBJECT_HEAD, np.int64)[0] = bits
    return _handed_over(made)
