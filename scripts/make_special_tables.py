"""Write numbadist/_math/special_tables.py. Run: python scripts/make_special_tables.py

It has the Bessel functions K₀ and K₁, Gauss's rules for Owen's T, and Landau's law. It takes about
a minute.
"""

import functools
import textwrap

import make_tables
from make_tables import DOUBLE, fit, legendre_rule
from mpmath import mp, mpf

TARGET = make_tables.TARGET.with_name("special_tables.py")
RULE_POINTS = 28
LANDAU_PIECES, LANDAU_FIRST, LANDAU_LAST, LANDAU_TERMS = 32, -15, 30, 13


def laguerre_rule(n):
    """From the eigenvalues of the recurrence's matrix (Golub and Welsch, 1969)."""
    matrix = mp.diag([2 * k + 1 for k in range(n)])
    for k in range(1, n):
        matrix[k, k - 1] = matrix[k - 1, k] = k
    nodes, vectors = mp.eigsy(matrix)
    return list(map(float, nodes)), [float(vectors[0, k] ** 2) for k in range(n)]


def regular_k0(t):
    return mp.besselk(0, mp.sqrt(t)) + mp.log(t) / 2 * mp.besseli(0, mp.sqrt(t))


def regular_k1(t):
    x = mp.sqrt(t)
    return x * (mp.besselk(1, x) - mp.log(x) * mp.besseli(1, x))


def large_k(order, inverse):
    return mp.besselk(order, 1 / inverse) * mp.exp(1 / inverse) / mp.sqrt(inverse)


@functools.cache
def landau(q):
    """The logs of the density and of the tail beyond x, each less its leading terms."""
    x = mp.sign(q) * mp.expm1(4 * abs(q) / (1 - abs(q)))
    if x > 0:  # Landau's (1944) integral, in u = t·(1 + x)

        def term(u):
            t = u / (1 + x)
            return mp.exp(-t * (x + 2 / mp.pi * mp.log(t))) * mp.sin(2 * t) / t

        cuts = [0, 1, 4, 16, 64]
        parts = mp.quad(lambda u: u * term(u), cuts), mp.quad(term, cuts)
        return [mp.log(part / mp.pi) for part in parts]
    # Zolotarev's (1986) integral, whose peak at 0 has a width near 1/√σ.
    sigma = 2 / mp.pi * mp.exp(-mp.pi * x / 2 - 1)

    def ratio(phi):
        with mp.extradps(40):
            return mp.expm1(1 - phi * mp.cot(phi) + mp.log(phi / mp.sin(phi)))

    reach = min(mp.pi - mpf(0.15), 12 / mp.sqrt(sigma))
    cuts = mp.linspace(0, reach, 7)
    parts = [
        mp.quad(
            lambda phi, k=k: (1 + ratio(phi)) ** k * mp.exp(-sigma * ratio(phi)),
            cuts,
            method="gauss-legendre",
        )
        for k in (1, 0)
    ]
    return [mp.log(part * mp.sqrt(sigma) / by) for part, by in zip(parts, (2, mp.pi), strict=True)]


def landau_pieces(which):
    """Each piece's polynomial in a variable from -½ to ½."""
    points = [mp.cospi((j + mpf(0.5)) / LANDAU_TERMS) / 2 for j in range(LANDAU_TERMS)]
    powers = mp.matrix([[t**k for k in range(LANDAU_TERMS)] for t in points])
    for piece in range(LANDAU_FIRST, LANDAU_LAST):
        with mp.workdps(22):
            values = [landau((piece + 0.5 + t) / LANDAU_PIECES)[which] for t in points]
        for term in mp.lu_solve(powers, values):
            yield round(float(term), 19)


def listed(numbers):
    text = " ".join(f"{number!r}," for number in numbers)
    return f"(\n{textwrap.fill(text, 100, initial_indent='    ', subsequent_indent='    ')}\n)"


def polynomial(function, low, high, centre=None):
    centre, terms = fit(function, low, high, [DOUBLE], centre)
    return f"Table({centre!r}, *[{listed(terms)}] * 2)"


def entries():
    yield "K₀(x) + I₀(x)·log x, in x² up to 4", "REGULAR_K0", polynomial(regular_k0, 0, 4, 0)
    yield "x·(K₁(x) - I₁(x)·log x), in x² up to 4", "REGULAR_K1", polynomial(regular_k1, 0, 4, 0)
    for order, digit in enumerate("₀₁"):
        table = polynomial(functools.partial(large_k, order), 0, 0.5)
        yield f"√x·exp(x)·K{digit}(x), in 1/x up to ½", f"LARGE_K{order}", table
    for name, rule in ("Legendre", legendre_rule), ("Laguerre", laguerre_rule):
        nodes, weights = rule(RULE_POINTS)
        yield f"Gauss-{name}: the nodes, then the weights", name.upper(), listed(nodes + weights)
    layout = LANDAU_PIECES, LANDAU_FIRST, LANDAU_LAST, LANDAU_TERMS
    names = "LANDAU_PIECES, LANDAU_FIRST, LANDAU_LAST, LANDAU_TERMS"
    yield "Pieces to a unit, the first piece, the piece past the last, and terms", names, layout
    yield (
        "The density's pieces, then the tail's",
        "LANDAU",
        listed([*landau_pieces(0), *landau_pieces(1)]),
    )


def render():
    mp.dps, make_tables.NODES = 50, 48
    head = '"""Coefficients written by scripts/make_special_tables.py. Do not edit."""\n\n'
    head += "from numbadist._math.primitives import Table\n\n# fmt: off\n"
    body = "".join(f"\n# {what}\n{name} = {value}\n" for what, name, value in entries())
    return head + body


if __name__ == "__main__":
    TARGET.write_text(render(), "utf-8")
