"""Divergences in mpmath: from the definition, and by the textbook formulas.

A law is a pair: the name of its family, and a dict of parameters that are numbers or nested lists.
"""

import numpy as np
from mpmath import digamma, exp, log, loggamma, mp, mpf

from tests.exact import continuous, counts, elementary, ratios

_MODULES = elementary, continuous, counts, ratios


def exactly(value):
    if isinstance(value, dict):
        return {name: exactly(item) for name, item in value.items()}
    return [exactly(item) for item in value] if isinstance(value, list) else mpf(value)


def _law(family, params):
    return next(getattr(m, family) for m in _MODULES if hasattr(m, family))(**params)


def _breaks(family, params):
    """The ends of a support, and between them the points where the density peaks."""
    if family in ("Uniform", "TruncatedNormal"):
        return [params["low"], params["high"]]
    if family == "Pareto":
        return [params["scale"], mp.inf]
    if family == "VonMises":
        return [-mp.pi, mp.pi]
    if family in ("Beta", "ContinuousBernoulli"):
        return [0, 1]
    if family in ("Normal", "Laplace", "Logistic", "Gumbel", "Cauchy"):
        return [-mp.inf, params["loc"], mp.inf]
    return [0, 1, mp.inf]


def by_definition(p, q):
    first, second = _law(*p), _law(*q)

    def term(x):
        log_p = first.log_prob(x)
        return exp(log_p) * (log_p - second.log_prob(x)) if log_p > -2000 else 0

    if p[0] in ("Bernoulli", "Binomial", "Geometric", "NegativeBinomial", "Poisson"):
        return mp.fsum(term(mpf(k)) for k in range(int(p[1].get("total_count", 0)) + 300))
    inner, outer = _breaks(*p), _breaks(*q)
    if inner[0] < outer[0] or inner[-1] > outer[-1]:
        return mp.inf
    return mp.quad(term, sorted({*inner, *(x for x in outer if inner[0] < x < inner[-1])}))


def _chances(params):
    if "probs" in params:
        return params["probs"], 1 - params["probs"]
    return 1 / (1 + exp(-params["logits"])), 1 / (1 + exp(params["logits"]))


def _relative_entropy(p, q):
    if any(a and not b for a, b in zip(p, q, strict=True)):
        return mp.inf
    return mp.fsum(a * log(a / b) for a, b in zip(p, q, strict=True) if a)


def _shape_and_rate(params):
    if "df" in params:
        return params["df"] / 2, mpf(0.5)
    return params.get("concentration", 1), params.get("rate") or 1 / params["scale"]


def _covariance(params):
    if "covariance_matrix" in params or "precision_matrix" in params:
        matrix = mp.matrix(params.get("covariance_matrix") or params["precision_matrix"])
        return ((matrix + matrix.T) / 2) ** (1 if "covariance_matrix" in params else -1)
    if "scale_tril" in params:
        lower = mp.matrix(np.tril(np.array(params["scale_tril"], object)).tolist())
        return lower * lower.T
    factor = mp.matrix(params["cov_factor"])
    return factor * factor.T + mp.diag(params["cov_diag"])


def _normal(p, q):
    r, z = p["scale"] / q["scale"], abs(p.get("loc", 0) - q.get("loc", 0)) / q["scale"]
    return (r * r + z * z - 1) / 2 - log(r)


def _laplace(p, q):
    r, distance = p["scale"] / q["scale"], abs(p["loc"] - q["loc"])
    return distance / q["scale"] + r * exp(-distance / p["scale"]) - 1 - log(r)


def _cauchy(p, q):
    square = (p["scale"] + q["scale"]) ** 2 + (p.get("loc", 0) - q.get("loc", 0)) ** 2
    return log(square / (4 * p["scale"] * q["scale"]))


def _standard_gumbel(z, r):
    power = loggamma(1 + r) - z
    return (
        (exp(max(power, -5000)) if power < 5000 else mp.inf) + z + mp.euler * (r - 1) - 1 - log(r)
    )


def _gumbel(p, q):
    return _standard_gumbel((p["loc"] - q["loc"]) / q["scale"], p["scale"] / q["scale"])


def _weibull(p, q):
    k = q["concentration"]
    return _standard_gumbel(k * log(q["scale"] / p["scale"]), k / p["concentration"])


def _pareto(p, q):
    r = q["alpha"] / p["alpha"]
    finite = q["alpha"] * log(p["scale"] / q["scale"]) + r - 1 - log(r)
    return finite if p["scale"] >= q["scale"] else mp.inf


def _uniform(p, q):
    fits = q["low"] <= p["low"] and p["high"] <= q["high"]
    return log((q["high"] - q["low"]) / (p["high"] - p["low"])) if fits else mp.inf


def _truncated_normal(p, q):
    """The log density of q is quadratic, so its mean needs only two moments."""
    if p["low"] < q["low"] or p["high"] > q["high"]:
        return mp.inf
    first, second = continuous.TruncatedNormal(**p), continuous.TruncatedNormal(**q)
    with mp.extradps(first.lost + second.lost):
        crossed = first.variance() / (2 * q["scale"] ** 2) - second.log_prob(first.mean())
        return crossed - first.entropy() if p != q else mpf(0)


def _inverse_gaussian(p, q):
    r, shift = q["concentration"] / p["concentration"], p["loc"] / q["loc"] - 1
    return (r - 1 - log(r) + q["concentration"] * shift**2 / p["loc"]) / 2


def _von_mises(p, q):
    a, b = p["concentration"], q["concentration"]
    length = mp.besseli(1, a) / mp.besseli(0, a)
    return log(mp.besseli(0, b) / mp.besseli(0, a)) + length * (a - b * mp.cos(p["loc"] - q["loc"]))


def _continuous_bernoulli(p, q):
    a, b = (d["logits"] if "logits" in d else continuous.logit(d["probs"]) for d in (p, q))
    norms = [mp.expm1(tilt) / tilt if tilt else 1 for tilt in (a, b)]
    return log(norms[1] / norms[0]) - (b - a) * (-1 / mp.expm1(-a) - 1 / a if a else 0.5)


def _above_tangent(a, c):
    return loggamma(c) - loggamma(a) - (c - a) * digamma(a)


def _gamma(p, q):
    (a, b), (c, d) = _shape_and_rate(p), _shape_and_rate(q)
    return _above_tangent(mpf(a), mpf(c)) + c * log(b / d) + a * (d - b) / b


def _shares(a, c):
    return mp.fsum(map(_above_tangent, a, c)) - _above_tangent(mp.fsum(a), mp.fsum(c))


def _trial(p, q):
    return _relative_entropy(_chances(p), _chances(q))


def _poisson(p, q):
    return _relative_entropy([p["rate"]], [q["rate"]]) + q["rate"] - p["rate"]


def _categorical(p, q):
    rows = [d.get("probs") or [exp(logit) for logit in d["logits"]] for d in (p, q)]
    return _relative_entropy(*([w / mp.fsum(row) for w in row] for row in rows))


def _trace_and_log_det(p, q):
    matrix = _covariance(q) ** -1 * _covariance(p)
    return mp.fsum(matrix[i, i] - 1 for i in range(matrix.rows)), log(mp.det(matrix))


def _multivariate_normal(p, q):
    shift, (trace, log_det) = mp.matrix(p["loc"]) - mp.matrix(q["loc"]), _trace_and_log_det(p, q)
    return (trace - log_det + (shift.T * _covariance(q) ** -1 * shift)[0]) / 2


def _wishart(p, q):
    n, m, (trace, log_det) = p["df"], q["df"], _trace_and_log_det(p, q)
    shapes = (_above_tangent((n - i) / 2, (m - i) / 2) for i in range(_covariance(p).rows))
    return (n * trace - m * log_det) / 2 + mp.fsum(shapes)


def _lkj_cholesky(p, q):
    """The partial correlations of a vine are independent, with symmetric beta laws."""
    dim, a, c = int(p["dim"]), p["concentration"], q["concentration"]
    levels = [(dim - k, mpf(dim - k - 1) / 2) for k in range(1, dim)]
    return mp.fsum(count * _shares([a + more] * 2, [c + more] * 2) for count, more in levels)


def _logistic_normal(p, q):
    pairs = zip(p["loc"], p["scale"], q["loc"], q["scale"], strict=True)
    return mp.fsum(_normal({"loc": a, "scale": b}, {"loc": c, "scale": d}) for a, b, c, d in pairs)


_FORMULAS = {
    **dict.fromkeys(("Normal", "LogNormal", "HalfNormal"), _normal),
    **dict.fromkeys(("Cauchy", "HalfCauchy"), _cauchy),
    **dict.fromkeys(("Gamma", "Exponential", "Chi2", "InverseGamma"), _gamma),
    **dict.fromkeys(("MultivariateNormal", "LowRankMultivariateNormal"), _multivariate_normal),
    **dict.fromkeys(("Categorical", "OneHotCategorical"), _categorical),
    "OneHotCategoricalStraightThrough": _categorical,
    "Rayleigh": lambda p, q: 2 * _normal(p, q),
    "Laplace": _laplace,
    "Gumbel": _gumbel,
    "Weibull": _weibull,
    "Pareto": _pareto,
    "Uniform": _uniform,
    "TruncatedNormal": _truncated_normal,
    "InverseGaussian": _inverse_gaussian,
    "VonMises": _von_mises,
    "ContinuousBernoulli": _continuous_bernoulli,
    "Beta": lambda p, q: _shares(list(p.values()), list(q.values())),
    "Dirichlet": lambda p, q: _shares(p["concentration"], q["concentration"]),
    "Bernoulli": _trial,
    "Binomial": lambda p, q: p["total_count"] * _trial(p, q),
    "Geometric": lambda p, q: _trial(p, q) / _chances(p)[0],
    "NegativeBinomial": lambda p, q: p["total_count"] * _trial(p, q) / _chances(p)[1],
    "Poisson": _poisson,
    "Multinomial": lambda p, q: p["total_count"] * _categorical(p, q),
    "Wishart": _wishart,
    "LKJCholesky": _lkj_cholesky,
    "LogisticNormal": _logistic_normal,
}


def by_formula(p, q):
    """For two laws of one family, or special cases of it. Counts of trials must be equal."""
    return _FORMULAS[p[0]](p[1], q[1])


def divergence(method, p, q, digits):
    with mp.workdps(digits):
        return float(method((p[0], exactly(p[1])), (q[0], exactly(q[1]))))


def partial(method, p, q, side, name, digits):
    """The derivative in each number of one parameter, by differences far below rounding."""
    with mp.workdps(digits):
        laws = [(family, exactly(params)) for family, params in (p, q)]
        given = np.array(laws[side][1][name], object)
        result = np.empty(given.shape)
        for index in np.ndindex(given.shape):
            step, ends = (abs(given[index]) or 1) * mpf(10) ** -(digits // 3), []
            for sign in (1, -1):
                changed = given.copy()
                changed[index] += sign * step
                laws[side][1][name] = changed.tolist()
                ends.append(method(*laws))
            result[index] = (ends[0] - ends[1]) / (2 * step)
        return result
