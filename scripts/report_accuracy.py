"""Rewrite the table in docs/accuracy.md: python -m scripts.report_accuracy"""

import contextlib
import inspect
import re
import resource
import signal
import warnings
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


@contextlib.contextmanager
def within_limits():
    """Some of SciPy's sums visit every count up to 1e9. Those, and its refusals, give no answer."""

    def give_up(*_):
        raise TimeoutError

    limits = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    signal.signal(signal.SIGVTALRM, give_up)
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY, limits[1]))
            signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            resource.setrlimit(resource.RLIMIT_AS, limits)


def our_errors(form, table, single):
    """Those of the results in one precision. A law made of integers alone gives no float32."""
    found = {method: results(form.build, table, method) for method in table.exact}
    kept = [table.errors(m, got) for m, got in found.items() if (got.dtype == np.float32) == single]
    return np.concatenate([[], *(errors[~np.isnan(errors)] for errors in kept)])


def scipy_errors(form, table):
    laws = {}
    for i in range(table.arguments["x"].shape[1]):
        with within_limits():
            laws[i] = SCIPY_LAWS[form.name](**{k: value[i] for k, value in table.params.items()})
    found = []
    for method, exact in table.exact.items():
        name = SCIPY_NAMES.get(method, method).replace("pdf", "pmf" if form.discrete else "pdf")
        got, answered = np.zeros(exact.shape), np.zeros(exact.shape, bool)
        for i, law in laws.items():
            with within_limits():
                function, x = getattr(law, name), table.argument(method)
                if x is None:
                    got[i] = function()
                elif form.name.startswith("Dirichlet-"):
                    got[:, i] = [function(point / point.sum()) for point in x[:, i]]
                else:
                    got[:, i] = function(x[:, i]) if x.ndim == 2 else [*map(function, x[:, i])]
                answered[..., i] = True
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
