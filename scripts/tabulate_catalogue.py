"""Write tests/catalogue/tables from mpmath. Run: python -m scripts.tabulate_catalogue [NAME ...]

A row has the index of its parameters, x, whether the upper tail is the smaller, and then the log
density and the log of that tail, each followed by its derivatives in the parameters and in x.
"""

import functools
import sys

import numpy as np
from mpmath import mp, mpf

from tests.catalogue import exact
from tests.catalogue.cases import FAMILIES, INTEGRATED, TABLES, swept

LEVELS = 1e-100, 1e-12, 1e-3, 0.35
SHALLOW = {"LevyStable": 1e-20, "Landau": 1e-20, "BetaNegativeBinomial": 1e-20, "Tweedie": 1e-30}
"""The least level, where mpmath would take too long to go further."""


def outward(law, x, upper):
    """Limits of integration from x to an end, which are closest near x and near the marks."""
    side, end = 1 if upper else -1, law.ends[upper]
    step = 1e-9 * min(abs(x) or 1, abs(end - x))
    slope = abs(mp.log(law.density(x + side * step) / law.density(x))) / step
    unit = min(1 / slope if slope else mp.inf, 1 + abs(x))
    points = [x + side * unit * 4**k for k in range(-1, 5)]
    points += [
        mark + c * mpf(8) ** k for mark in law.marks for c in (-1, 0, 1) for k in (-4, -2, -1, 0, 1)
    ]
    if abs(end) == mp.inf:
        points += [
            x + side * unit * 4**k
            for k in range(6, 40, 2)
            if law.density(x + side * unit * 4**k) * 4**k > 1e-25 * law.density(x)
        ]
    return sorted({x, end, *(p for p in points if min(x, end) < p < max(x, end))})


def unscaled_tail(law, x, upper, discrete):
    if not discrete:
        return exact.integral(law.density, outward(law, x, upper))
    total, k = 0, x + upper
    while law.ends[0] <= k <= law.ends[1]:
        total += (term := law.density(k))
        if term < 1e-28 * total and abs(law.ends[upper]) == mp.inf:
            break
        k += 1 if upper else -1
    return total


@functools.cache
def law_and_total(name, params, discrete):
    law = exact.LAWS[name](*params)
    if not law.unscaled:
        return law, 1
    middle = law.marks[0] if law.marks else law.ends[0]
    return law, sum(unscaled_tail(law, mpf(middle), upper, discrete) for upper in (False, True))


def logs(name, params, x, upper, discrete, step):
    law, total = law_and_total(name, params, discrete)
    if law.cdf:
        ahead, behind = (x, x - 1) if discrete else (x + step, x - step)
        density, tail = (
            (law.cdf(ahead) - law.cdf(behind)) / (ahead - behind),
            abs(upper - law.cdf(x)),
        )
    else:
        tail = law.tail(x, upper) if law.tail else unscaled_tail(law, x, upper, discrete)
        density = law.density(x)
    return np.array([mp.log(density / total), mp.log(tail / total)])


def row(name, params, x, upper, discrete):
    closed = exact.LAWS[name](*map(mpf, params)).cdf is not None
    with mp.workdps(400 if closed else 25):
        given, share = [*map(mpf, params), mpf(x)], mpf(10) ** (-40 if closed else -11)

        def at(values):
            return logs(
                name, tuple(values[:-1]), values[-1], upper, discrete, share * (abs(x) or 1)
            )

        centre, slopes = at(given), []
        for i, value in enumerate([*params, x]):
            if isinstance(value, int) or (discrete and i == len(params)):
                slopes.append([0, 0])
                continue
            # Inward, in case it is at an end. A parameter of 0 moves by a part of the least other.
            step = share * (-value if value else min(abs(v) for v in (1, x) if v))
            try:
                ahead = at([v + step * (j == i) for j, v in enumerate(given)])
                slopes.append(
                    [
                        complex(v).real if not complex(v).imag else np.nan
                        for v in (ahead - centre) / step
                    ]
                )
            except (TypeError, ValueError, ZeroDivisionError):
                slopes.append([np.nan, np.nan])
        return np.array([centre, *slopes], float).T.ravel()


def table(name):
    rows = []
    for index, params in enumerate(swept(name)):
        d = FAMILIES[name](*params)
        low, high = (float(end(0.0)) for end in (d.icdf, d.isf))
        levels = np.maximum(LEVELS, SHALLOW.get(name, 1e-50 if name in INTEGRATED else 0))
        discrete = d.support.is_discrete
        for x in np.unique([d.icdf(levels), d.isf(levels)]).tolist():
            room = min(x - low, high - x)
            if (x < high and x < 2**53) if discrete else 1e-300 < room > 1e-13 * abs(x) < 1e287:
                upper = bool(d.sf(x) < 0.5)
                rows.append([index, x, upper, *row(name, params, x, upper, discrete)])
    return np.array(rows)


if __name__ == "__main__":
    TABLES.mkdir(exist_ok=True)
    for name in sys.argv[1:] or FAMILIES:
        np.save(TABLES / f"{name}.npy", table(name))
