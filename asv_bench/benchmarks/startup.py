"""New processes: the import, and first calls with the kernel cache empty and full."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NOTEBOOK = [
    ("nd.Normal(1.0, 2.0).sample(1000)", "stats.norm(1.0, 2.0).rvs(1000)"),
    ("nd.Uniform(0.0, 1.0).sample(100)", "stats.uniform().rvs(100)"),
    ("nd.Exponential(2.0).sample(500)", "stats.expon(scale=0.5).rvs(500)"),
    ("data = nd.Gamma(2.5, 1.0).sample(1000)", "data = stats.gamma(2.5).rvs(1000)"),
    ("nd.Beta(2.0, 5.0).sample(1000)", "stats.beta(2.0, 5.0).rvs(1000)"),
    ("nd.StudentT(5.0).sample(200)", "stats.t(5.0).rvs(200)"),
    ("nd.Poisson(4.0).sample(100)", "stats.poisson(4.0).rvs(100)"),
    ("nd.Binomial(100, 0.3).sample(200)", "stats.binom(100, 0.3).rvs(200)"),
    ("nd.Normal().cdf(1.96)", "stats.norm.cdf(1.96)"),
    ("nd.Normal().icdf(0.975)", "stats.norm.ppf(0.975)"),
    ("nd.StudentT(5.0).sf(2.0)", "stats.t(5.0).sf(2.0)"),
    ("nd.StudentT(5.0).icdf([0.025, 0.975])", "stats.t(5.0).ppf([0.025, 0.975])"),
    ("nd.Chi2(3.0).sf(7.8)", "stats.chi2(3.0).sf(7.8)"),
    ("nd.Gamma(2.5, 1.0).icdf([0.1, 0.5, 0.9])", "stats.gamma(2.5).ppf([0.1, 0.5, 0.9])"),
    ("nd.Beta(2.0, 5.0).icdf(0.95)", "stats.beta(2.0, 5.0).ppf(0.95)"),
    ("nd.Binomial(100, 0.3).cdf(25)", "stats.binom(100, 0.3).cdf(25)"),
    ("nd.Poisson(4.0).icdf(0.99)", "stats.poisson(4.0).ppf(0.99)"),
    ("nd.Gamma(2.5, 1.0).prob(x)", "stats.gamma(2.5).pdf(x)"),
    ("nd.Gamma.fit(data)", "stats.gamma.fit(data, floc=0)"),
]
"""A first notebook of small calls, and the same in SciPy."""
IMPORTS = {"numbadist": "import numbadist as nd", "SciPy": "from scipy import stats"}
SCRIPTS = {
    library: "\n".join(["import numpy as np", line, "x = np.linspace(0, 10, 200)", *calls])
    for (library, line), calls in zip(IMPORTS.items(), zip(*NOTEBOOK, strict=True), strict=True)
}
CALLS = {
    "Normal.sample": "Normal(1.0, 2.0).sample(10**5)",
    "Gamma.log_prob": "Gamma(2.5, 1.0).log_prob([0.3] * 10**4)",
    "Beta.icdf": "Beta(2.5, 4.0).icdf([0.3] * 10**4)",
    "Binomial.sample": "Binomial(100, 0.3).sample(10**5)",
}
"""Each is large enough to be compiled at once."""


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


class FirstNotebook:
    """A whole process, with its import."""

    params = (list(SCRIPTS), ["cold", "warm"])
    param_names = ("library", "cache")
    unit = "seconds"

    def setup_cache(self):
        return {library: cold_and_warm_seconds(script) for library, script in SCRIPTS.items()}

    def track_process(self, seconds, library, cache):
        return seconds[library][cache == "warm"]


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
