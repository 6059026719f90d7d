"""Each law of the catalogue in mpmath, as its textbook has it: by a cdf, or else by a density."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from mpmath import mp, mpf

exp, log, sqrt, pi, inf = mp.exp, mp.log, mp.sqrt, mp.pi, mp.inf


class Exact(NamedTuple):
    cdf: Callable | None = None
    density: Callable | None = None
    """With no cdf, it is integrated or summed, and so it may lack its constant if `unscaled`."""
    ends: tuple = (-inf, inf)
    marks: tuple = ()
    """Where the density peaks or has a kink."""
    unscaled: bool = False
    tail: Callable | None = None
    """From x and whether the upper tail is meant, where there is a better way to integrate."""


def gamma_cdf(a, y):
    if y > a:
        return 1 - mp.gammainc(a, y, inf, regularized=True)
    return exp(a * log(y) - y - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, y, maxterms=10**6)


def beta_cdf(a, b, odds):
    if odds > a / b:
        return 1 - beta_cdf(b, a, 1 / odds)
    return mp.betainc(a, b, 0, odds / (1 + odds), regularized=True)


def integral(f, points):
    """mpmath's tolerance is absolute, so the integrand is scaled to its greatest value first."""
    unit = max(f((a + b) / 2) * (b - a) for a, b in itertools.pairwise(points) if b - a < inf)
    return unit * mp.quad(lambda t: f(t) / unit, points) if unit else unit


def about_its_peak(log_f, low, high):
    """The integral of a function with one peak between two places that lie far out."""
    grid = mp.linspace(low, high, 41)
    for _ in range(5):
        best = max(range(1, 40), key=lambda i: log_f(grid[i]))
        peak, grid = grid[best], mp.linspace(grid[best - 1], grid[best + 1], 41)
    points, top = [peak], log_f(peak)
    for side in -1, 1:
        step = mpf(2) ** -20
        while top - log_f(peak + side * step) < 60:
            step *= 2
            if top - log_f(peak + side * step) > 0.3 or step > 1:
                points.append(peak + side * step)
    return exp(top) * mp.quad(
        lambda t: exp(log_f(t) - top), sorted(points), method="gauss-legendre"
    )


def crystal_ball(loc, *sides):
    def beyond(z, scale, beta, m):
        a, b = (m / beta) ** m * exp(-(beta**2) / 2), m / beta - beta
        tail = a * (b + max(z, beta)) ** (1 - m) / (m - 1) if beta < inf else 0
        return scale * (tail + sqrt(2 * pi) * max(mp.ncdf(-z) - mp.ncdf(-beta), 0))

    left, right = sides[:3], sides[3:] or (sides[0], inf, 2)
    total = beyond(0, *left) + beyond(0, *right)

    def cdf(x):
        if x < loc:
            return beyond((loc - x) / left[0], *left) / total
        return 1 - beyond((x - loc) / right[0], *right) / total

    return Exact(cdf)


def emg(loc, scale, rate):
    k = rate * scale
    return Exact(
        lambda x: mp.ncdf(z := (x - loc) / scale) - exp(k * k / 2 - k * z) * mp.ncdf(z - k)
    )


def generalized_gamma(scale, a, p):
    return Exact(lambda x: abs((p < 0) - gamma_cdf(a, (x / scale) ** p)))


def generalized_inverse_gaussian(scale, b, p):
    total = 2 * scale * mp.besselk(p, b)

    def density(x):
        return (x / scale) ** (p - 1) * exp(-b * (x / scale + scale / x) / 2) / total

    return Exact(density=density, ends=(0, inf), marks=(scale,))


def hyperbolic(loc, scale, a, b, p):
    gamma = sqrt(a * a - b * b)
    norm = gamma**p / (sqrt(2 * pi) * a ** (p - 0.5) * mp.besselk(p, gamma) * scale)

    def density(x):
        r = mp.hypot(1, z := (x - loc) / scale)
        return norm * exp(b * z) * mp.besselk(p - 0.5, a * r) * r ** (p - 0.5)

    def tail(x, upper):
        """As a normal mixture, over the log u of the variance."""
        z, side = (x - loc) / scale, -1 if upper else 1

        def log_f(u):
            v = exp(u)
            return p * u - (1 / v + gamma**2 * v) / 2 + log(mp.ncdf(side * (z - b * v) / sqrt(v)))

        return about_its_peak(log_f, -30, 30) * gamma**p / (2 * mp.besselk(p, gamma))

    return Exact(density=density, tail=tail)


def hypatia(loc, scale, index, zeta, beta, a_left, n_left, a_right, n_right):
    def core(d):
        if not zeta:
            return exp(beta * d) * (1 + (d / scale) ** 2) ** (index - 0.5)
        r = mp.hypot(delta, d)
        return exp(beta * d) * r ** (index - 0.5) * mp.besselk(index - 0.5, zeta / delta * r)

    delta = zeta and scale * sqrt(zeta * mp.besselk(index, zeta) / mp.besselk(index + 1, zeta))
    joins = [
        (d, n, core(d), mp.diff(core, d))
        for d, n in ((-a_left * scale, n_left), (a_right * scale, n_right))
    ]

    def density(x):
        edge, n, height, slope = joins[x > loc]
        if abs(x - loc) <= abs(edge):
            return core(x - loc)
        return height * (1 - slope / height * (x - loc - edge) / n) ** -n

    return Exact(density=density, marks=(loc + joins[0][0], loc, loc + joins[1][0]), unscaled=True)


def kappa(loc, scale, k, h):
    return Exact(lambda x: (1 - h * (1 - k * (x - loc) / scale) ** (1 / k)) ** (1 / h))


def noncentral_t(df, delta, loc, scale):
    def over_s(log_f):
        def weighted(u):
            return (
                log(2)
                + df / 2 * log(df / 2)
                - mp.loggamma(df / 2)
                + df * (u - exp(2 * u) / 2)
                + log_f(exp(u))
            )

        return about_its_peak(weighted, -700, 10)

    def density(x):
        return over_s(lambda s: log(s * mp.npdf((x - loc) / scale * s - delta) / scale))

    def tail(x, upper):
        return over_s(lambda s: log_ncdf((-1) ** upper * ((x - loc) / scale * s - delta)))

    return Exact(density=density, tail=tail)


def log_ncdf(z):
    return log(mp.ncdf(z)) if abs(z) < 1e30 else -z * z / 2 * (z < 0)


def novosibirsk(loc, scale, tail):
    s = mp.asinh(tail * sqrt(log(4))) / sqrt(log(4))
    return Exact(lambda x: mp.ncdf(s - log(1 - tail * (x - loc) / scale) / s))


def pearson_iii(loc, scale, skew):
    a = 4 / skew**2

    def density(x):
        with mp.extradps(30):
            y = a + 2 * (x - loc) / scale / skew
            return (
                exp((a - 1) * log(y) - y - mp.loggamma(a)) * abs(2 / skew / scale) if y > 0 else 0
            )

    if a > 1e4:
        return Exact(density=density, marks=(loc,), ends=(loc - 60 * scale, loc + 60 * scale))
    return Exact(lambda x: abs((skew < 0) - gamma_cdf(a, a + 2 * (x - loc) / scale / skew)))


def stable(loc, scale, alpha, beta):
    """Nolan's (1997) integrals, in the logit of the angle."""

    def over_angles(x, log_f):
        z = (x - loc) / scale - (2 / pi * beta * log(scale) if alpha == 1 else 0)
        turned = beta < 0 if alpha == 1 else z < 0
        z, b = (-z, -beta) if turned else (z, beta)
        with mp.extradps(150):
            start = pi / 2 if alpha == 1 else mp.atan(b * mp.tan(pi * alpha / 2)) / alpha

        def integrand(s):
            with mp.extradps(20 + int(abs(s)) // 2):
                t = (pi / 2 + start) / (1 + exp(-s)) - start
                if alpha == 1:
                    lean = pi / 2 + b * t
                    log_g = -pi * z / 2 / b + log(2 / pi * lean / mp.cos(t)) + lean * mp.tan(t) / b
                else:
                    log_g = log(mp.cos(alpha * start)) + alpha * log(
                        z * mp.cos(t) / mp.sin(alpha * (start + t))
                    )
                    log_g = log_g / (alpha - 1) + log(
                        mp.cos(alpha * start + (alpha - 1) * t) / mp.cos(t)
                    )
            return log_f(log_g, turned) - abs(s) - 2 * mp.log1p(exp(-abs(s)))

        return (
            about_its_peak(integrand, -120, 120) * (0.5 + start / pi),
            z,
            b,
            0.5 - start / pi,
            turned,
        )

    def by_landau(x, order):
        """The tail beyond x or the density, where α = 1 and the other integrand is too narrow."""
        z = (x - loc) / scale - 2 / pi * beta * log(scale)
        b, z = beta * mp.sign(z), abs(z)

        def term(u):
            return exp(-u - 2 / pi * b * u / z * log(u / z)) * mp.sin((1 + b) * u / z) / u

        return integral(lambda u: (u / z / scale) ** order * term(u), [0, 1, 8, 70]) / pi

    def is_far(x):
        return alpha == 1 and abs(x - loc) > 50 * scale

    def density(x):
        if is_far(x):
            return by_landau(x, 1)
        total, z, b, *_ = over_angles(x, lambda log_g, _: log_g - exp(min(log_g, 1e3)))
        return total / scale * (pi / 2 / b if alpha == 1 else alpha / abs(alpha - 1) / z)

    def tail(x, upper):
        def log_f(log_g, turned):
            falls = (alpha > 1) == (upper != turned)
            return (
                -exp(min(log_g, 1e3)) if falls else log(-mp.expm1(-exp(max(min(log_g, 9), -1e5))))
            )

        if is_far(x):
            return by_landau(x, 0)
        total, _, _, rest, turned = over_angles(x, log_f)
        return total + (upper == turned) * mp.chop(rest, 1e-21)

    return Exact(density=density, tail=tail)


def trapezoid(low, left, right, high):
    def ramp(x, start, stop):
        return (max(x - start, 0) ** 2 - max(x - stop, 0) ** 2) / (stop - start)

    return Exact(
        lambda x: (ramp(x, low, left) - ramp(x, right, high)) / (high - low + right - left)
    )


def tweedie(mean, dispersion, p):
    rate, shape = mean ** (2 - p) / (dispersion * (2 - p)), (2 - p) / (p - 1)
    unit = dispersion * (p - 1) * mean ** (p - 1)

    def mixed(x, part):
        most = max(rate, x ** (2 - p) / (dispersion * (2 - p)))
        counts = range(1, int(most + 12 * sqrt(most) + 25))
        return mp.fsum(
            exp(n * log(rate) - rate - mp.loggamma(n + 1)) * part(n * shape, x / unit)
            for n in counts
        )

    def tail(x, upper):
        if upper:
            return mixed(x, lambda a, y: mp.gammainc(a, y, inf, regularized=True))
        return exp(-rate) + mixed(x, gamma_cdf)

    return Exact(
        density=lambda x: mixed(x, lambda a, y: y**a * exp(-y) / mp.gamma(a)) / x, tail=tail
    )


def urn(good, bad, count, weight):
    def mass(k):
        return mp.binomial(good, k) * mp.binomial(bad, count - k) * weight(k)

    return Exact(
        density=functools.cache(mass), ends=(max(count - bad, 0), min(count, good)), unscaled=True
    )


def wallenius(good, bad, count, odds):
    def weight(k):
        """The integral of a product of two binomials, term by term."""
        left = odds * (good - k) + bad - (count - k)
        with mp.extradps(60):
            terms = (
                (-1) ** (i + j)
                * mp.binomial(k, i)
                * mp.binomial(count - k, j)
                * left
                / (left + i * odds + j)
                for i in range(int(k) + 1)
                for j in range(int(count - k) + 1)
            )
            return mp.fsum(terms)

    return urn(good, bad, count, weight)


def beta_negative_binomial(a, b, n):
    def mass(k):
        return mp.binomial(k + n - 1, k) * mp.beta(a + k, b + n) / mp.beta(a, b)

    def tail(k, upper):
        if not upper or k < 2000:
            with mp.extradps(60):
                return abs(upper - mp.fsum(mass(j) for j in range(int(k) + 1)))
        with mp.extradps(40):  # Euler and Maclaurin's formula
            beyond = integral(
                lambda u: mass(exp(u)) * exp(u), [log(k + 0.5) + c / b for c in (0, 1, 8, 70)]
            )
            return beyond + mp.diff(mass, k + 0.5) / 24

    return Exact(density=lambda k: mp.extradps(40)(mass)(k), tail=tail)


def kolmogorov(scale):
    def cdf(x):
        z, odd = x / scale, range(1, 80, 2)
        if z > 1:
            return mp.jtheta(4, 0, exp(-2 * z * z))
        return sqrt(2 * pi) / z * mp.fsum(exp(-((k * pi / z) ** 2) / 8) for k in odd)

    return Exact(cdf)


def tsallis(m, t, n):
    def cdf(x):
        energy = mp.hypot(m, x)
        rest = (n * t + (n - 1) * energy - m) / (n * t + (n - 2) * m)
        return 1 - (1 + (energy - m) / (n * t)) ** (1 - n) * rest

    return Exact(cdf)


def student(df, z):
    return 0.5 + mp.sign(z) * beta_cdf(0.5, df / 2, z * z / df) / 2


def cruijff(loc, *rest):
    def density(x):
        scale, beta = rest[:2] if x < loc else rest[2:4]
        return exp(-((x - loc) ** 2) / (2 * (scale**2 + beta * (x - loc) ** 2)))

    return Exact(density=density, ends=rest[4:], marks=(loc,), unscaled=True)


def voigt(loc, scale, gamma):
    def density(x):
        z = mp.mpc(x - loc, gamma) / scale / sqrt(2)
        with mp.extradps(20 + 2 * int(mp.log10(1 + abs(z)))):
            return (exp(-z * z) * mp.erfc(-1j * z)).real / scale / sqrt(2 * pi)

    def tail(x, upper):
        gap = (x - loc) * (1 if upper else -1)
        cuts = sorted({-12, -6, -3, 0, 3, 6, 12, max(min(gap / scale, 12), -12)})
        return integral(lambda z: mp.npdf(z) * mp.atan2(gamma, gap - scale * z) / pi, cuts)

    return Exact(density=density, tail=tail)


def asymmetric_laplace(loc, scale, k):
    def cdf(x):
        z = (x - loc) / scale
        return k * k / (1 + k * k) * exp(z / k) if z < 0 else 1 - exp(-k * z) / (1 + k * k)

    return Exact(cdf)


def generalized_normal(loc, scale, p):
    return Exact(
        lambda x: 0.5 + mp.sign(x - loc) * gamma_cdf(1 / p, abs((x - loc) / scale) ** p) / 2
    )


def argus(high, chi, p):
    whole = gamma_cdf(p + 1, chi**2 / 2)
    return Exact(lambda x: 1 - gamma_cdf(p + 1, chi**2 / 2 * (1 - (x / high) ** 2)) / whole)


LAWS = {
    "Argus": argus,
    "AsymmetricLaplace": asymmetric_laplace,
    "BetaNegativeBinomial": beta_negative_binomial,
    "BetaPrime": lambda a, b, s: Exact(lambda x: beta_cdf(a, b, x / s)),
    "BirnbaumSaunders": lambda s, a: Exact(lambda x: mp.ncdf((sqrt(x / s) - sqrt(s / x)) / a)),
    "Burr": lambda s, c, k: Exact(lambda x: 1 - (1 + (x / s) ** c) ** -k),
    "CMSShape": lambda loc, b, g: emg(loc - g / 2 / b**2, 1 / sqrt(2) / b, g),
    "Chi": lambda df, s: generalized_gamma(sqrt(2) * s, df / 2, 2),
    "ContinuousPoisson": lambda rate: Exact(lambda x: 1 - gamma_cdf(x + 1, rate)),
    "Cruijff": cruijff,
    "CrystalBall": crystal_ball,
    "Dagum": lambda s, c, k: Exact(lambda x: (1 + (x / s) ** -c) ** -k),
    "DiscreteLaplace": lambda r: Exact(
        lambda k: exp(r * k) / (1 + exp(-r)) if k < 0 else 1 - exp(-r * k) / (1 + exp(r))
    ),
    "DoubleCrystalBall": crystal_ball,
    "ExponentiallyModifiedNormal": emg,
    "ExponentiatedWeibull": lambda s, c, a: Exact(lambda x: (-mp.expm1(-((x / s) ** c))) ** a),
    "FisherNoncentralHypergeometric": lambda good, bad, n, odds: urn(
        good, bad, n, lambda k: odds**k
    ),
    "Frechet": lambda s, c: Exact(lambda x: exp(-((x / s) ** -c))),
    "GeneralizedGamma": generalized_gamma,
    "GeneralizedHyperbolic": hyperbolic,
    "GeneralizedInverseGaussian": generalized_inverse_gaussian,
    "GeneralizedLogistic": lambda loc, s, k: Exact(lambda x: (1 + exp((loc - x) / s)) ** -k),
    "GeneralizedNormal": generalized_normal,
    "Gompertz": lambda s, c: Exact(lambda x: 1 - exp(-c * mp.expm1(x / s))),
    "Hypatia": hypatia,
    "HyperbolicSecant": lambda loc, s: Exact(lambda x: 2 / pi * mp.atan(exp((x - loc) / s))),
    "JohnsonSB": lambda a, b, g, d: Exact(lambda x: mp.ncdf(g + d * log((x - a) / (b - x)))),
    "JohnsonSU": lambda loc, s, g, d: Exact(lambda x: mp.ncdf(g + d * mp.asinh((x - loc) / s))),
    "JonesFaddyT": lambda loc, s, a, b: Exact(
        lambda x: beta_cdf(a, b, exp(2 * mp.asinh((x - loc) / s / sqrt(a + b))))
    ),
    "Kappa": kappa,
    "Kolmogorov": kolmogorov,
    "Landau": lambda loc, s: stable(loc - 2 / pi * s * log(s), s, 1, 1),
    "LevyStable": stable,
    "LogLogistic": lambda s, c: Exact(lambda x: 1 / (1 + (x / s) ** -c)),
    "LogUniform": lambda a, b: Exact(lambda x: log(x / a) / log(b / a)),
    "Maxwell": lambda s: generalized_gamma(sqrt(2) * s, 1.5, 2),
    "Moyal": lambda loc, s: Exact(lambda x: mp.erfc(exp((loc - x) / s / 2) / sqrt(2))),
    "Nakagami": lambda m, spread: generalized_gamma(sqrt(spread / m), m, 2),
    "NoncentralT": noncentral_t,
    "NormalInverseGaussian": lambda *params: hyperbolic(*params, mpf(-0.5)),
    "Novosibirsk": novosibirsk,
    "PearsonIII": pearson_iii,
    "QGaussian": lambda loc, s, q: Exact(
        lambda x: student((3 - q) / (q - 1), (x - loc) / s * sqrt((3 - q) / 2))
    ),
    "RaisedCosine": lambda loc, s: Exact(
        lambda x: (1 + (x - loc) / s + mp.sinpi((x - loc) / s) / pi) / 2
    ),
    "RelativisticBreitWigner": lambda m, g: Exact(
        density=lambda x: 1 / ((x * x - m * m) ** 2 + (m * g) ** 2),
        ends=(0, inf),
        marks=(m,),
        unscaled=True,
    ),
    "Rice": lambda v, s: Exact(
        density=lambda x: x / s**2 * exp(-(x * x + v * v) / 2 / s**2) * mp.besseli(0, x * v / s**2),
        ends=(0, inf),
        marks=(v + s,),
    ),
    "Skellam": lambda a, b: Exact(
        density=lambda k: exp(-a - b) * (a / b) ** (k / 2) * mp.besseli(abs(k), 2 * sqrt(a * b))
    ),
    "SkewNormal": lambda loc, s, a: Exact(
        density=lambda x: 2 / s * mp.npdf((x - loc) / s) * mp.ncdf(a * (x - loc) / s), marks=(loc,)
    ),
    "Trapezoidal": trapezoid,
    "TruncatedExponential": lambda r, a, b: Exact(
        lambda x: mp.expm1(-r * (x - a)) / mp.expm1(-r * (b - a))
    ),
    "Tsallis": tsallis,
    "Tweedie": tweedie,
    "Voigt": voigt,
    "WalleniusNoncentralHypergeometric": wallenius,
    "YuleSimon": lambda rho: Exact(lambda k: 1 - k * mp.beta(k, rho + 1) if k else 0),
    "Zipfian": lambda a, n: Exact(density=lambda k: k**-a, ends=(1, n), unscaled=True),
    "_Anglit": lambda s: Exact(lambda x: mp.sin(x / s + pi / 4) ** 2),
    "_Bradford": lambda c: Exact(lambda x: mp.log1p(c * x) / mp.log1p(c)),
    "_GaussHypergeometric": lambda a, b, c, z: Exact(
        density=lambda x: x ** (a - 1) * (1 - x) ** (b - 1) * (1 + z * x) ** -c,
        ends=(0, 1),
        marks=(0.5,),
        unscaled=True,
    ),
    "_GeneralizedExponential": lambda a, b, c: Exact(
        lambda x: 1 - exp(-(a + b) * x - b / c * mp.expm1(-c * x))
    ),
    "_GeneralizedHalfLogistic": lambda c: Exact(lambda x: mp.tanh(-mp.log1p(-c * x) / c / 2)),
    "_PowerNormal": lambda c: Exact(lambda x: 1 - mp.ncdf(-x) ** c),
    "_WrappedCauchy": lambda c: Exact(
        lambda x: mp.atan((1 + c) / (1 - c) * mp.tan(x / 2)) / pi + (x > pi)
    ),
}
