"""Every form of every family, univariate or not, as the sweep sees it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numbadist as nd
from tests import cases
from tests.exact import vectors
from tests.families.multivariate import cases as multivariate
from tests.sweep.table import DENSITIES, DIRECTORY, QUANTILES, SUMMARIES, TAILS, Table


class Parameterization(NamedTuple):
    name: str
    family: type
    names: tuple
    build: Callable
    exact: Callable
    methods: tuple
    discrete: bool
    representative: bool = False

    def table(self):
        return Table.load(DIRECTORY / f"{self.name}.npz")


def _univariate(case):
    names, family = tuple(case.ranges), case.family
    absent = {*case.lacks, *["mean"] * (family is nd.ComplexNormal)}  # tables hold real numbers
    methods = tuple(m for m in DENSITIES + TAILS + QUANTILES + SUMMARIES if m not in absent)
    return Parameterization(
        case.name, family, names, family, case.exact, methods, case.discrete, case.representative
    )


def _multivariate(case):
    name, fixed = case.family.__name__, dict(case.fixed)
    law = vectors.Multinomial if name.startswith("OneHot") else getattr(vectors, name)
    methods = ("log_prob",) if "entropy" in case.lacks else ("log_prob", "entropy")
    build, exact = partial(case.family, **fixed), partial(law, **fixed)
    discrete = issubclass(law, vectors.Counts)
    return Parameterization(
        case.name, case.family, tuple(case.params), build, exact, methods, discrete
    )


FORMS = [*map(_univariate, cases.CASES), *map(_multivariate, multivariate.CASES)]
