"""What is kept of a call's draws: the first few, and a checksum that any of the others moves."""

import json
import math
import zlib
from pathlib import Path

import numpy as np

import numbadist as nd
from tests.pinned.draws import SEED

PATH = Path(__file__).with_name("draws.json")
SHOWN = 3
# Another processor or BLAS may move the last digits of a float.
ROUNDING = {"float64": 1e-11, "float32": 1e-5}


def summarize(x):
    """[dtype, the first draws, the checksum]. That of floats is a sum, to allow for rounding."""
    x = np.ravel(x)
    if x.dtype.kind in "biu":
        return [x.dtype.name, x[:SHOWN].tolist(), zlib.crc32(x.astype("<i8").tobytes())]
    x = x.view(x.real.dtype)
    with np.errstate(divide="ignore"):
        logs = np.log(np.minimum(abs(x), np.finfo(x.dtype).max).astype(float))
    middle = np.sort(logs[x != 0])[np.count_nonzero(x) // 2] if x.any() else 0.0
    terms = np.sign(x) * np.logaddexp(0, logs - middle)  # ±log(1 + |x|/median |x|)
    weights = (-1.0) ** np.arange(x.size) * np.linspace(1, 2, x.size)
    checksum = math.fsum(weights * terms)  # the order of BLAS's sum depends on its threads
    return [x.dtype.name, [float(str(v)) for v in x[:SHOWN]], float(f"{checksum:.14g}")]


def record(call):
    return summarize(call(nd.default_rng(SEED)))


def agree(found, pinned):
    (dtype, first, checksum), rounding = pinned, ROUNDING.get(pinned[0])
    if rounding is None or found[0] != dtype:
        return found == pinned
    near = np.allclose(found[1], first, rounding, rounding * min(np.abs(first).max(), 1))
    return near and abs(found[2] - checksum) <= 100 * rounding


def load():
    return json.loads(PATH.read_text())


def save(groups):
    """One line for each call, so that a diff shows which have changed."""

    def lines(calls):
        return ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in calls.items())

    body = ",\n".join(
        f"{json.dumps(name)}: {{\n{lines(calls)}\n}}" for name, calls in groups.items()
    )
    PATH.write_text(f"{{\n{body}\n}}\n")
