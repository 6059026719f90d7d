"""The laws of tests/cases/ratios.py."""

import functools
import itertools

from mpmath import mp, mpf
from mpmath.calculus.quadrature import GaussLegendre

from tests.exact import Law
from tests.exact.elementary import Gamma

FEW_TERMS = 250


def beta_tails(a, b, x, y):
    """Iₓ(a, b) and its complement, where y = 1 - x."""
    if x <= 0 or y <= 0:
        return (mpf(0), mpf(1)) if x <= 0 else (mpf(1), mpf(0))
    if (b + 1) * x > (a + 1) * y:
        return beta_tails(b, a, y, x)[::-1]
    enough = mpf(10) ** (32 - mp.dps) * min(a, 1)
    # Huge shapes cancel in the prefactor, and tiny ones in the complement.
    with mp.workdps(mp.dps + int(abs(mp.log10(a)) + abs(mp.log10(b)))):
        x, y = (x, 1 - x) if x < y else (1 - y, y)
        log_x, log_y = (mp.log(x), mp.log1p(-x)) if x < y else (mp.log1p(-y), mp.log(y))
        height = mp.exp(
            a * log_x + b * log_y - mp.loggamma(a) - mp.loggamma(b) + mp.loggamma(a + b)
        )
        narrow = min(a, b) > 3000 and (a * y - b * x) ** 2 < 16 * a * b / (a + b)
        lower = height * (_beta_area(a, b, x, y) if narrow else _beta_fraction(a, b, x, enough) / a)
        return lower, 1 - lower


def _beta_fraction(a, b, x, enough):
    """DLMF 8.17.22, by Lentz's method."""
    c, d, value = mp.inf, mpf(1), mpf(1)
    for m in range(10**6):
        before = value
        for term in (
            -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
            (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)),
        ):
            c, d = 1 + term / c, 1 / (1 + term * d)
            value *= c * d
        if abs(value / before - 1) < enough:
            return value
    raise ArithmeticError("the fraction did not converge")


def _beta_area(a, b, x, y):
    """The density of the log odds, relative to its value at x, integrated leftwards."""
    digits, width = mp.dps, mp.sqrt(1 / a + 1 / b)

    def decay(u):
        with mp.workdps(digits):
            return mp.exp(-a * u * width - (a + b) * mp.log1p(x * mp.expm1(-u * width)))

    with mp.workdps(25):
        return width * mp.quad(decay, [0, 3, 12], method="gauss-legendre")


def enough_digits(*shapes):
    """Differences of log Γ lose as many digits as its arguments have."""
    return mp.workdps(mp.dps + int(max(abs(mp.log10(shape)) for shape in shapes)))


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def power(exponent, base):
    return exponent * mp.log(base) if exponent else 0


class Chi2(Gamma):
    def __init__(self, df):
        super().__init__(df / 2, mpf(0.5))


class InverseGamma(Gamma):
    def log_prob(self, x):
        return super().log_prob(1 / x) - 2 * mp.log(x) if x > 0 else -mp.inf

    def tails(self, x):
        return super().tails(1 / x)[::-1] if x > 0 else (mpf(0), mpf(1))

    def mean(self):
        return self.rate / (self.a - 1) if self.a > 1 else mp.inf

    def variance(self):
        return self.mean() ** 2 / (self.a - 2) if self.a > 2 else mp.inf

    def entropy(self):
        return self.a + mp.log(self.rate) + mp.loggamma(self.a) - (1 + self.a) * mp.digamma(self.a)


class Beta(Law):
    def __init__(self, concentration1, concentration0):
        self.a, self.b = concentration1, concentration0

    def log_prob(self, x):
        if not 0 <= x <= 1:
            return -mp.inf
        with enough_digits(self.a, self.b):
            right = (self.b - 1) * mp.log1p(-x) if self.b != 1 else 0
            return power(self.a - 1, x) + right - log_beta(self.a, self.b)

    def tails(self, x):
        return beta_tails(self.a, self.b, x, 1 - x)

    def mean(self):
        return self.a / (self.a + self.b)

    def variance(self):
        return self.a * self.b / ((self.a + self.b) ** 2 * (self.a + self.b + 1))

    def entropy(self):
        a, b = self.a, self.b
        with enough_digits(a, b):
            logs = (a - 1) * mp.digamma(a) + (b - 1) * mp.digamma(b)
            return log_beta(a, b) - logs + (a + b - 2) * mp.digamma(a + b)


class StudentT(Law):
    def __init__(self, df, loc, scale):
        self.df, self.loc, self.scale = df, loc, scale

    def _odds(self, x):
        return ((x - self.loc) / self.scale) ** 2 / self.df

    def log_prob(self, x):
        with enough_digits(self.df):
            norm = log_beta(self.df / 2, mpf(0.5)) + mp.log(self.scale * mp.sqrt(self.df))
            return -(self.df + 1) / 2 * mp.log1p(self._odds(x)) - norm

    def tails(self, x):
        odds = self._odds(x)
        small = beta_tails(mpf(0.5), self.df / 2, odds / (1 + odds), 1 / (1 + odds))[1] / 2
        return (small, 1 - small) if x < self.loc else (1 - small, small)

    def mean(self):
        return self.loc if self.df > 1 else mp.nan

    def variance(self):
        if self.df <= 2:
            return mp.inf if self.df > 1 else mp.nan
        return self.scale**2 * self.df / (self.df - 2)

    def entropy(self):
        with enough_digits(self.df):
            gap = mp.digamma((self.df + 1) / 2) - mp.digamma(self.df / 2)
            return (self.df + 1) / 2 * gap - self.log_prob(self.loc)


class FisherSnedecor(Law):
    def __init__(self, df1, df2):
        self.a, self.b, self.unit = df1 / 2, df2 / 2, df2 / df1

    def log_prob(self, x):
        if x < 0:
            return -mp.inf
        a, b, odds = self.a, self.b, x / self.unit
        with enough_digits(a, b):
            return (
                power(a - 1, odds) - (a + b) * mp.log1p(odds) - log_beta(a, b) - mp.log(self.unit)
            )

    def tails(self, x):
        odds = max(x, 0) / self.unit
        return beta_tails(self.a, self.b, odds / (1 + odds), 1 / (1 + odds))

    def mean(self):
        return self.unit * self.a / (self.b - 1) if self.b > 1 else mp.inf

    def variance(self):
        a, b = self.a, self.b
        return self.mean() ** 2 * (a + b - 1) / (a * (b - 2)) if b > 2 else mp.inf

    def entropy(self):
        a, b = self.a, self.b
        with enough_digits(a, b):
            logs = (1 - a) * mp.digamma(a) - (1 + b) * mp.digamma(b) + (a + b) * mp.digamma(a + b)
            return mp.log(self.unit) + log_beta(a, b) + logs


class Noncentral(Law):
    """A Poisson(m) mixture over j of the `central` laws, whose first shape is a + j.

    With few terms that matter, the density is a hypergeometric series and the tails are sums of
    positive terms. With many, the density is summed at a stride and the tails are its integrals.
    """

    def peak(self, x):
        """The j of the largest term, where m·(u + v·j) = j·(a + j)."""
        u, v = self.growth(x)
        half = (self.m * v - self.a) / 2
        return half + mp.sqrt(half**2 + self.m * u)

    def log_prob(self, x):
        if x <= 0 or (peak := self.peak(x)) < FEW_TERMS:
            return self.central(0).log_prob(x) - self.m + mp.log(self.series(max(x, 0)))
        if peak > 1e25:  # the terms are a normal curve, and the log dwarfs that one's error
            width = mp.sqrt(2 * mp.pi * peak / (2 if self.b == mp.inf else 1))
            weight = peak * mp.log(self.m) - self.m - mp.loggamma(peak + 1)
            return weight + self.central(peak).log_prob(x) + mp.log(width)
        stride = 2 ** int(mp.log(0.42 * mp.sqrt(peak), 2))
        first, log_share = int(peak / stride) * stride, self.log_share(x)

        log_coefficient = _log_coefficients(self.a, self.b, self.m, mp.dps)

        def log_term(j):
            return log_coefficient(j) + j * log_share

        top, total = log_term(first), 1
        for step in (stride, -stride):
            for j in itertools.count(first + step, step):
                total += (term := mp.exp(log_term(j) - top))
                if term < 1e-28:
                    break
        return self.central(0).log_prob(x) - self.m + top + mp.log(stride * total)

    def tails(self, x):
        if x <= 0 or self.m == 0:
            return self.central(0).tails(x)
        if x > 1e19 and self.b == mp.inf:  # so far out, the hazard is ½ to nine digits
            return mpf(1), 2 * self.prob(x)
        if max(self.m, self.peak(x)) < FEW_TERMS:
            return self.summed_tails(x)
        way = 1 if x > self.knee() else -1
        small = self.outwards(x, way, lambda log_density: 1)
        return (1 - small, small)[::way]

    def summed_tails(self, x):
        """From one shape to the next, the central upper tail gains a `step` in closed form."""
        central, (u, v) = self.central(0), self.growth(x)
        upper, step, weight = central.tails(x)[1], central.prob(x) * x / self.a, mp.exp(-self.m)
        totals, weights = [0, 0], 0
        for j in itertools.count():
            weights += weight
            terms = weights * step, weight * upper
            totals = [total + term for total, term in zip(totals, terms, strict=True)]
            upper, weight = upper + step, weight * self.m / (j + 1)
            step *= (u + v * j) / (self.a + j + 1)
            if j > self.m + 1 and weight * upper < 1e-40 * totals[1] and weight < 1e-40:
                break
        return totals[0] + weights * self.central(j + 1).tails(x)[0], totals[1]

    def outwards(self, x, way, weight):
        """∫ density·weight(log density) from x, away from the knee, in growing panels of log x."""

        def integrand(w):
            log_density = self.log_prob(x * mp.exp(way * w))
            return x * mp.exp(log_density + way * w) * weight(log_density)

        slope = abs(self.log_prob(x * (1 + mpf(10) ** -25)) - self.log_prob(x)) * 1e25
        width = min(5 * mp.sqrt(1 / (self.a + self.m) + 1 / self.b), 25 / slope, 2)
        start = total = 0
        while True:
            total += width * mp.fdot((w, integrand(start + width * t)) for t, w in _panel_rule())
            start, width = start + width, width * 2
            if abs(integrand(start)) * max(width, 1 / self.a, 1 / self.b) < 1e-24 * abs(total):
                return total

    def entropy(self):
        return -mp.fsum(self.outwards(self.knee(), way, lambda log: log) for way in (-1, 1))


@functools.cache
def _panel_rule():
    return [((t + 1) / 2, w / 2) for t, w in GaussLegendre(mp).calc_nodes(4, 120)]


@functools.lru_cache(8)
def _log_coefficients(a, b, m, digits):
    """Those of the hypergeometric series, which every x shares."""

    @functools.cache
    def log_coefficient(j):
        rising = mp.loggamma(a + b + j) - mp.loggamma(a + b) if b < mp.inf else 0
        return j * mp.log(m) - mp.loggamma(j + 1) - mp.loggamma(a + j) + mp.loggamma(a) + rising

    return log_coefficient


class NoncentralChi2(Noncentral):
    def __init__(self, df, noncentrality):
        self.a, self.b, self.m = df / 2, mp.inf, noncentrality / 2

    def central(self, j):
        return Chi2(2 * (self.a + j))

    def growth(self, x):
        return x / 2, 0

    def log_share(self, x):
        return mp.log(x / 2)

    def series(self, x):
        return mp.hyp0f1(self.a, self.m * x / 2, force_series=True)

    def knee(self):
        return self.mean() + 2

    def mean(self):
        return 2 * (self.a + self.m)

    def variance(self):
        return 4 * (self.a + 2 * self.m)


class NoncentralF(Noncentral):
    def __init__(self, df1, df2, noncentrality):
        self.a, self.b, self.m = df1 / 2, df2 / 2, noncentrality / 2

    def central(self, j):
        law = FisherSnedecor(2 * (self.a + j), 2 * self.b)
        law.unit = self.b / self.a
        return law

    def growth(self, x):
        share = x / (x + self.b / self.a)
        return share * (self.a + self.b), share

    def log_share(self, x):
        return -mp.log1p(self.b / self.a / x)

    def series(self, x):
        return mp.hyp1f1(self.a + self.b, self.a, self.m * self.growth(x)[1], force_series=True)

    def knee(self):
        return (self.a + self.m + 1) / (self.b + 1) * self.b / self.a

    def mean(self):
        return (1 + self.m / self.a) * self.central(0).mean()

    def variance(self):
        a, b, m = self.a, self.b, self.m
        if b <= 2:
            return mp.inf
        return ((a + m) ** 2 + a + 2 * m) * (b / a) ** 2 / ((b - 1) * (b - 2)) - self.mean() ** 2
