"""The laws of tests/cases/elementary.py."""

from mpmath import mp, mpf

from tests.exact import DIGITS, Law


class Normal(Law):
    def __init__(self, loc, scale):
        self.loc, self.scale = loc, scale

    def log_prob(self, x):
        return -(((x - self.loc) / self.scale) ** 2) / 2 - mp.log(self.scale * mp.sqrt(2 * mp.pi))

    def tails(self, x):
        z = (x - self.loc) / self.scale
        small = mp.npdf(z) / abs(z) if abs(z) > 1e30 else mp.ncdf(-abs(z))
        return (small, 1 - small) if z < 0 else (1 - small, small)

    def mean(self):
        return self.loc

    def variance(self):
        return self.scale**2

    def entropy(self):
        return mp.log(2 * mp.pi * mp.e * self.scale**2) / 2


class ComplexNormal(Normal):
    def log_prob(self, x):
        return -(abs((x - self.loc) / self.scale) ** 2) - mp.log(mp.pi * self.scale**2)

    def entropy(self):
        return mp.log(mp.pi * mp.e * self.scale**2)


class Laplace(Normal):
    def log_prob(self, x):
        return -abs(x - self.loc) / self.scale - mp.log(2 * self.scale)

    def tails(self, x):
        small = mp.exp(-abs(x - self.loc) / self.scale) / 2
        return (small, 1 - small) if x < self.loc else (1 - small, small)

    def variance(self):
        return 2 * self.scale**2

    def entropy(self):
        return mp.log(2 * mp.e * self.scale)


class Cauchy(Normal):
    def log_prob(self, x):
        return -mp.log(mp.pi * self.scale * (1 + ((x - self.loc) / self.scale) ** 2))

    def tails(self, x):
        return mp.atan2(self.scale, self.loc - x) / mp.pi, mp.atan2(
            self.scale, x - self.loc
        ) / mp.pi

    def mean(self):
        return mp.nan

    def variance(self):
        return mp.inf

    def entropy(self):
        return mp.log(4 * mp.pi * self.scale)


def hazard_tails(hazard):
    if hazard > 1e320:  # mpmath cannot exponentiate much more, and no float can tell
        hazard = mpf(10) ** 320
    return -mp.expm1(-hazard), mp.exp(-hazard)


def bounded_exp(x):
    return mp.exp(min(x, 10**4))


class Gumbel(Normal):
    def log_prob(self, x):
        z = (x - self.loc) / self.scale
        return -mp.inf if z < -1000 else -z - mp.exp(-z) - mp.log(self.scale)

    def tails(self, x):
        return hazard_tails(bounded_exp((self.loc - x) / self.scale))[::-1]

    def mean(self):
        return self.loc + mp.euler * self.scale

    def variance(self):
        return (mp.pi * self.scale) ** 2 / 6

    def entropy(self):
        return mp.log(self.scale) + mp.euler + 1


class Logistic(Normal):
    def log_prob(self, x):
        return mp.log(mp.fprod(self.tails(x)) / self.scale)

    def tails(self, x):
        z = (x - self.loc) / self.scale
        return 1 / (1 + mp.exp(-z)), 1 / (1 + mp.exp(z))

    def variance(self):
        return (mp.pi * self.scale) ** 2 / 3

    def entropy(self):
        return mp.log(self.scale) + 2


class LogNormal(Normal):
    def log_prob(self, x):
        return super().log_prob(mp.log(x)) - mp.log(x) if x > 0 else -mp.inf

    def tails(self, x):
        return super().tails(mp.log(x)) if x > 0 else (mpf(0), mpf(1))

    def mean(self):
        return mp.exp(self.loc + self.scale**2 / 2)

    def variance(self):
        return mp.expm1(self.scale**2) * self.mean() ** 2

    def entropy(self):
        return super().entropy() + self.loc


class HalfNormal(Law):
    whole = Normal

    def __init__(self, scale):
        self.scale, self.unfolded = scale, self.whole(0, scale)

    def log_prob(self, x):
        return self.unfolded.log_prob(x) + mp.log(2) if x >= 0 else -mp.inf

    def middle(self, z):
        return mp.erf(min(z, 100) / mp.sqrt(2))

    def tails(self, x):
        return (self.middle(x / self.scale), 2 * self.unfolded.sf(x)) if x > 0 else (mpf(0), mpf(1))

    def mean(self):
        return self.scale * mp.sqrt(2 / mp.pi)

    def variance(self):
        return self.scale**2 - self.mean() ** 2

    def entropy(self):
        return self.unfolded.entropy() - mp.log(2)


class HalfCauchy(HalfNormal):
    whole = Cauchy

    def middle(self, z):
        return 2 * mp.atan(z) / mp.pi

    def mean(self):
        return mp.inf

    variance = mean


class Weibull(Law):
    def __init__(self, scale, concentration):
        self.scale, self.k = scale, concentration

    def log_prob(self, x):
        if x < 0:
            return -mp.inf
        log_z = mp.log(x / self.scale)
        power = 0 if self.k == 1 else (self.k - 1) * log_z
        return mp.log(self.k / self.scale) + power - bounded_exp(self.k * log_z)

    def tails(self, x):
        return hazard_tails(bounded_exp(self.k * mp.log(max(x, 0) / self.scale)))

    def mean(self):
        return self.scale * mp.gamma(1 + 1 / self.k)

    def variance(self):
        return self.scale**2 * mp.gamma(1 + 2 / self.k) - self.mean() ** 2

    def entropy(self):
        return mp.euler * (1 - 1 / self.k) + mp.log(self.scale / self.k) + 1


class Rayleigh(Weibull):
    def __init__(self, scale):
        super().__init__(scale * mp.sqrt(2), mpf(2))


class Pareto(Law):
    def __init__(self, scale, alpha):
        self.scale, self.alpha = scale, alpha

    def log_prob(self, x):
        if x < self.scale:
            return -mp.inf
        return mp.log(self.alpha / x) - self.alpha * mp.log(x / self.scale)

    def tails(self, x):
        return hazard_tails(self.alpha * mp.log(max(x / self.scale, 1)))

    def mean(self):
        return self.scale * self.alpha / (self.alpha - 1) if self.alpha > 1 else mp.inf

    def variance(self):
        return self.mean() ** 2 / (self.alpha * (self.alpha - 2)) if self.alpha > 2 else mp.inf

    def entropy(self):
        return mp.log(self.scale / self.alpha) + 1 + 1 / self.alpha


class Geometric(Law):
    def __init__(self, probs=None, logits=None):
        coin = Bernoulli(probs, logits)
        self.log_p, self.log_q = coin.log_prob(1), coin.log_prob(0)

    def log_prob(self, k):
        return (k and k * self.log_q) + self.log_p if k >= 0 and k == mp.floor(k) else -mp.inf

    def tails(self, x):
        return hazard_tails(-(mp.floor(x) + 1) * self.log_q if x >= 0 else mpf(0))

    def mean(self):
        return mp.exp(self.log_q - self.log_p)

    def variance(self):
        return mp.exp(self.log_q - 2 * self.log_p)

    def entropy(self):
        return -(self.mean() and self.mean() * self.log_q) - self.log_p


class Uniform(Law):
    def __init__(self, low, high):
        self.low, self.high, self.width = low, high, high - low

    def log_prob(self, x):
        return -mp.log(self.width) if self.low <= x <= self.high else -mp.inf

    def tails(self, x):
        x = min(max(x, self.low), self.high)
        return (x - self.low) / self.width, (self.high - x) / self.width

    def mean(self):
        return (self.low + self.high) / 2

    def variance(self):
        return self.width**2 / 12

    def entropy(self):
        return mp.log(self.width)


def gamma_tails(a, x):
    """P and Q. mpmath's series stall for large a, where the smaller tail is integrated instead."""
    if x <= 0:
        return mpf(0), mpf(1)
    if a < 1e-40:
        upper = a * mp.e1(x)
        return 1 - upper, upper
    if a < 500:
        if x < a:
            lower = mp.gammainc(a, 0, x, regularized=True)
            return lower, 1 - lower
        upper = mp.gammainc(a, x, mp.inf, regularized=True)
        return 1 - upper, upper
    # With t = x·exp(±u·width), the integrand falls from 1 about as fast as exp(-u).
    width = (1 if x > a else -1) / max(abs(x - a), mp.sqrt(a))
    with mp.workdps(25):
        area = mp.quad(
            lambda u: _gamma_decay(a, x, u * width), [0, 2, 8, 24, 90], method="gauss-legendre"
        )
    small = area * abs(width) * mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    return (1 - small, small) if x > a else (small, 1 - small)


def _gamma_decay(a, x, s):
    with mp.workdps(DIGITS):
        return mp.exp(a * s - x * mp.expm1(s))


class Gamma(Law):
    def __init__(self, concentration, rate=None, scale=None):
        self.a, self.rate = concentration, 1 / scale if rate is None else rate

    def log_prob(self, x):
        if x < 0:
            return -mp.inf
        power = 0 if self.a == 1 else (self.a - 1) * mp.log(x)
        return power - self.rate * x + self.a * mp.log(self.rate) - mp.loggamma(self.a)

    def tails(self, x):
        return gamma_tails(self.a, self.rate * x)

    def mean(self):
        return self.a / self.rate

    def variance(self):
        return self.a / self.rate**2

    def entropy(self):
        return self.a - mp.log(self.rate) + mp.loggamma(self.a) + (1 - self.a) * mp.digamma(self.a)


class Exponential(Gamma):
    def __init__(self, rate=None, scale=None):
        super().__init__(mpf(1), rate, scale)


class Poisson(Law):
    def __init__(self, rate):
        self.rate = rate

    def log_prob(self, k):
        if k < 0 or k != mp.floor(k):
            return -mp.inf
        return (k and k * mp.log(self.rate)) - self.rate - mp.loggamma(k + 1)

    def tails(self, x):
        return (mpf(0), mpf(1)) if x < 0 else gamma_tails(mp.floor(x) + 1, self.rate)[::-1]

    def mean(self):
        return self.rate

    variance = mean

    def entropy(self):
        if self.rate > 1e5:  # Evans and Boersma (1988)
            leading = mp.log(2 * mp.pi * mp.e * self.rate) / 2
            return leading - 1 / (12 * self.rate) - 1 / (24 * self.rate**2)
        # The sum of a smooth bell is the same at any stride well within its width.
        width = mp.sqrt(self.rate)
        stride = int(width / 4) if self.rate > 400 else 1
        counts = range(
            int(max(self.rate - 15 * width, 0)), int(self.rate + 15 * width) + 60, stride
        )
        logs = (self.log_prob(mpf(k)) for k in counts)
        return -stride * mp.fsum(mp.exp(term) * term for term in logs)


class Categorical(Law):
    def __init__(self, probs=None, logits=None):
        self.weights = [mp.exp(logit) for logit in logits] if probs is None else probs
        self.total = mp.fsum(self.weights)

    def log_prob(self, x):
        if x not in range(len(self.weights)) or self.weights[int(x)] == 0:
            return -mp.inf
        others = mp.fsum(w for k, w in enumerate(self.weights) if k != x)
        return -mp.log1p(others / self.weights[int(x)])

    def tails(self, x):
        lower = mp.fsum(w for k, w in enumerate(self.weights) if k <= x)
        upper = mp.fsum(w for k, w in enumerate(self.weights) if k > x)
        return lower / self.total, upper / self.total

    def _expect(self, function):
        return mp.fsum(w * function(k) for k, w in enumerate(self.weights) if w) / self.total

    def mean(self):
        return self._expect(lambda k: k)

    def variance(self):
        return self._expect(lambda j: self._expect(lambda k: (j - k) ** 2)) / 2

    def entropy(self):
        return -self._expect(self.log_prob)


class Bernoulli(Categorical):
    def __init__(self, probs=None, logits=None):
        super().__init__([1, mp.exp(logits)] if probs is None else [1 - probs, probs])


class DiscreteUniform(Law):
    def __init__(self, low, high):
        self.low, self.high, self.count = low, high, mpf(high - low)

    def log_prob(self, x):
        return -mp.log(self.count) if self.low <= x < self.high and x == int(x) else -mp.inf

    def tails(self, x):
        inside = min(max(mp.floor(x) + 1 - self.low, 0), self.count)
        return inside / self.count, (self.count - inside) / self.count

    def mean(self):
        return mpf(self.low + self.high - 1) / 2

    def variance(self):
        return (self.count**2 - 1) / 12

    def entropy(self):
        return mp.log(self.count)
