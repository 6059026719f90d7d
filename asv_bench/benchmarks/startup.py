"""New processes: the import, and first calls with the kernel cache empty and full."""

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
CALLS = {
    "Normal.sample": "Normal(1.0, 2.0).sample(10)",
    "Gamma.log_prob": "Gamma(2.5, 1.0).log_prob(0.3)",
    "Beta.icdf": "Beta(2.5, 4.0).icdf(0.3)",
    "Binomial.sample": "Binomial(100, 0.3).sample(10)",
}


def cold_and_warm_seconds(source):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.py")
        script.write_text(source)
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        times = []
        for _ in range(3):
            began = time.perf_counter()
            subprocess.run([sys.executable, script], env=environment, check=True)
            times.append(time.perf_counter() - began)
    return times[0], min(times[1:])


def timeraw_import():
    return "import numbadist"


class FirstCall:
    """A whole process, with its import. `first_calls.py` surveys every family."""

    params = (list(CALLS), ["cold", "warm"])
    param_names = ("call", "cache")
    unit = "seconds"
    timeout = 300

    def setup_cache(self):
        script = "import numbadist as nd\nnd.{}\n".format
        return {name: cold_and_warm_seconds(script(call)) for name, call in CALLS.items()}

    def track_process(self, seconds, call, cache):
        return seconds[call][cache == "warm"]
