"""The laws of tests/cases/ratios.py."""

import itertools

from mpmath import mp, mpf

from tests.exact import Law
from tests.exact.elementary import Gamma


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
    """The density in closed form. The tails from a sum in which every term is positive.

    With T(j) the central upper tail at shape a + j, each T(j + 1) - T(j) is a closed form.
    """

    def tails(self, x):
        central = self.central(0)
        lower, upper = central.tails(x)
        if x <= 0 or self.m == 0:
            return lower, upper
        if x > 1e19 and self.b == mp.inf:  # so far out, the hazard is ½ to nine digits
            return mpf(1), 2 * self.prob(x)
        share = x / central.unit / (1 + x / central.unit) if self.b < mp.inf else 0
        u = share * (self.a + self.b) if share else x / 2
        step, weight = central.prob(x) * x / self.a, mp.exp(-self.m)
        totals, weights = [0, 0], 0
        for j in itertools.count():
            weights += weight
            terms = weights * step, weight * upper
            totals = [total + term for total, term in zip(totals, terms, strict=True)]
            upper, weight = upper + step, weight * self.m / (j + 1)
            step *= (u + share * j) / (self.a + j + 1)
            if j > self.m + 1 and weight * upper < 1e-40 * totals[1] and weight < 1e-40:
                break
        return totals[0] + weights * self.central(j + 1).tails(x)[0], totals[1]

    def entropy(self):
        """By the double exponential rule in log x."""
        centre = mp.log(self.typical())

        def integrand(w):
            with mp.workdps(30):
                log_density = self.log_prob(mp.exp(centre + w))
                return -mp.exp(log_density + centre + w) * log_density

        width = min(mp.sqrt(2 / (self.a + self.m) + 1 / self.b), 1)
        cuts = [
            -50 - 50 / self.a,
            -50,
            -12 * width,
            -4 * width,
            -width,
            0,
            width,
            4 * width,
            12 * width,
        ]
        cuts += [50 + 50 / self.b] if self.b < mp.inf else []
        with mp.workdps(17):
            return mp.quad(integrand, cuts, method="gauss-legendre", maxdegree=5)


class NoncentralChi2(Noncentral):
    def __init__(self, df, noncentrality):
        self.a, self.b, self.m = df / 2, mp.inf, noncentrality / 2

    def central(self, j):
        return Chi2(2 * (self.a + j))

    def log_prob(self, x):
        ratio = mp.hyp0f1(self.a, self.m * max(x, 0) / 2)
        return self.central(0).log_prob(x) - self.m + mp.log(ratio)

    def mean(self):
        return 2 * (self.a + self.m)

    typical = mean

    def variance(self):
        return 4 * (self.a + 2 * self.m)


class NoncentralF(Noncentral):
    def __init__(self, df1, df2, noncentrality):
        self.a, self.b, self.m = df1 / 2, df2 / 2, noncentrality / 2

    def central(self, j):
        law = FisherSnedecor(2 * (self.a + j), 2 * self.b)
        law.unit = self.b / self.a
        return law

    def log_prob(self, x):
        odds = max(x, 0) * self.a / self.b
        ratio = mp.hyp1f1(self.a + self.b, self.a, self.m * odds / (1 + odds))
        return self.central(0).log_prob(x) - self.m + mp.log(ratio)

    def typical(self):
        return 1 + self.m / self.a

    def mean(self):
        return self.typical() * self.central(0).mean()

    def variance(self):
        a, b, m = self.a, self.b, self.m
        if b <= 2:
            return mp.inf
        return ((a + m) ** 2 + a + 2 * m) * (b / a) ** 2 / ((b - 1) * (b - 2)) - self.mean() ** 2
