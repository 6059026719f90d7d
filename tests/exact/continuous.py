"""The laws of tests/cases/continuous.py."""

import functools
import itertools

import numpy as np
from mpmath import mp, mpf
from mpmath.calculus.quadrature import GaussLegendre

from tests.exact import DIGITS, Law
from tests.exact.elementary import Logistic, bounded_exp, hazard_tails


@functools.cache
def _legendre_rule():
    with mp.workdps(DIGITS):
        return GaussLegendre(mp).calc_nodes(5, mp.prec)


def integral(function, cuts):
    """Right to about 25 digits. A fixed rule has a smooth error, so differences keep as many."""
    return mp.fsum(
        (b - a) / 2 * mp.fdot((w, function((a + b + (b - a) * t) / 2)) for t, w in _legendre_rule())
        for a, b in itertools.pairwise(cuts)
    )


def digits_of(x):
    """How many digits a sum loses when a term of 1 meets a term of x."""
    return int(abs(mp.log10(abs(x)))) + 1 if x and mp.isfinite(x) else 0


def xlog(factor, x):
    return factor and factor * mp.log(x)


def log1mexp(x):
    return mp.log(-mp.expm1(x)) if x > -1 else mp.log1p(-mp.exp(x))


def sigmoid(y):
    return 1 / (1 + mp.exp(-y))


def logit(p):
    return mp.log(p) - mp.log1p(-p) if p != 0.5 else mpf(0)


def normal_sf(z):
    if abs(z) < 1e30:
        return mp.ncdf(-z)
    if z < 0 or mp.isinf(z):
        return mpf(z < 0)
    terms = ((-1) ** k * mp.fac2(2 * k - 1) / z ** (2 * k + 1) for k in range(mp.dps // 60 + 2))
    return mp.npdf(z) * mp.fsum(terms)


class UnitInterval(Law):
    def log_prob(self, x):
        return self.log_density(x) if 0 <= x <= 1 else -mp.inf

    def tails(self, x):
        return self.inner_tails(x) if 0 < x < 1 else (mpf(x > 0), mpf(x <= 0))


class Triangular(Law):
    def __init__(self, low, peak, high):
        self.low, self.peak, self.high = low, peak, high

    def side(self, x):
        rising = x < self.peak or self.peak == self.high
        end = self.low if rising else self.high
        return (x - end) / (self.peak - end), abs(x - end) / (self.high - self.low), rising

    def log_prob(self, x):
        if not self.low <= x <= self.high:
            return -mp.inf
        return mp.log(2 * self.side(x)[0] / (self.high - self.low))

    def tails(self, x):
        with mp.workdps(700):
            height, base, rising = self.side(min(max(x, self.low), self.high))
            if x <= self.low or x >= self.high:
                return mpf(x > self.low), mpf(x <= self.low)
            return (height * base, 1 - height * base)[:: 1 if rising else -1]

    def mean(self):
        return (self.low + self.peak + self.high) / 3

    def variance(self):
        a, b, c = self.low, self.peak, self.high
        return ((a - b) ** 2 + (b - c) ** 2 + (c - a) ** 2) / 36

    def entropy(self):
        return mp.log((self.high - self.low) / 2) + 0.5


class Kumaraswamy(UnitInterval):
    def __init__(self, concentration1, concentration0):
        self.a, self.b = concentration1, concentration0

    def log_density(self, x):
        rest = (self.b - 1) and (self.b - 1) * log1mexp(self.a * mp.log(x))
        return mp.log(self.a * self.b) + xlog(self.a - 1, x) + rest

    def inner_tails(self, x):
        return hazard_tails(-self.b * log1mexp(self.a * mp.log(x)))

    def moment(self, n):
        t, b = n / self.a, self.b
        return mp.exp(mp.loggamma(1 + t) + mp.loggamma(1 + b) - mp.loggamma(1 + t + b))

    def precisely(self):
        return mp.extradps(2 * digits_of(self.a) + digits_of(self.b))

    def mean(self):
        with self.precisely():
            return self.moment(1)

    def variance(self):
        with self.precisely():
            return self.moment(2) - self.moment(1) ** 2

    def entropy(self):
        a, b = self.a, self.b
        with mp.extradps(digits_of(b)):
            return 1 - 1 / b + (1 - 1 / a) * (mp.digamma(1 + b) + mp.euler) - mp.log(a * b)


class ContinuousBernoulli(UnitInterval):
    def __init__(self, probs=None, logits=None):
        self.tilt = (logit(probs) if logits is None else logits) or mpf(10) ** -400

    def log_density(self, x):
        with mp.extradps(digits_of(self.tilt)):
            return self.tilt * x + mp.log(self.tilt / mp.expm1(self.tilt))

    def inner_tails(self, x):
        t = self.tilt
        with mp.extradps(digits_of(t)):
            return mp.expm1(t * x) / mp.expm1(t), mp.expm1(-t * (1 - x)) / mp.expm1(-t)

    def mean(self):
        with mp.extradps(2 * digits_of(self.tilt)):
            return -1 / mp.expm1(-self.tilt) - 1 / self.tilt

    def variance(self):
        with mp.extradps(2 * digits_of(self.tilt)):
            return 1 / self.tilt**2 - 1 / (2 * mp.sinh(self.tilt / 2)) ** 2

    def entropy(self):
        with mp.extradps(2 * digits_of(self.tilt)):
            return -self.log_density(self.mean())


class RelaxedBernoulli(UnitInterval):
    def __init__(self, temperature, probs=None, logits=None):
        self.temperature, self.centre = temperature, logit(probs) if logits is None else logits

    def log_density(self, x):
        t, odds = self.temperature, mp.exp(self.centre)
        powers = xlog(t - 1, x * (1 - x)) - 2 * mp.log(odds * (1 - x) ** t + x**t)
        return mp.log(t * odds) + powers

    def inner_tails(self, x):
        noise = self.temperature * logit(x) - self.centre
        return sigmoid(noise), sigmoid(-noise)

    def expect(self, function):
        """Of the logit of a draw, mirrored so that its centre is negative."""
        t, centre = self.temperature, -abs(self.centre)

        def integrand(noise):
            return function((centre + noise) / t) / (2 + 2 * mp.cosh(noise))

        steps = (0, 1, 3, 8, 20, 70)
        around = [(0, 1), (-centre, 1), (-centre, min(t, 1))]
        cuts = {at + sign * width * k for at, width in around for k in steps for sign in (-1, 1)}
        return integral(integrand, sorted({*cuts, *mp.arange(0, -centre, 40)}))

    @functools.cached_property
    def lesser_mean(self):
        return self.expect(sigmoid)

    def mean(self):
        return 1 - self.lesser_mean if self.centre > 0 else self.lesser_mean

    def variance(self):
        mean = self.lesser_mean
        return self.expect(lambda y: (sigmoid(y) - mean) ** 2)

    def entropy(self):
        return 2 - mp.log(self.temperature) - self.expect(lambda y: mp.log(2 + 2 * mp.cosh(y)))


class LogitRelaxedBernoulli(Logistic):
    def __init__(self, temperature, probs=None, logits=None):
        super().__init__(
            (logit(probs) if logits is None else logits) / temperature, 1 / temperature
        )


class GeneralizedPareto(Law):
    def __init__(self, loc, scale, concentration):
        self.loc, self.scale, self.xi = loc, scale, concentration

    def base(self, x):
        with mp.extradps(320):
            return 1 + self.xi * (x - self.loc) / self.scale

    def level(self, x):
        z, base = (x - self.loc) / self.scale, max(self.base(x), 0)
        return (mp.log(base) if base < 0.5 else mp.log1p(self.xi * z)) / self.xi if self.xi else z

    def log_prob(self, x):
        if x < self.loc or self.base(x) < 0:
            return -mp.inf
        return -mp.log(self.scale) - ((1 + self.xi) and (1 + self.xi) * self.level(x))

    def tails(self, x):
        return hazard_tails(self.level(max(x, self.loc)))

    def mean(self):
        return self.loc + self.scale / (1 - self.xi) if self.xi < 1 else mp.inf

    def variance(self):
        return (self.scale / (1 - self.xi)) ** 2 / (1 - 2 * self.xi) if self.xi < 0.5 else mp.inf

    def entropy(self):
        return mp.log(self.scale) + self.xi + 1


class GeneralizedExtremeValue(GeneralizedPareto):
    def log_prob(self, x):
        level = self.level(x)
        if self.base(x) < 0 or level < -1000:
            return -mp.inf
        return -mp.log(self.scale) - ((1 + self.xi) and (1 + self.xi) * level) - mp.exp(-level)

    def tails(self, x):
        return hazard_tails(bounded_exp(-self.level(x)))[::-1]

    def mean(self):
        xi = self.xi or mpf(10) ** -40
        with mp.extradps(digits_of(xi)):
            return self.loc + self.scale * (mp.gamma(1 - xi) - 1) / xi if xi < 1 else mp.inf

    def variance(self):
        xi = self.xi or mpf(10) ** -40
        if xi >= 0.5:
            return mp.inf
        with mp.extradps(2 * digits_of(xi)):
            return (self.scale / xi) ** 2 * (mp.gamma(1 - 2 * xi) - mp.gamma(1 - xi) ** 2)

    def entropy(self):
        return mp.log(self.scale) + mp.euler * (self.xi + 1) + 1


class InverseGaussian(Law):
    def __init__(self, loc, concentration):
        self.mu, self.lam = loc, concentration

    def log_prob(self, x):
        if x <= 0:
            return -mp.inf
        fall = self.lam * (x - self.mu) ** 2 / (2 * self.mu**2 * x)
        return mp.log(self.lam / (2 * mp.pi * x**3)) / 2 - fall

    def tails(self, x):
        return _inverse_gaussian_tails(self.mu, self.lam, x) if x > 0 else (mpf(0), mpf(1))

    def mean(self):
        return self.mu

    def variance(self):
        return self.mu**3 / self.lam

    def entropy(self):
        y = 2 * self.lam / self.mu
        return mp.log(2 * mp.pi * mp.e * self.mu**3 / self.lam) / 2 - 1.5 * mp.exp(y) * mp.e1(y)


@functools.cache
def _inverse_gaussian_tails(mu, lam, x):
    with mp.extradps(2 * digits_of(x / mu) + 2 * digits_of(lam / mu)):
        root = mp.sqrt(lam / x)
        z, mirrored = root * (x / mu - 1), mp.exp(2 * lam / mu) * normal_sf(root * (x / mu + 1))
        return normal_sf(-z) + mirrored, normal_sf(z) - mirrored


class VonMises(Law):
    def __init__(self, loc, concentration):
        self.loc, self.kappa = loc, concentration

    def log_prob(self, x):
        return -2 * self.kappa * mp.sin((x - self.loc) / 2) ** 2 - mp.log(_norm(self.kappa, mp.dps))

    def tails(self, x):
        lesser = _von_mises_sf(abs(x - self.loc), self.kappa, mp.dps)
        return (lesser, 1 - lesser) if x < self.loc else (1 - lesser, lesser)

    def mean(self):
        return self.loc

    def variance(self):
        with mp.extradps(digits_of(self.kappa)):
            return 1 - mp.besseli(1, self.kappa) / mp.besseli(0, self.kappa)

    def entropy(self):
        return mp.log(_norm(self.kappa, mp.dps)) + self.kappa * self.variance()


@functools.cache
def _norm(kappa, digits):
    return 2 * mp.pi * mp.besseli(0, kappa) * mp.exp(-kappa)


@functools.cache
def _von_mises_sf(angle, kappa, digits):
    """The tails end at the float nearest π."""
    if angle >= np.pi:
        return mpf(0)
    with mp.extradps(digits_of(kappa)):
        sine = mp.sin(angle / 2)
        width = 2 * mp.asin(mp.sqrt(min(sine**2 + 30 / kappa, 1) if kappa else 1)) - angle
    peak = mp.exp(-2 * kappa * sine**2) / _norm(kappa, mp.dps)

    def relative(t):
        return mp.exp(-2 * kappa * mp.sin(width * t / 2) * mp.sin(angle + width * t / 2))

    return peak * width * integral(relative, [0, 1])


class TruncatedNormal(Law):
    def __init__(self, loc, scale, low, high):
        self.loc, self.scale, self.low, self.high = loc, scale, low, high
        distance = max(low - loc, loc - high, scale) / scale
        self.lost = 2 * digits_of(distance) + digits_of(min((high - low) / scale, 1))

    def mass(self, low, high):
        return _normal_mass(self.loc, self.scale, low, high, mp.dps)

    def log_prob(self, x):
        if not self.low <= x <= self.high:
            return -mp.inf
        with mp.extradps(self.lost):
            area = self.scale * mp.sqrt(2 * mp.pi) * self.mass(self.low, self.high)
            return -(((x - self.loc) / self.scale) ** 2) / 2 - mp.log(area)

    def tails(self, x):
        x = min(max(x, self.low), self.high)
        with mp.extradps(self.lost):
            whole = self.mass(self.low, self.high)
            return self.mass(self.low, x) / whole, self.mass(x, self.high) / whole

    def standard_moments(self):
        ends = [(1, self.low), (-1, self.high)]
        ends = [(sign, (end - self.loc) / self.scale) for sign, end in ends if mp.isfinite(end)]
        first, second = (mp.fsum(sign * z**k * mp.npdf(z) for sign, z in ends) for k in (0, 1))
        whole = self.mass(self.low, self.high)
        return first / whole, 1 + second / whole

    def mean(self):
        with mp.extradps(3 * self.lost):
            return self.loc + self.scale * self.standard_moments()[0]

    def variance(self):
        with mp.extradps(3 * self.lost):
            first, second = self.standard_moments()
            return self.scale**2 * (second - first**2)

    def entropy(self):
        with mp.extradps(3 * self.lost):
            area = self.scale * mp.sqrt(2 * mp.pi) * self.mass(self.low, self.high)
            return mp.log(area) + self.standard_moments()[1] / 2


@functools.cache
def _normal_mass(loc, scale, low, high, digits):
    if low == high:
        return mpf(0)
    with mp.extradps(digits_of(min((high - low) / scale, 1))):
        a, b = (low - loc) / scale, (high - loc) / scale
        return normal_sf(a) - normal_sf(b) if a > 0 else normal_sf(-b) - normal_sf(-a)
