"""From a kernel's Python function to a cubin. This needs numba-cuda, but no GPU."""

from __future__ import annotations

import importlib
import importlib.metadata
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from cuda.core import Linker, LinkerOptions, ObjectCode
from numba import cuda, types

from numbadist._engine import cache


def _import_under_numpy_2_5() -> None:
    """numba-cuda 0.30 overloads `np.row_stack`, which NumPy 2.5 removed. Lend it one to import."""
    if hasattr(np, "row_stack"):
        return
    vars(np)["row_stack"] = lambda arrays: np.vstack(arrays)
    try:
        importlib.import_module("numba.cuda.np.arrayobj")
    finally:
        del vars(np)["row_stack"]


_import_under_numpy_2_5()


class Compiled(NamedTuple):
    entry: str
    cubin: bytes
    ptx: str
    report: str
    """The assembler's account of registers and spills."""


def signature(arguments: int) -> tuple[Any]:
    """A kernel takes one tuple, which Numba passes as that many separate int64 arguments."""
    return (types.UniTuple(types.int64, arguments),)


def compile_cubin(function: Any, arguments: int, capability: tuple[int, int]) -> Compiled:
    # A cubin, unlike PTX, loads under any driver of the toolkit's major version.
    ptx, _ = cuda.compile_ptx(function, signature(arguments), cc=capability)
    options = LinkerOptions(arch="sm_{}{}".format(*capability), ptxas_options=["-v"], verbose=True)
    linker = Linker(ObjectCode.from_ptx(ptx.encode()), options=options)
    cubin = bytes(linker.link("cubin").code)
    (entry,) = re.findall(r"\.entry\s+([\w$]+)", ptx)
    return Compiled(entry, cubin, ptx, linker.get_info_log())


def cached_cubin(
    name: str, build: Callable[[], Any], arguments: int, capability: tuple[int, int]
) -> tuple[str, bytes]:
    """A kernel's entry name and its machine code."""
    toolchain = [importlib.metadata.version(package) for package in ("numba-cuda", "cuda-bindings")]
    key = f"{name} for {capability} by {toolchain}"
    if (saved := cache.load(key)) is None:
        saved = compile_cubin(build(), arguments, capability)[:2]
        cache.save(key, saved)
    return saved
