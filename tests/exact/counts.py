"""The laws of tests/cases/counts.py."""

import functools

from mpmath import mp, mpf
from mpmath.calculus.quadrature import GaussLegendre

from tests.exact import Law
from tests.exact.ratios import beta_tails

NEGLIGIBLE = mpf(10) ** -26
SMOOTH_FROM = 300


@functools.cache
def _nodes():
    return GaussLegendre(mp).calc_nodes(4, 100)


def smooth_sum(term, first, last, width):
    """Σ term(k) over a range that is far from any pole, by the Euler-Maclaurin formula.

    `width(k)` is a distance over which the term is gentle. It may stop where the terms have faded.
    """

    def correction(x):
        slopes = list(mp.diffs(term, x, 7))
        return -mp.fsum(mp.bernpoly(n, 0.5) / mp.factorial(n) * slopes[n - 1] for n in (2, 4, 6, 8))

    way = mp.sign(last - first)
    x, stop, total = first - way / 2, last + way / 2, 0
    while x != stop:
        end = stop if width(x) >= abs(stop - x) else x + way * width(x)
        half = abs(end - x) / 2
        part = half * mp.fsum(w * term((x + end) / 2 + half * node) for node, w in _nodes())
        x, total = end, total + part
        if part < NEGLIGIBLE * total:
            break
    return total + way * (correction(first - way / 2) - correction(x))


class Count(Law):
    """Tails and entropy by summation, from `log_mass`, which is analytic, and from `ratio`."""

    low, high, hollow = 0, mp.inf, False

    def log_prob(self, k):
        if k != mp.floor(k) or not self.low <= k <= self.high:
            return -mp.inf
        with mp.workdps(mp.dps + self.digits + int(mp.log10(k + 1))):
            return self.log_mass(mpf(k))

    @property
    def digits(self):
        """How many cancel in a log mass that is near 0, or is made of huge terms."""
        sizes = [abs(mp.log10(abs(p))) for p in vars(self).values() if p and mp.isfinite(p)]
        return int(sum(sorted(sizes)[-3:]))

    def width(self, k):
        room = min(k - self.low, self.high - k)
        return min(room * 0.7, 20 / (abs(mp.log(self.ratio(k))) or NEGLIGIBLE), 3 * self.stddev())

    def added(self, first, last, logs=False):
        """The masses from first to last, or their -p·log p, until they fade."""
        way, k, total = (1 if last >= first else -1), mpf(first), 0
        mass = self.prob(k)

        def term(x):
            with mp.workdps(mp.dps + self.digits + int(mp.log10(x))):
                log_mass = self.log_mass(x)
            return mp.exp(log_mass) * (-log_mass if logs else 1)

        while mass:
            part = -mass * (self.log_prob(k) if mass > 0.5 else mp.log(mass)) if logs else mass
            total += part
            if k == last or (part * (abs(k - first) + 1) < NEGLIGIBLE * total and self.fades(k)):
                break
            end = last - way * SMOOTH_FROM
            if k % 32 == 0 and way * (end - k) > SMOOTH_FROM and self.width(k) > SMOOTH_FROM:
                total += smooth_sum(term, k + way, end, self.width)
                if not self.hollow and (mp.isinf(end) or term(end) < NEGLIGIBLE * total):
                    break
                k, mass = mpf(end), self.prob(end)
            mass = mass * self.ratio(k) if way > 0 else mass / self.ratio(k - 1)
            k += way
        return total

    def fades(self, k):
        return not self.hollow and k - self.low != 1 and self.high - k != 1

    def tails(self, x):
        if not self.low <= x < self.high:
            return (mpf(0), mpf(1)) if x < self.low else (mpf(1), mpf(0))
        return _cached_tails(type(self), tuple(vars(self).items()), mp.floor(x))

    def inner_tails(self, k):
        if k < self.mean() and (lower := self.added(k, self.low)) < 0.9:
            return lower, 1 - lower
        upper = self.added(k + 1, self.high)
        return (1 - upper, upper) if upper < 0.9 else (self.added(k, self.low), upper)

    def entropy(self):
        middle = min(mp.floor(self.mean()), self.high - 1)
        return self.added(middle, self.low, True) + self.added(middle + 1, self.high, True)


@functools.lru_cache(256)
def _cached_tails(kind, attributes, k):
    law = kind.__new__(kind)
    vars(law).update(attributes)
    return law.inner_tails(k)


def xlogy(x, y):
    return x and x * mp.log(y)


def log_choose(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def chances(probs, logits):
    return (probs, mp.fsub(1, probs, exact=True)) if logits is None else odds(mp.exp(logits), 1)


def odds(a, b):
    """The shares of a and b, which add up to exactly 1."""
    rare = min(a, b) / (a + b)
    return (rare, mp.fsub(1, rare, exact=True))[:: 1 if a < b else -1]


class Binomial(Count):
    def __init__(self, total_count, probs=None, logits=None):
        self.high, (self.p, self.q) = mpf(total_count), chances(probs, logits)

    def log_mass(self, k):
        return log_choose(self.high, k) + xlogy(k, self.p) + xlogy(self.high - k, self.q)

    def ratio(self, k):
        return (self.high - k) * self.p / ((k + 1) * self.q)

    def inner_tails(self, k):
        return beta_tails(k + 1, self.high - k, self.p, self.q)[::-1]

    def mean(self):
        return self.high * self.p

    def variance(self):
        return self.mean() * self.q


class NegativeBinomial(Count):
    def __init__(self, total_count, probs=None, logits=None):
        self.r, (self.p, self.q) = total_count, chances(probs, logits)

    def log_mass(self, k):
        if self.r == 0:
            return -mp.inf if k else mpf(0)
        ways = mp.loggamma(k + self.r) - mp.loggamma(self.r) - mp.loggamma(k + 1)
        return ways + xlogy(k, self.p) + self.r * mp.log(self.q)

    def ratio(self, k):
        return (k + self.r) * self.p / (k + 1)

    def width(self, k):
        return min(k * 0.7, 20 / abs(mp.log(self.ratio(k))), 3 * max(self.stddev(), 1 / self.q))

    def inner_tails(self, k):
        return beta_tails(self.r, k + 1, self.q, self.p) if self.r else (mpf(1), mpf(0))

    def mean(self):
        return self.r * self.p / self.q

    def variance(self):
        return self.mean() / self.q


class NegativeBinomial2(NegativeBinomial):
    def __init__(self, loc, concentration):
        self.r, (self.p, self.q) = concentration, odds(loc, concentration)


class BetaBinomial(Count):
    def __init__(self, concentration1, concentration0, total_count):
        self.a, self.b, self.high = concentration1, concentration0, mpf(total_count)
        self.hollow = min(self.a, self.b) < 1

    def log_mass(self, k):
        a, b, n = self.a, self.b, self.high
        rising = [mp.loggamma(x + m) - mp.loggamma(x) for x, m in ((a, k), (b, n - k), (a + b, n))]
        return log_choose(n, k) + rising[0] + rising[1] - rising[2]

    def ratio(self, k):
        return (self.high - k) * (k + self.a) / ((k + 1) * (self.high - k - 1 + self.b))

    def mean(self):
        return self.high * self.a / (self.a + self.b)

    def variance(self):
        total = self.a + self.b
        return self.mean() * self.b / total * (total + self.high) / (total + 1)


class Hypergeometric(Count):
    def __init__(self, good, bad, total_count):
        self.good, self.bad, self.n = mpf(good), mpf(bad), mpf(total_count)
        self.low, self.high = max(mp.nint(self.n - bad), 0), mp.nint(min(self.good, self.n))

    def log_mass(self, k):
        ways = log_choose(self.good, k) + log_choose(self.bad, self.n - k)
        return ways - log_choose(self.good + self.bad, self.n)

    def ratio(self, k):
        return (self.good - k) * (self.n - k) / ((k + 1) * (self.bad - self.n + k + 1))

    def mean(self):
        return self.n * self.good / (self.good + self.bad)

    def variance(self):
        total = self.good + self.bad
        return self.mean() * self.bad / total * (total - self.n) / (total - 1)


class LogSeries(Count):
    low = 1

    def __init__(self, probs):
        self.p = probs

    def log_mass(self, k):
        return xlogy(k - 1, self.p) - mp.log(k * (-mp.log1p(-self.p) / self.p if self.p else 1))

    def ratio(self, k):
        return self.p * k / (k + 1)

    def inner_tails(self, k):
        """The upper one is an incomplete beta integral whose second shape has gone to 0."""
        if self.p == 0:
            return mpf(1), mpf(0)
        shape = mpf(10) ** -30
        upper = beta_tails(k + 1, shape, *chances(self.p, None))[0] / (-shape * mp.log1p(-self.p))
        return 1 - upper, upper

    def mean(self):
        with mp.workdps(mp.dps + self.digits):
            return -self.p / ((1 - self.p) * mp.log1p(-self.p))

    def variance(self):
        with mp.workdps(mp.dps + self.digits):
            return self.mean() * (1 / (1 - self.p) - self.mean())

    def entropy(self):
        return self.added(1, mp.inf, True)


class Zipf(Law):
    def __init__(self, power):
        self.s = power

    def log_prob(self, k):
        if k < 1 or k != mp.floor(k):
            return -mp.inf
        return -self.s * mp.log(k) - mp.log1p(_beyond(self.s, 2))

    def tails(self, x):
        upper = _beyond(self.s, max(mp.floor(x), 0) + 1) / _beyond(self.s, 1)
        return 1 - upper, upper

    def mean(self):
        return mp.zeta(self.s - 1) / mp.zeta(self.s) if self.s > 2 else mp.inf

    def variance(self):
        with mp.workdps(mp.dps + int(self.s)):
            return (
                mp.zeta(self.s - 2) / mp.zeta(self.s) - self.mean() ** 2 if self.s > 3 else mp.inf
            )

    def entropy(self):
        fall = -mp.diff(lambda s: _beyond(s, 2), self.s, h=mpf(10) ** -35)
        return self.s * fall / _beyond(self.s, 1) + mp.log1p(_beyond(self.s, 2))


def _beyond(s, first):
    """Σ j⁻ˢ from `first` (DLMF 25.11.43). mpmath's own bounds only the absolute error."""
    terms = int(max(2 * s + 60 - first, 0))
    x = mpf(first) + terms
    bends = (
        mp.bernoulli(n) / mp.factorial(n) * mp.rf(s, n - 1) / x ** (n - 1) for n in range(2, 30, 2)
    )
    near = mp.fsum((mpf(first) + j) ** -s for j in range(min(terms, 80)))
    return near + x**-s * (x / (s - 1) + 0.5 + mp.fsum(bends))
