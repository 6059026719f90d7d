"""Rewrite the table in docs/accuracy.md: python -m scripts.report_accuracy"""

import contextlib
import inspect
import multiprocessing
import re
import resource
import signal
import warnings
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import scipy
from scipy import stats

from tests.cases import CASES
from tests.sweep.forms import FORMS
from tests.sweep.table import SUMMARIES, TOLERANCE, results

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
PATIENCE, MEMORY = 0.2, 2**28  # seconds and bytes, for one method of one of SciPy's laws
NOT_IN_SCIPY = re.compile("logits|Kumaraswamy|.Bernoulli|Binomial2|Categorical|Complex")
SCIPY_NAMES = {
    "log_prob": "logpdf",
    "prob": "pdf",
    "log_cdf": "logcdf",
    "log_sf": "logsf",
    "icdf": "ppf",
    "variance": "var",
}
SCIPY_LAWS = {
    case.name: inspect.unwrap(case.oracle) for case in CASES if not NOT_IN_SCIPY.search(case.name)
} | {
    "Dirichlet-concentration": lambda concentration: stats.dirichlet(concentration),
    "MultivariateNormal-covariance_matrix": lambda loc, covariance_matrix: (
        stats.multivariate_normal(loc, covariance_matrix)
    ),
    "MultivariateStudentT-scale_tril": lambda df, loc, scale_tril: stats.multivariate_t(
        loc, scale_tril @ scale_tril.T, df
    ),
    "Wishart-covariance_matrix": lambda df, covariance_matrix: stats.wishart(df, covariance_matrix),
    "Multinomial-probs": lambda total_count, probs: stats.multinomial(
        total_count, probs / probs.sum()
    ),
    "DirichletMultinomial-total_count": lambda concentration, total_count: (
        stats.dirichlet_multinomial(concentration, total_count)
    ),
    "MultivariateHypergeometric-total_count": lambda colors, total_count: (
        stats.multivariate_hypergeom(colors, total_count)
    ),
}


def within_limits(function, *arguments):
    """Some of SciPy's sums visit every count up to 1e9, in C. So the timer ends the process."""
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    most = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY, most))
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            return function(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def answers(function, calls):
    """Each call's result, or None if SciPy refuses it or passes the limits."""
    found = []
    while len(found) < len(calls):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as worker:
            try:
                for arguments in calls[len(found) :]:
                    found.append(worker.submit(within_limits, function, *arguments).result())
            except BrokenProcessPool:
                found.append(None)
    return found


def ask_scipy(form_name, params, name, x):
    function = getattr(SCIPY_LAWS[form_name](**params), name)
    if x is None:
        return function()
    if form_name.startswith("Dirichlet-"):
        return [function(point / point.sum()) for point in x]
    return function(x) if x.ndim == 1 else [*map(function, x)]


def our_errors(form, table, single):
    """Those of the results in one precision. A law made of integers alone gives no float32."""
    found = {method: results(form.build, table, method) for method in table.exact}
    kept = [table.errors(m, got) for m, got in found.items() if (got.dtype == np.float32) == single]
    return np.concatenate([[], *(errors[~np.isnan(errors)] for errors in kept)])


def scipy_errors(form, table):
    count = table.arguments["x"].shape[1]
    laws = [{key: value[i] for key, value in table.params.items()} for i in range(count)]
    found = []
    for method, exact in table.exact.items():
        name = SCIPY_NAMES.get(method, method).replace("pdf", "pmf" if form.discrete else "pdf")
        got, answered = np.zeros(exact.shape), np.zeros(exact.shape, bool)
        x = table.argument(method)
        calls = [(form.name, p, name, x if x is None else x[:, i]) for i, p in enumerate(laws)]
        for i, answer in enumerate(answers(ask_scipy, calls)):
            if answer is not None:
                got[..., i], answered[..., i] = answer, True
        if method in SUMMARIES:  # conventions differ for a moment that diverges, and on a circle
            answered &= np.isfinite(exact) & ((form.family.__name__, name) != ("VonMises", "var"))
        errors = table.errors(method, got)[answered]
        found.append(errors[~np.isnan(errors)])
    return np.concatenate(found)


def figure(error):
    return "∞" if error == np.inf else f"{error:.1e}".replace("e-0", "e-").replace("e+0", "e")


def main():
    rows = [
        "| Form | Values | Worst in float64 | Worst in float32, ULP"
        f" | SciPy {scipy.__version__}: values | worst | share that miss |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    totals = np.zeros(4, int)
    for form in FORMS:
        table, family = form.table(), form.family.__name__
        double = our_errors(form, table, single=False)
        single = our_errors(form, table.narrowed(), single=True)
        has_others = sum(other.family is form.family for other in FORMS) > 1
        label = f"{family}, by `{form.names[-1]}`" if has_others else family
        ulps = f"{single.max() * 2**23:.1f}" if single.size else ""
        cells = [label, str(double.size), figure(double.max()), ulps]
        totals[:2] += double.size, (double > TOLERANCE[np.float64]).sum()
        if form.name in SCIPY_LAWS:
            theirs = scipy_errors(form, table)
            missed = theirs > TOLERANCE[np.float64]
            cells += [str(theirs.size), figure(theirs.max()), f"{missed.mean():.1%}"]
            totals[2:] += theirs.size, missed.sum()
        rows.append("| " + " | ".join(cells + [""] * (7 - len(cells))) + " |")
        print(rows[-1], flush=True)
    summary = (
        "In float64 we miss {1:,} of {0:,} values. SciPy misses {3:,} of the {2:,} it answers."
    )
    text = "\n".join([summary.format(*totals), "", *rows, ""])
    before, _, after = re.split("(?<=<!-- table -->\n)((?:.*\n)*?)(?=<!-- end)", PAGE.read_text())
    PAGE.write_text(before + text + after)


if __name__ == "__main__":
    main()
