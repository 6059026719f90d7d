"""Read Python objects, given by `id`, from compiled code that holds the GIL.

Numba compiles a function anew for each dtype, rank and layout of each array argument. Reading the
arrays' headers instead lets one compiled driver serve them all, at the cost of a C extension.
"""

import numpy as np
from numba import types

from numbadist._compiler.jit import scalar
from numbadist._math.memory import record_at

_object = types.int64

tuple_size = types.ExternalFunction("PyTuple_Size", types.int64(_object))
tuple_item = types.ExternalFunction("PyTuple_GetItem", _object(_object, types.int64))
float_value = types.ExternalFunction("PyFloat_AsDouble", types.float64(_object))
int_bits = types.ExternalFunction("PyLong_AsUnsignedLongLongMask", types.int64(_object))
call_object = types.ExternalFunction("PyObject_CallNoArgs", _object(_object))
drop_reference = types.ExternalFunction("Py_DecRef", types.void(_object))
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
