"""Inputs that other libraries have got wrong, each derived from the public report in its `source`.

The right values are from mpmath at 150 digits or more. A case marked `may_refuse` lies beyond the
documented limits, so it may be refused instead.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import numbadist as nd

REPORTS = json.loads((Path(__file__).parents[1] / "fixtures" / "reported.json").read_text())
BY_DEFAULT = {"Normal", "Gamma", "Poisson", "DiscreteUniform", "Categorical"}


def over_reports(key):
    cases = [
        pytest.param(
            report,
            id=report["id"],
            marks=[] if report["family"] in BY_DEFAULT else [pytest.mark.exhaustive],
        )
        for report in REPORTS
        if key in report
    ]
    return pytest.mark.parametrize("report", cases)


def number(value):
    """JSON has no infinity, so that is a string."""
    if isinstance(value, list):
        return [number(item) for item in value]
    return float(value) if isinstance(value, str) else value


def build(report):
    """The distribution, or None if it is rightly refused."""
    params = {name: number(value) for name, value in report["params"].items()}
    dtype = np.float32 if report.get("dtype") == "float32" else None
    try:
        return getattr(nd, report["family"])(**params, dtype=dtype)
    except ValueError as error:
        if report.get("may_refuse") and report["family"] in str(error):
            return None
        raise


@over_reports("expected")
def test_values(report):
    if (d := build(report)) is None:
        return
    got = getattr(d, report["method"])
    got = got(number(report["x"])) if "x" in report else got() if callable(got) else got
    assert got == pytest.approx(number(report["expected"]), rel=report["rtol"], abs=0)


@over_reports("check")
def test_draws(report):
    if (d := build(report)) is None:
        return
    x = d.sample(report["n"], rng=20261225).ravel()
    assert x.dtype == report["dtype"]
    check, wide = report["check"], x.astype(np.longdouble)
    low, high = x.min().item(), x.max().item()
    assert check.get("min_gt", -np.inf) < low >= check.get("min_ge", low)
    assert check.get("max_lt", np.inf) > high <= check.get("max_le", high)
    statistics = {
        "mean": wide.mean,
        "std": wide.std,
        "frac_below": lambda threshold: (wide < threshold).mean(),
        "frac_odd": lambda: (x % 2 == 1).mean(),
    }
    for name in statistics.keys() & check.keys():
        *arguments, expected, tolerance = check[name]
        assert abs(statistics[name](*arguments) - expected) <= tolerance, name
