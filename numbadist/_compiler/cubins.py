"""From a kernel's Python function to a cubin. This needs numba-cuda, but no GPU."""

from __future__ import annotations

import importlib
import importlib.metadata
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from cuda.core import Linker, LinkerOptions, ObjectCode
from numba import cuda, types

from numbadist._cached import cached_property
from numbadist._compiler import cache
from numbadist._compiler.notice import announced_if_long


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


@dataclass
class Compiled:
    entry: str
    cubin: bytes
    report: str
    """The assembler's account of registers and spills."""
    source: ObjectCode
    architecture: str

    @cached_property
    def ptx(self) -> str:
        """What NVVM hands to the assembler."""
        return _link(self.source, self.architecture, "ptx")[0].rstrip(b"\0").decode()


def signature(arguments: int) -> tuple[types.UniTuple]:
    """A kernel takes one tuple, which Numba passes as that many separate int64 arguments."""
    return (types.UniTuple(types.int64, arguments),)


def _link(source: ObjectCode, architecture: str, target: str) -> tuple[bytes, str]:
    options = LinkerOptions(
        arch=architecture,
        link_time_optimization=True,
        ptx=target == "ptx" or None,
        ptxas_options=["-v"],
        verbose=True,
    )
    linker = Linker(source, options=options)
    return bytes(linker.link(target).code), linker.get_info_log()


def compile_cubin(
    function: Callable[..., None], arguments: int, capability: tuple[int, int]
) -> Compiled:
    """A cubin, unlike PTX, loads under any driver of the toolkit's major version.

    Only link-time optimisation treats a kernel as a whole program. From PTX the linker makes
    relocatable code, which spends instructions on a calling convention in any loop that divides.
    """
    code, _ = cuda.compile(  # unoptimised, as the linker would do that work again
        function,
        signature(arguments),
        device=False,
        abi="numba",
        cc=capability,
        output="ltoir",
        opt=False,
    )
    source, architecture = ObjectCode.from_ltoir(bytes(code)), "sm_{}{}".format(*capability)
    cubin, report = _link(source, architecture, "cubin")
    (entry,) = set(re.findall(rb"\.nv\.constant0\.([\w$]+)", cubin))  # its arguments' section
    return Compiled(entry.decode(), cubin, report, source, architecture)


def cached_cubin(
    name: str, build: Callable[[], Callable[..., None]], arguments: int, capability: tuple[int, int]
) -> tuple[str, bytes]:
    """A kernel's entry name and its machine code."""
    toolchain = [importlib.metadata.version(package) for package in ("numba-cuda", "cuda-bindings")]
    key = f"{name} for {capability} by {toolchain}"
    if (saved := cache.load(key)) is None:
        with announced_if_long():
            compiled = compile_cubin(build(), arguments, capability)
        saved = compiled.entry, compiled.cubin
        cache.save(key, saved)
    return saved
