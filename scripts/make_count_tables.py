"""Write numbadist/_math/count_tables.py. Run: python scripts/make_count_tables.py"""

from make_tables import DOUBLE, TARGET, fit, literal, stirling
from mpmath import mp, mpf

SUM_CORRECTIONS, ZETA_CORRECTIONS = 6, 9


def stirling_from_one(t):
    a = 1 / t - 0.5
    return stirling(1 / a**2) / (a * t)


def midpoint_corrections(count):
    """Weights wᵢ with Σ f(j + ½) = ∫ f + Σ wᵢ·(f(i + ½) - f(-i - ½)) over j ≥ 0 and x ≥ 0.

    They match the Euler-Maclaurin formula on odd powers; even powers need no correction.
    """
    powers = range(1, 2 * count, 2)
    nodes = mp.matrix([[2 * (i + mpf(0.5)) ** n for i in range(count)] for n in powers])
    wanted = mp.matrix([-mp.bernpoly(n + 1, 0.5) / (n + 1) for n in powers])
    return mp.lu_solve(nodes, wanted)


def numbers(values):
    return "(\n" + "".join(f"    {float(value)!r},\n" for value in values) + ")"


def render():
    table = fit(stirling_from_one, 0, mpf(2) / 3, [4 * DOUBLE], scale=1)
    orders = range(2, 2 * ZETA_CORRECTIONS + 1, 2)
    parts = [
        '"""Coefficients written by scripts/make_count_tables.py. Do not edit."""',
        "from numbadist._math.primitives import Table",
        "# fmt: off",
        "# (log Γ(a) - Stirling's formula)/t, with t = 1/(a + ½) and a ≥ 1\n"
        f"STIRLING_FROM_ONE = {literal(*table)}",
        "# What turns an integral into the sum of its midpoints, from values around an end\n"
        f"MIDPOINT_CORRECTIONS = {numbers(midpoint_corrections(SUM_CORRECTIONS))}",
        "# B₂/2!, B₄/4!, …\n"
        f"EULER_MACLAURIN = {numbers(mp.bernoulli(n) / mp.factorial(n) for n in orders)}",
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    TARGET.with_name("count_tables.py").write_text(render(), encoding="utf-8")
