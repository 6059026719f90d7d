"""Write the sweep's tables: python -m scripts.tabulate_references [FAMILY ...]

A table that exists is kept, so a run can be resumed; delete a table to make it afresh. To hunt for
faults at other points, give another --seed, --span or --laws and a scratch --directory.

The library only chooses the points. Every stored value comes from mpmath.
"""

import argparse
import itertools
import time
import zlib
from pathlib import Path

import numpy as np
from mpmath import mp

from numbadist import constraints
from tests.exact import DIGITS
from tests.sweep import parameters
from tests.sweep.forms import FORMS
from tests.sweep.parameters import Picker
from tests.sweep.reference import Reference, short
from tests.sweep.table import DENSITIES, DIRECTORY, QUANTILES, SUMMARIES, TAILS, Table

LAWS, CORNERS, POINTS = 40, 8, 6
# These take mpmath seconds for each law.
FEWER_LAWS = {"BetaBinomial": 24, "RelaxedBernoulli": 24, "NoncentralChi2": 20, "NoncentralF": 20}


def rounded(value):
    """To the digits of a float32, if it has a fraction."""
    value = np.asarray(value)
    if value.dtype.kind == "c":
        return rounded(value.real) + 1j * rounded(value.imag)
    with np.errstate(over="ignore"):
        return np.vectorize(short)(value) if value.dtype.kind == "f" else value


def pickers(rng, span):
    """The corners, then two laws from the whole span for each one of ordinary size."""
    yield from [Picker(rng, span, at_corner=True)] * CORNERS
    yield from itertools.cycle([Picker(rng, s) for s in (span, span, parameters.ORDINARY)])


def valid_params(form, pick, single):
    for attempt in itertools.count():
        if attempt == 50:  # rounding can make every corner invalid
            pick = Picker(pick.rng, pick.span)
        params = parameters.picked(form.family, form.names, pick)
        params = {name: rounded(v) if single else np.asarray(v) for name, v in params.items()}
        if form.family.__name__ == "RelaxedBernoulli" and params.get("probs") == 1:
            continue  # a point mass
        try:
            form.build(**params)
        except ValueError:
            continue
        return params


def vectors(form, d, pick, single):
    """Half are the law's own draws. The rest, far in its tails, are those of an ordinary law."""
    ordinary = Picker(pick.rng, (0.8, 8.0))
    other = parameters.picked(form.family, form.names, ordinary) | {
        name: value for name, value in d.params.items() if name in ("total_count", "colors")
    }
    x, far = (law.sample(POINTS, rng=pick.rng) for law in (d, form.build(**other)))
    if "colors" in other:  # the urn is emptied one colour after another
        far[-1] = np.diff(np.minimum(np.cumsum(d.colors), d.total_count), prepend=0)
    # A draw that has been rounded onto the edge of its support has no density to speak of.
    own = (rounded(x) if single else x)[: POINTS // 2]
    if form.family.__name__ in ("Wishart", "InverseWishart", "LKJ"):
        inside = [
            np.linalg.cond(m / np.sqrt(np.outer(m.diagonal(), m.diagonal()))) < 1e6 for m in own
        ]
    else:
        inside = np.isfinite(own).reshape(len(own), -1).all(axis=1)
    far[: POINTS // 2][inside] = own[inside]
    if single and d.support is constraints.simplex:  # rounding each share would break their sum
        far = np.maximum(np.rint(far * 2**24), 1) / 2**24
        far[np.arange(POINTS), far.argmax(axis=1)] += 1 - far.sum(axis=1)
    return far


def points(form, d, pick, single):
    """One from each far tail, three from anywhere, and a stray: of any size, or an end."""
    rng = pick.rng
    if d.event_shape:
        return vectors(form, d, pick, single)
    if "cdf" not in form.methods:
        return d.mean + (d.sample(POINTS, rng=rng) - d.mean) * np.geomspace(0.01, 25, POINTS)
    far = rng.uniform(5, 44 if single else 300, 2)
    levels = 10.0 ** -np.array([*far, *np.exp(rng.uniform(np.log(0.3), np.log(30), 3))])
    x = [(d.isf if i % 2 else d.icdf)(level) for i, level in enumerate(levels)]
    ends = d.icdf(0.0), d.icdf(1.0)
    x.append(rng.choice(ends) if rng.random() < 0.3 else np.nan)

    def stray():
        """Inside the support. It also stands in for a quantile that is an end or a repeat."""
        if np.isfinite(ends).all():
            value = ends[0] + pick.chance() * (ends[1] - ends[0])
        else:
            anchor = next((end for end in ends if np.isfinite(end)), d.icdf(0.5))
            way = 1 if anchor == ends[0] else -1 if anchor == ends[1] else rng.choice([-1, 1])
            value = np.nan_to_num(anchor, posinf=0, neginf=0) + way * pick.positive()
        return np.rint(value) if form.discrete else value

    pick = Picker(rng, pick.span)
    fresh = [np.isfinite(v) and v not in x[:i] + [*ends] * (i < 2) for i, v in enumerate(x)]
    return np.array([value if keep else stray() for value, keep in zip(x, fresh, strict=True)])


def column(form, params, x, single):
    """Everything about one law, as the fields of a `Table`."""
    reference = Reference(form.exact, params, form.discrete)
    methods = [method for method in DENSITIES + TAILS if method in form.methods]
    entries, arguments = {method: [] for method in methods}, {"x": x}
    for point in x:
        for method, found in reference.at(point, methods).items():
            entries[method].append(found)
        for upper, method in enumerate(QUANTILES if "icdf" in form.methods else ()):
            level, *found = reference.quantile_near(point, upper, single)
            arguments.setdefault(method, []).append(level)
            entries.setdefault(method, []).append(found)
    for name in SUMMARIES:
        if name in form.methods:
            entries[name] = reference.summary(name)
    exact, condition = ({k: np.array(v)[..., i] for k, v in entries.items()} for i in (0, 1))
    return Table(params, arguments, exact, condition)


def joined(columns):
    def stack(field, name):
        first = field == "params" or name in SUMMARIES
        return np.stack([getattr(c, field)[name] for c in columns], axis=0 if first else 1)

    fields = columns[0]._asdict().items()
    return Table(*({name: stack(field, name) for name in names} for field, names in fields))


def tabulate(form, seed, span, laws):
    rng, columns = np.random.default_rng([seed, zlib.crc32(form.name.encode())]), []
    laws = laws or FEWER_LAWS.get(form.family.__name__, LAWS)
    for i, pick in zip(range(laws), pickers(rng, span), strict=False):
        single = i % 2 == 0
        params = valid_params(form, pick, single)
        x = points(form, form.build(**params), pick, single)
        columns.append(column(form, params, rounded(x) if single else x, single))
    return joined(columns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--directory", type=Path, default=DIRECTORY)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--span", type=float, nargs=2, default=parameters.WIDE)
    parser.add_argument("--laws", type=int)
    options = parser.parse_args()
    mp.dps = DIGITS
    for form in FORMS:
        path, start = options.directory / f"{form.name}.npz", time.process_time()
        if not path.exists() and form.family.__name__ in (
            options.families or [form.family.__name__]
        ):
            tabulate(form, options.seed, options.span, options.laws).save(path)
            print(f"{form.name}: {time.process_time() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
