"""Write numbadist/_math/tables.py. Run: python scripts/make_tables.py

Each table is a Chebyshev interpolant, cut where the terms dropped fall below rounding error and
rewritten in powers of x - centre.
"""

import functools
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 120
NODES = 64
DOUBLE, SINGLE = mpf(2) ** -55, mpf(2) ** -26
TARGET = Path(__file__).parents[1] / "numbadist" / "_math" / "tables.py"

# The limits of each approximation. The compiled code reads them from the tables.
LIMITS = {
    "NORMAL_TAIL_PIVOT": 4.0,
    "NORMAL_QUANTILE_LIMIT": 6.0,
    "BESSEL_LARGE_FROM": 12.0,
    "STIRLING_FROM": 8.0,
    "UNIFORM_FROM": 20.0,
    "UNIFORM_WITHIN": 0.4,
}


def fit(function, low, high, tolerances, centre=None, scale=None):
    """Return the centre, then one tuple of coefficients for each tolerance."""
    middle, radius = (mpf(low) + high) / 2, (mpf(high) - low) / 2
    centre = middle if centre is None else mpf(centre)
    angles = [mp.pi * (j + mpf(0.5)) / NODES for j in range(NODES)]
    values = [function(middle + radius * mp.cos(angle)) for angle in angles]
    weights = [
        mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / NODES
        for k in range(NODES)
    ]
    scale = scale or min(map(abs, values))

    def times_u(poly):  # u = (x - middle) / radius, in powers of x - centre
        pairs = zip([*poly, 0], [0, *poly], strict=True)
        return [(same * (centre - middle) + lower) / radius for same, lower in pairs]

    basis = [[mpf(1)], times_u([mpf(1)])]
    while len(basis) < NODES:
        pairs = zip(times_u(basis[-1]), [*basis[-2], 0, 0], strict=True)
        basis.append([2 * a - b for a, b in pairs])

    def cut(tolerance):
        n = next(n for n in range(1, NODES) if sum(map(abs, weights[n:])) < tolerance * scale)
        return tuple(float(sum(weights[k] * basis[k][i] for k in range(i, n))) for i in range(n))

    return float(centre), *map(cut, tolerances)


def atanh_remainder(z):
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def normal_tail(t):
    pivot = LIMITS["NORMAL_TAIL_PIVOT"]
    z = pivot * (1 + t) / (1 - t)
    return (z + pivot) * mp.erfc(z / mp.sqrt(2)) / 2 * mp.exp(z * z / 2)


def normal_excess(t):
    pivot = LIMITS["NORMAL_TAIL_PIVOT"]
    z = pivot * (1 + t) / (1 - t)
    mills = mp.sqrt(2 * mp.pi) * normal_tail(t) / (z + pivot)
    return (z + pivot) * (1 / (1 / mills - z) - z)


def legendre_rule(n):
    """The nodes and weights on [0, 1], by Newton's method on the Legendre polynomial."""
    nodes, weights = [], []
    for i in range(n):
        x = -mp.cospi((i + mpf(0.75)) / (n + mpf(0.5)))
        for _ in range(6):
            before, value = mpf(1), x
            for k in range(1, n):
                before, value = value, ((2 * k + 1) * x * value - k * before) / (k + 1)
            slope = n * (before - x * value) / (1 - x * x)
            x -= value / slope
        nodes.append(float((1 + x) / 2))
        weights.append(float(1 / ((1 - x * x) * slope**2)))
    return nodes, weights


def turns():
    """The fraction of a turn in 2³²ʲ radians, as three floats, for each j that a float reaches."""
    with mp.workprec(1300):
        for j in range(31):
            rest = mp.frac(mpf(2) ** (32 * j) / (2 * mp.pi))
            for _ in range(3):
                yield float(rest)
                rest -= float(rest)


def normal_quantile(w):
    s = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(2) * mp.erfinv(s) / s


def stirling(z):
    a = 1 / mp.sqrt(z)
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def digamma_remainder(z):
    a = 1 / mp.sqrt(z)
    return (mp.log(a) - 1 / (2 * a) - mp.digamma(a)) / z


def trigamma_remainder(z):
    a = 1 / mp.sqrt(z)
    return (mp.psi(1, a) - 1 / a - z / 2) * a**3


@functools.cache
def maxima_information(xi):
    """The standard generalized extreme value law's Fisher information, over its first entry."""
    p, gamma = (1 + xi) ** 2 * mp.gamma(1 + 2 * xi), mp.gamma(2 + xi)
    q, offset = gamma * (mp.digamma(1 + xi) + 1 + 1 / xi), 1 - mp.euler + 1 / xi
    rest = (
        (gamma - p) / xi,
        (p / xi - q) / xi,
        (1 - 2 * gamma + p) / xi**2,
        (q - offset + (gamma - p) / xi) / xi**2,
        (mp.pi**2 / 6 + offset**2 - 2 * q / xi + p / xi**2) / xi**2,
    )
    return [entry / p for entry in rest]


def uniform_expansion(series):
    """Fit the terms fₖ(μ) of Σ fₖ(μ)/aᵏ, from the power series of f₀.

    Temme's expansion of the incomplete gamma function and the shape derivative of the gamma
    quantile share one recurrence: fₖ₊₁ = ((1 + μ) fₖ' - constant) / μ, where the constant is the
    one that leaves no pole.
    """
    shape, width, fits = mpf(LIMITS["UNIFORM_FROM"]), LIMITS["UNIFORM_WITHIN"], []
    while True:
        term = lambda mu, series=series: mp.fsum(c * mu**n for n, c in enumerate(series))  # noqa: E731
        scale = shape ** len(fits) / 4
        if max(abs(term(mpf(mu))) for mu in (-width, 0, width)) < DOUBLE * scale:
            return fits
        fits.append(fit(term, -width, width, [DOUBLE], scale=scale))
        series = [n * series[n] + (n + 1) * series[n + 1] for n in range(1, len(series) - 1)]


def temme_series(length):
    """c₀ = 1/μ - 1/η with η = μ·√h, h = 2(μ - log(1 + μ))/μ². The power is by Euler's rule."""
    h = [mpf(2) * (-1) ** n / (n + 2) for n in range(length)]
    power = [mpf(1)]
    for n in range(1, length):
        power.append(mp.fsum((mpf(k) / 2 - n) * h[k] * power[n - k] for k in range(1, n + 1)) / n)
    return [-c for c in power[1:]]


def in_rows(terms, indent):
    rows = (terms[i : i + 3] for i in range(0, len(terms), 3))
    return [indent + " ".join(f"{c!r}," for c in row) for row in rows]


def literal(centre, *precisions, indent=""):
    lines = ["Table(", f"    {centre!r},"]
    for terms in precisions:
        lines += ["    (", *in_rows(terms, " " * 8), "    ),"]
    return f"\n{indent}".join([*lines, ")"])


def render():
    both, reach = [DOUBLE, SINGLE], mp.log(2) / 2 * 1.001
    large, wide = 1 / LIMITS["STIRLING_FROM"] ** 2, LIMITS["BESSEL_LARGE_FROM"]
    tables = {
        ("ATANH", "(2 atanh(s)/s - 2)/z, with z = s²"): fit(
            atanh_remainder, 0, (3 - 2 * mp.sqrt(2)) ** 2 * 1.001, both, centre=0, scale=12
        ),
        ("BINARY_LOG", "2 atanh(s)/(s log 2), with z = s², for float32"): fit(
            lambda z: (2 + z * atanh_remainder(z)) / mp.log(2),
            0,
            (3 - 2 * mp.sqrt(2)) ** 2 * 1.001,
            [SINGLE],
            centre=0,
        ),
        ("LOG1PMX", "(log(1 + f) - f)/f² for |f| ≤ ⅛"): fit(
            lambda f: (mp.log1p(f) - f) / f**2, -1 / 8, 1 / 8, [64 * DOUBLE]
        ),
        ("EXP", "(exp(r) - 1 - r)/r²"): fit(
            lambda r: (mp.expm1(r) - r) / r**2, -reach, reach, both, scale=2
        ),
        ("SINE", "sin(πt)/t, with z = t² and |t| ≤ ¼"): fit(
            lambda z: mp.sinpi(mp.sqrt(z)) / mp.sqrt(z), 0, 1 / 16, both, centre=0
        ),
        ("COSINE", "cos(πt), likewise"): fit(
            lambda z: mp.cospi(mp.sqrt(z)), 0, 1 / 16, [2 * DOUBLE, 4 * SINGLE], centre=0
        ),
        ("ARCTANGENT", "atan(r)/r, with z = r² in [0, 1]"): fit(
            lambda z: mp.atan(mp.sqrt(z)) / mp.sqrt(z), 0, 1, [DOUBLE]
        ),
        ("NORMAL_MIDDLE", "P(|Z| < t)/t, with z = t² in [0, 1]"): fit(
            lambda z: mp.erf(mp.sqrt(z / 2)) / mp.sqrt(z), 0, 1, [DOUBLE]
        ),
        ("NORMAL_TAIL", "(z + pivot)·Φ(-z)·exp(z²/2), with t = (z - pivot)/(z + pivot)"): fit(
            normal_tail, -1, 1, both
        ),
        ("NORMAL_EXCESS", "(z + pivot)·E[u²]/E[u] for a normal's excess u over z, likewise"): fit(
            normal_excess, -1, 1, [DOUBLE]
        ),
        ("BESSEL_I0", "I₀(x), with z = x²"): fit(
            lambda z: mp.besseli(0, mp.sqrt(z)), 0, wide**2, [DOUBLE], centre=0
        ),
        ("BESSEL_I1", "I₁(x)/x, likewise"): fit(
            lambda z: mp.besseli(1, mp.sqrt(z)) / mp.sqrt(z), 0, wide**2, [DOUBLE], centre=0
        ),
        ("LARGE_BESSEL_I0", "√x·exp(-x)·I₀(x), with r = 1/x"): fit(
            lambda r: mp.besseli(0, 1 / r) * mp.exp(-1 / r) / mp.sqrt(r), 0, 1 / wide, [DOUBLE]
        ),
        ("LARGE_BESSEL_GAP", "x·(1 - I₁(x)/I₀(x)), likewise"): fit(
            lambda r: (1 - mp.besseli(1, 1 / r) / mp.besseli(0, 1 / r)) / r, 0, 1 / wide, [DOUBLE]
        ),
        ("LOG_SINHC", "log(sinh(s)/s)/z, with z = s² in [0, 1]"): fit(
            lambda z: mp.log(mp.sinh(mp.sqrt(z)) / mp.sqrt(z)) / z, 0, 1, [DOUBLE]
        ),
        ("LANGEVIN", "(coth s - 1/s)/s, likewise"): fit(
            lambda z: mp.coth(mp.sqrt(z)) / mp.sqrt(z) - 1 / z, 0, 1, [DOUBLE]
        ),
        ("NORMAL_QUANTILE", "Φ⁻¹((1 + s)/2)/s, with w = -log(1 - s²)"): fit(
            normal_quantile, 0, LIMITS["NORMAL_QUANTILE_LIMIT"], both
        ),
        ("LOG_GAMMA", "log Γ(1 + t)/(t(t - 1)) on [0, 1]"): fit(
            lambda t: mp.loggamma(1 + t) / (t * (t - 1)), 0, 1, [DOUBLE]
        ),
        ("LOG_GAMMA_GAP", "(log Γ(1 + 2t) - 2 log Γ(1 + t))/t² on [0, ½]"): fit(
            lambda t: (mp.loggamma(1 + 2 * t) - 2 * mp.loggamma(1 + t)) / t**2, 0, 0.5, [DOUBLE]
        ),
        ("LOG_GAMMA_BEND", "(log Γ(1 + t) + γt)/t² for |t| ≤ ¼"): fit(
            lambda t: (mp.loggamma(1 + t) + mp.euler * t) / t**2, -0.25, 0.25, [DOUBLE]
        ),
        ("HARMONIC", "(ψ(1 + t) + γ)/t on [0, 1]"): fit(
            lambda t: mp.harmonic(t) / t, 0, 1, [DOUBLE]
        ),
        ("STIRLING", "a·(log Γ(a) - Stirling's formula), with z = 1/a²"): fit(
            stirling, 0, large, [DOUBLE], centre=0
        ),
        ("DIGAMMA", "(log a - 1/(2a) - ψ(a))/z, with z = 1/a²"): fit(
            digamma_remainder, 0, large, [DOUBLE], centre=0, scale=1
        ),
        ("TRIGAMMA", "(ψ'(a) - 1/a - z/2)·a³, likewise"): fit(
            trigamma_remainder, 0, large, [DOUBLE], centre=0
        ),
    }
    groups = {
        ("TEMME", "Temme's cₖ(μ), with μ = x/a - 1"): uniform_expansion(temme_series(140)),
        ("GAMMA_VELOCITY", "wₖ(μ) in ∂x/∂a = (x/a)·Σ wₖ(μ)/aᵏ; w₀ = log(1 + μ)/μ"): (
            uniform_expansion([mpf(-1) ** n / (n + 1) for n in range(140)])
        ),
        ("MAXIMA_INFORMATION", "The GEV law's Fisher information over its first entry, |ξ| ≤ ⅛"): [
            fit(lambda xi, k=k: maxima_information(xi)[k], -1 / 8, 1 / 8, [16 * DOUBLE], scale=1)
            for k in range(5)
        ],
    }
    parts = [
        '"""Coefficients written by scripts/make_tables.py. Do not edit."""',
        "from numbadist._math.primitives import Table",
        "\n".join(f"{name} = {value!r}" for name, value in LIMITS.items()),
        "# fmt: off",
    ]
    parts += [f"# {what}\n{name} = {literal(*table)}" for (name, what), table in tables.items()]
    for (name, what), group in groups.items():
        rows = "".join(f"    {literal(*t, indent='    ')},\n" for t in group)
        parts.append(f"# {what}\n{name} = (\n{rows})")
    nodes, weights = legendre_rule(32)
    lists = {"LEGENDRE_NODES": nodes, "LEGENDRE_WEIGHTS": weights, "TURNS": list(turns())}
    for name, terms in lists.items():
        parts.append("\n".join([f"{name} = (", *in_rows(terms, " " * 4), ")"]))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")
