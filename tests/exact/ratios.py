"""The laws of tests/cases/ratios.py."""

from mpmath import mp, mpf


def beta_tails(a, b, x, y):
    """Iₓ(a, b) and its complement, where y = 1 - x."""
    if x <= 0 or y <= 0:
        return (mpf(0), mpf(1)) if x <= 0 else (mpf(1), mpf(0))
    if (b + 1) * x > (a + 1) * y:
        return beta_tails(b, a, y, x)[::-1]
    # Huge shapes cancel in the prefactor, and tiny ones in the complement.
    with mp.workdps(mp.dps + int(abs(mp.log10(a)) + abs(mp.log10(b)))):
        x, y = (x, 1 - x) if x < y else (1 - y, y)
        log_x, log_y = (mp.log(x), mp.log1p(-x)) if x < y else (mp.log1p(-y), mp.log(y))
        height = mp.exp(
            a * log_x + b * log_y - mp.loggamma(a) - mp.loggamma(b) + mp.loggamma(a + b)
        )
        narrow = min(a, b) > 3000 and (a * y - b * x) ** 2 < 16 * a * b / (a + b)
        lower = height * (_beta_area(a, b, x, y) if narrow else _beta_fraction(a, b, x) / a)
        return lower, 1 - lower


def _beta_fraction(a, b, x):
    """DLMF 8.17.22, by Lentz's method."""
    c, d, value = mp.inf, mpf(1), mpf(1)
    enough = mpf(10) ** -28 * min(a, 1)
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
