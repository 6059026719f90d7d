"""The types in which an intrinsic is written.

An intrinsic takes the Numba types of its arguments. It gives a signature, and a function that emits
the LLVM IR of a call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from llvmlite import ir
from numba.core.base import BaseContext
from numba.core.typing import Signature, context
from numba.extending import _Intrinsic

Intrinsic: TypeAlias = _Intrinsic
TypingContext: TypeAlias = context.BaseContext
Values: TypeAlias = Sequence[ir.Value]
Emitter: TypeAlias = Callable[[BaseContext, ir.IRBuilder, Signature, Values], ir.Value | None]
Typed: TypeAlias = tuple[Signature, Emitter]
