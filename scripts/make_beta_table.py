"""Write numbadist/_math/beta_table.py. Run: python scripts/make_beta_table.py"""

from fractions import Fraction

import numpy as np
from make_tables import TARGET, literal
from numpy.polynomial import polynomial as poly

# The terms kept are enough for double precision from this σ², and for |η| up to about this.
NARROW_FROM, NARROW_WITHIN = 400.0, 0.15


def narrow_beta(degree=14, orders=5):
    """The terms of the incomplete beta function's expansion in 1/σ², where σ² = ab/(a + b).

    With s = (b - a)/(a + b) and η = u/σ, the scaled distance t(η) from the mean solves
    t·t' = η·(1 + s·t - (1 - s²)·t²/4), and the integrand is exp(-u²/2)·η/t. Each coefficient of
    these series is a polynomial in s. Integrating by parts gives one order after another.
    """
    zero, one = np.array([Fraction(0)]), np.array([Fraction(1)])

    def total(terms):
        return np.array(poly.polytrim(sum(map(padded, terms), padded(zero))))

    def padded(term):
        return np.array([*term, *[Fraction(0)] * (degree + 3 - len(term))])

    def product(x, y, n, skip=0):
        return total(
            poly.polymul(x[i], y[n - i]) for i in range(skip, min(n + 1, len(x))) if n - i < len(y)
        )

    t = [one]  # t/η
    for n in range(1, degree + 1):
        drive = poly.polymulx(t[-1])
        damping = poly.polymul([Fraction(-1, 4), 0, Fraction(1, 4)], product(t, t, n - 2))
        square = total([drive, damping]) * Fraction(2, n + 2)
        t.append(total([square, -product(t, t, n)]) / 2)
    integrand = [one]
    for n in range(1, degree + 1):
        integrand.append(-product(t, integrand, n, skip=1))
    series, expansion = integrand[1:], []
    for _ in range(orders):
        expansion.append([(0.0, tuple(map(float, term))) for term in series])
        series = [(j + 2) * term for j, term in enumerate(series[2:])]
    return expansion


def render():
    orders = (
        "".join(f"        {literal(*table, indent=' ' * 8)},\n" for table in order)
        for order in narrow_beta()
    )
    parts = [
        '"""Coefficients written by scripts/make_beta_table.py. Do not edit."""',
        "from numbadist._math.primitives import Table",
        f"NARROW_FROM = {NARROW_FROM}\nNARROW_WITHIN = {NARROW_WITHIN}",
        "# fmt: off",
        "# For each power of 1/σ², and in it for each power of η, a polynomial in s\n"
        "NARROW_BETA = (\n" + "".join(f"    (\n{rows}    ),\n" for rows in orders) + ")",
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    TARGET.with_name("beta_table.py").write_text(render(), encoding="utf-8")
