"""A new process that imports and draws, beside one that calls a trivial cached Numba function."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCRIPTS = {
    "numbadist": "import numbadist as nd\nnd.Normal(1.0, 2.0).sample(10)\n",
    "peer": "from numba import njit\n@njit(cache=True)\ndef f(x):\n    return x + 1.0\nf(1.0)\n",
}


def cold_and_warm_seconds(library):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.py")
        script.write_text(SCRIPTS[library])
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        times = []
        for _ in range(3):
            began = time.perf_counter()
            subprocess.run([sys.executable, script], env=environment, check=True)
            times.append(time.perf_counter() - began)
    return times[0], min(times[1:])


class Startup:
    params = (list(SCRIPTS), ["cold", "warm"])
    param_names = ("library", "cache")
    unit = "seconds"

    def track_first_draw(self, library, cache):
        return cold_and_warm_seconds(library)[cache == "warm"]
