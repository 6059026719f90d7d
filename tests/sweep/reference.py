"""Exact values and condition numbers, from a law in mpmath."""

import functools

import numpy as np
from mpmath import mp, mpf

STEP = mpf(2) ** -66
ABSENT = np.nan, np.nan


def to_mp(value):
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return [to_mp(item) for item in value]
    return value if isinstance(value, int) else mp.mpmathify(value)


def nudged(value, step=STEP):
    """Copies of a nest of dicts and lists, with each real number in turn moved by `step`."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from (value | {name: moved} for moved in nudged(item, step))
    elif isinstance(value, list):
        for i, item in enumerate(value):
            yield from ([*value[:i], moved, *value[i + 1 :]] for moved in nudged(item, step))
    elif not isinstance(value, int) and value and mp.isfinite(value):
        yield value * (1 - mp.mpf(step))  # towards 0, so that a chance of 1 stays a chance


def sensitivity(value, neighbours):
    """Σ |θ ∂f/∂θ|, from f at each of the `nudged` arguments."""
    changes = (abs(neighbour - value) / STEP for neighbour in neighbours)
    return mp.fsum(change for change in changes if mp.isfinite(change))


def entry(value, change):
    """The value and its condition number, as floats."""
    usable = value and mp.isfinite(value)
    return float(value), float(min(max(change / abs(value), 1), 1e300)) if usable else 1.0


def short(x):
    """Rounded to the 24 bits of a float32, though not to its range."""
    with mp.workprec(24):
        return float(+mpf(x))


class Reference:
    """One law, and its neighbours in each real parameter."""

    def __init__(self, law, params, discrete):
        params = {name: to_mp(value) for name, value in params.items()}
        law = remembering(law) if hasattr(law, "tails") else law
        self.law, self.discrete = law(**params), discrete
        self.neighbours = [law(**moved) for moved in nudged(params)]

    def summary(self, name):
        try:
            value = getattr(self.law, name)()
        except NotImplementedError:
            return ABSENT
        return entry(value, sensitivity(value, (getattr(n, name)() for n in self.neighbours)))

    def at(self, x, methods):
        x = to_mp(_whole(x) if self.discrete else x)
        pairs = [(n, x) for n in self.neighbours] + [(self.law, moved) for moved in nudged(x)]
        entries = {}
        for method in methods:
            value = getattr(self.law, method)(x)
            others = (getattr(law, method)(point) for law, point in pairs)
            entries[method] = entry(value, sensitivity(value, others))
        return entries

    def quantile_near(self, x, upper, single):
        """(level, quantile, condition number), for a level that is a float near the tail at x."""
        x = int(x) if self.discrete else mpf(x)
        tail = self.law.tails(x)[upper]
        if not 1e-305 < tail < 1 - 1e-7:
            return 0.5, *ABSENT
        change = tail + sensitivity(tail, (n.tails(x)[upper] for n in self.neighbours))
        return (self._step if self.discrete else self._root)(x, tail, change, upper, single)

    def _step(self, k, tail, change, upper, single):
        """The level is half way up the step at k, so that k is the one right answer."""
        half = self.law.prob(k) / 2
        middle = tail + half if upper else tail - half
        if half < 1e-12 * change or middle < 1e-305:
            return 0.5, *ABSENT
        fits = single and abs(short(middle) - middle) < half / 2
        return short(middle) if fits else float(middle), float(k), 1.0

    def _root(self, x, tail, change, upper, single):
        """Newton's method. The level is the tail at x but for rounding, so x is a close guess."""
        level = short(tail) if single else float(tail)
        for _ in range(8):
            density = self.law.prob(x)
            if not (x and tail and 0 < density < mp.inf):
                break
            step = mp.log(level / tail) * tail / density * (-1 if upper else 1)
            x += step
            if abs(step) < 1e-19 * abs(x) or max(abs(step / x), abs(level / tail - 1)) < 1e-14:
                return level, *entry(x, change / density)
            tail = self.law.tails(x)[upper]
        return 0.5, *ABSENT


def _whole(x):
    return np.vectorize(int, otypes=[object])(x)


@functools.cache
def remembering(law):
    """The same law, which computes a density or a pair of tails once for all who share it."""
    shared = [name for name in ("tails", "log_prob") if hasattr(law, name)]
    methods = {name: functools.lru_cache(256)(getattr(law, name)) for name in shared}
    return type(law.__name__, (law,), methods)
