"""What the shared suites need to know of a univariate family."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

INF = np.inf
# Between them, these use every part of the engines. They get every test in the default run, and
# every mix of numbers and arrays, each of which is a kernel to compile.
REPRESENTATIVE = {
    "Normal-scale",
    "ComplexNormal-scale",
    "Gamma-rate",
    "Poisson-rate",
    "DiscreteUniform-high",
    "Categorical-logits",
}


@dataclass
class Case:
    family: type
    ranges: dict
    """Ordinary values of each parameter, as (low, high). Any mix of them is valid."""
    oracle: Callable | None
    """From parameters to the same law in SciPy."""
    exact: type
    """The same law in mpmath."""
    points: list
    """Parameters at which draws and values are tested: both sides of every switch of algorithm."""
    extremes: list
    """Further parameters, at which only mpmath is a safe oracle."""
    invalid: list
    lacks: tuple = ()
    row: int = 0
    """The length of the last axis, if it belongs to one distribution."""
    circular: bool = False
    """The density is periodic, and the tails span one turn that need not be that of the draws."""
    in_ci: bool = True
    """If not, CI gives it only the tests that every family always gets, and the sweep."""

    @property
    def name(self):
        return f"{self.family.__name__}-{list(self.ranges)[-1]}"

    @property
    def representative(self):
        return self.name in REPRESENTATIVE

    @property
    def is_first_form(self):
        return tuple(self.ranges) == self.family._FORMS[0].names

    @property
    def discrete(self):
        return self.typical().support.is_discrete

    @property
    def whole(self):
        """Whether its draws are held as integers."""
        return self.typical().dtype.kind == "i"

    @property
    def has_pullback(self):
        formulas = "pullback", "grad_tail", "tail_score_value"
        return not self.discrete and any(map(self.offers, formulas))

    def offers(self, formula):
        return formula in self.family._FORMS[0].law.formulas

    def summaries(self, d):
        names = [name for name in SUMMARIES if name not in self.lacks]
        return {name: d.entropy() if name == "entropy" else getattr(d, name) for name in names}

    def random_params(self, rng, shapes=None, dtype=np.float64):
        """A shape of None gives a Python number."""
        params = {}
        for (name, (low, high)), shape in zip(
            self.ranges.items(), shapes or [None] * 9, strict=False
        ):
            size = (*(shape or ()), self.row + (name == "edges")) if self.row else shape
            if isinstance(low, int):
                value = np.asarray(rng.integers(low, high, size))
            elif isinstance(low, complex):
                value = np.asarray(low + (high - low) * rng.random(size), np.result_type(dtype, 1j))
            else:
                value = np.asarray(rng.uniform(low, high, size), dtype)
            if name == "edges":  # its range is that of the bins' widths
                value = value.cumsum(-1)
            params[name] = value.item() if size is None else value
        return params

    def typical(self, **options):
        return self.family(**self.random_params(np.random.default_rng(0)), **options)

    def batched(self, shape, dtype=np.float64, **options):
        params = self.random_params(np.random.default_rng(0), [shape] * 9, dtype)
        return self.family(**params, **options)


def rows(names, *values):
    return [dict(zip(names.split(), row, strict=True)) for row in values]


def each(name, *values):
    return [{name: value} for value in values]


SUMMARIES = ("mean", "variance", "stddev", "entropy")
TAILS = ("cdf", "sf", "log_cdf", "log_sf", "icdf", "isf")
