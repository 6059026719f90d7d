"""Count the machine instructions that CUDA kernels take for an element, on an H100 (sm_90).

    pip install nvidia-cuda-nvdisasm
    python scripts/count_instructions.py [--listings FOLDER]

No GPU is needed. The count is of the longest path through a kernel's main loop that makes no call,
as calls serve only rare operands of a division or a root. It is divided by the stores on that path.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import numpy as np
from cuda.pathfinder import find_nvidia_binary_utility

sys.path.insert(0, str(Path(__file__).parents[1]))

import numbadist as nd
from numbadist._compiler.cubins import compile_cubin
from numbadist._engine import devices
from tests.cuda.stand_in import CAPABILITY, HostRuntime

ROWS, COLUMNS = 8, 5


class Walk(NamedTuple):
    """A path through a loop. The greater has more stores or, with as many, more instructions."""

    stores: int
    instructions: int


def work(dtype: type) -> dict[str, Callable[[], object]]:
    x = np.ones((ROWS, COLUMNS), dtype)
    numbers = nd.Normal(0.0, 1.0, dtype=dtype, device="cuda")
    by_column = nd.Normal(x[0], x[0], device="cuda")
    by_row = nd.Normal(x[:, :1], x[:, :1], device="cuda")
    crossed = nd.Normal(x[:, :1], x[0], device="cuda")
    return {
        "Uniform.sample": lambda: nd.Uniform(0, 1, dtype=dtype).sample(ROWS, device="cuda"),
        "Normal.sample": lambda: numbers.sample(ROWS),
        "Normal.sample, parameters by column": lambda: by_column.sample(ROWS),
        "Normal.log_prob": lambda: numbers.log_prob(x),
        "Normal.log_prob, parameters by column": lambda: by_column.log_prob(x),
        "Normal.log_prob, parameters by row": lambda: by_row.log_prob(x),
        "Normal.log_prob, loc by row, scale by column": lambda: crossed.log_prob(x),
    }


def disassemble(cubin: bytes) -> str:
    tool = find_nvidia_binary_utility("nvdisasm") or "nvdisasm"
    with tempfile.NamedTemporaryFile() as file:
        file.write(cubin)
        file.flush()
        command = [tool, "--print-code", file.name]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def loops(listing: str) -> Iterator[Walk]:
    """The greatest walk from the target of each backward branch to that branch."""
    code: list[str] = []
    labels: dict[str, int] = {}
    for label, instruction in re.findall(r"(?m)^(\.L\w+):|/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", listing):
        if label:
            labels[label] = len(code)
        else:
            code.append(instruction)
    targets = {
        i: labels[branch[1]]
        for i, instruction in enumerate(code)
        if (branch := re.search(r"\bBRA\b.*\((\.L\w+)\)", instruction))
    }
    for last, first in targets.items():
        reached = {first: Walk(0, 0)}
        for i in range(first, last + 1):
            if i not in reached or code[i].startswith(("CALL", "EXIT", "RET")):
                continue
            walk = Walk(reached[i].stores + ("STG" in code[i]), reached[i].instructions + 1)
            if i == last:
                yield walk
            falls_through = not code[i].startswith("BRA `")
            for j in [i + 1] * falls_through + ([targets[i]] if i in targets else []):
                reached[j] = max(walk, reached.get(j, walk))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--listings", type=Path, help="a folder for each kernel's PTX and SASS")
    folder, runtime = parser.parse_args().listings, HostRuntime()
    card = SimpleNamespace(compute_capability=CAPABILITY)
    counts: dict[str, list[str]] = {}
    with (
        mock.patch.object(devices, "runtime", return_value=runtime),
        mock.patch("numba.cuda.dispatcher.get_current_device", return_value=card),
    ):
        for dtype in (np.float32, np.float64):
            for name, call in work(dtype).items():
                call()
                compiled = compile_cubin(*runtime.kernels[runtime.launched[-1]], CAPABILITY)
                listing = disassemble(compiled.cubin)
                if folder:
                    folder.mkdir(parents=True, exist_ok=True)
                    (folder / f"{name}, {dtype.__name__}.sass").write_text(listing)
                    (folder / f"{name}, {dtype.__name__}.ptx").write_text(compiled.ptx)
                walk = max(loops(listing), key=lambda walk: walk.instructions)
                counts.setdefault(name, []).append(f"{walk.instructions / walk.stores:.1f}")
    print("| Work | float32 | float64 |\n|---|---|---|")
    for name, cells in counts.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
