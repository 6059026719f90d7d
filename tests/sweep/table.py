"""A table of exact values for one form of one family, and the errors of a library against it.

Each parameter's first axis runs over laws. The arguments `x`, `icdf` and `isf` are laid out as
(point, law), and so are the exact values and condition numbers of the methods that take them.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

DIRECTORY = Path(__file__).with_name("tables")
TOLERANCE = {np.float64: 1e-13, np.float32: 8 * 2.0**-23}
AT_AN_END = 1e14
"""Past this condition number, x is within a few roundings of an end that is not itself a float,
and may be taken to lie beyond it. An infinite log then counts as a relative error of 1."""
DENSITIES, TAILS = ("log_prob", "prob"), ("cdf", "sf", "log_cdf", "log_sf")
QUANTILES, SUMMARIES = ("icdf", "isf"), ("mean", "variance", "entropy")


class Table(NamedTuple):
    params: dict
    arguments: dict
    exact: dict
    condition: dict
    """At least 1. NaN marks an entry that is not there, such as the quantile of a tail of 0."""

    def save(self, path):
        # The 11 bits of a float16 are plenty for the log of a condition number.
        logs = {name: np.log2(value).astype(np.float16) for name, value in self.condition.items()}
        groups = self._replace(condition=logs)._asdict()
        arrays = {f"{group}.{k}": v for group, items in groups.items() for k, v in items.items()}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path):
        table = cls({}, {}, {}, {})
        with np.load(path) as arrays:
            for key, array in arrays.items():
                group, name = key.split(".")
                getattr(table, group)[name] = (
                    np.exp2(array, dtype=float) if group == "condition" else array
                )
        return table

    def argument(self, method):
        return None if method in SUMMARIES else self.arguments.get(method, self.arguments["x"])

    def narrowed(self):
        """The entries whose inputs are all float32 numbers, with those inputs as float32."""
        laws = np.all([_is_single(value, 1) for value in self.params.values()], axis=0)

        def of_laws(name, value):
            return value[laws] if name in SUMMARIES else value[:, laws]

        def kept(name):
            argument = self.argument(name)
            return True if argument is None else _is_single(argument, 2)

        return Table(
            {name: _single(value[laws]) for name, value in self.params.items()},
            {name: _single(value[:, laws]) for name, value in self.arguments.items()},
            {name: of_laws(name, value) for name, value in self.exact.items()},
            {
                name: of_laws(name, np.where(kept(name), value, np.nan))
                for name, value in self.condition.items()
            },
        )

    def errors(self, method, got):
        """Relative errors over the condition number. A wrong infinity or NaN is an infinite one.

        Results below the normal floats are held to the absolute error of the least of those.
        """
        info, condition = np.finfo(got.dtype), self.condition[method]
        with np.errstate(all="ignore"):
            exact = self.exact[method]
            rounded = exact.astype(got.dtype)
            same = (got == exact) | (np.isinf(got) & (got == rounded))
            same |= np.isnan(got) & np.isnan(exact)
            error = abs(got - exact) / np.maximum(abs(exact), float(info.tiny)) / condition
        error = np.where(same, 0.0, np.where(np.isnan(error), np.inf, error))
        error = np.where(np.isinf(got) & (condition > AT_AN_END) & ~same, 1 / condition, error)
        return np.where(np.isnan(condition), np.nan, error)

    def describe(self, method, index):
        """The call at an index of `errors`."""
        params = ", ".join(f"{k}={v[index[-1]].tolist()}" for k, v in self.params.items())
        argument = self.argument(method)
        return f"({params}).{method}({'' if argument is None else argument[index].tolist()})"


def _single(array):
    with np.errstate(over="ignore"):
        return array.astype({"f": np.float32, "c": np.complex64}.get(array.dtype.kind, array.dtype))


def _is_single(array, axes):
    return (_single(array) == array).reshape(*array.shape[:axes], -1).all(axis=-1)


def results(build, table, method):
    """What the distribution that `build` makes of the table's parameters gives for a method."""
    if method not in SUMMARIES:
        return getattr(build(**table.params), method)(table.argument(method))
    present = ~np.isnan(table.condition[method])
    member = getattr(build(**{k: value[present] for k, value in table.params.items()}), method)
    values = member() if callable(member) else member
    got = np.zeros(present.shape, values.dtype)
    got[present] = values
    return got
