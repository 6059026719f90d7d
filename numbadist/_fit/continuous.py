"""Closed forms and starts for the continuous families whose support is fixed."""

from __future__ import annotations

import math

import numpy as np

from numbadist._fit.likelihood import Params
from numbadist._fit.method import Estimate, Method, Problem
from numbadist._fit.sample import INSIDE_UNIT, NONNEGATIVE, POSITIVE, Sample, Values
from numbadist._fit.solve import among_corners, evaluated, maximize, require_variety, start_of

_GUMBEL_DEVIATION = math.pi / math.sqrt(6)


def moments(sample: Sample, y: np.ndarray, centre: float | None = None) -> tuple[float, float]:
    """The mean of y unless a centre is given, and the root mean square about that."""
    centre = sample.mean(y) if centre is None else centre
    return centre, sample.root_mean_square(y - centre)


def half_range(sample: Sample, deviations: np.ndarray) -> float:
    """The median size, or the mean one if most are 0."""
    sizes = np.abs(deviations)
    return sample.median(sizes) or sample.mean(sizes)


def log_ratios(sample: Sample, unit: float) -> np.ndarray:
    """log(x/unit), with all its digits if x stays near the unit."""
    if unit / 2 <= sample.x.min() and sample.x.max() <= 2 * unit:
        return np.log1p((sample.x - unit) / unit)
    return np.log(sample.x) - np.log(unit)


# Location and scale


def normal(sample: Sample, known: Params) -> Params:
    loc, scale = moments(sample, sample.x, known.get("loc"))
    return {"loc": loc, "scale": scale}


def _complex_normal(problem: Problem) -> Estimate:
    """The error of a complex estimate is the root of its mean squared modulus."""
    require_variety(problem)
    params = start_of(problem, problem.sample)
    error = params["scale"] / math.sqrt(problem.sample.total)
    errors = {"loc": error, "scale": error / 2}
    return evaluated(problem, params).with_errors({name: errors[name] for name in problem.free})


def _log_normal(sample: Sample, known: Params) -> Params:
    if "loc" in known:
        return {"scale": sample.root_mean_square(np.log(sample.x) - known["loc"])}
    unit = float(sample.x[0])
    centre, scale = moments(sample, log_ratios(sample, unit))
    return {"loc": np.log(unit) + centre, "scale": scale}


def _laplace(sample: Sample, known: Params) -> Params:
    loc = known["loc"] if "loc" in known else sample.median(sample.x)
    return {"loc": loc, "scale": sample.mean(np.abs(sample.x - loc))}


def _solve_laplace(problem: Problem) -> Estimate:
    sample = problem.sample
    if "loc" not in problem.free:
        return maximize(problem)
    require_variety(problem)
    start = start_of(problem, sample)
    if sample.censoring is not None or sample.per_row:
        return among_corners(problem, start, ["loc"])
    errors = dict.fromkeys(problem.free, start["scale"] / math.sqrt(sample.total))
    estimate = evaluated(problem, start).with_errors(errors)
    return estimate.noting("loc is at a kink, so the errors are from the expected information")


def _by_quartiles(quartile: float, **shapes: float) -> Method:
    """For a symmetric law whose standard upper quartile is given."""

    def start(sample: Sample, known: Params) -> Params:
        loc = known["loc"] if "loc" in known else sample.median(sample.x)
        return {"loc": loc, "scale": half_range(sample, sample.x - loc) / quartile, **shapes}

    return Method(start=start)


def _gumbel_loc(sample: Sample, y: np.ndarray, scale: float) -> float:
    """The best location of y for a scale."""
    least = y.min()
    return least - scale * np.log(sample.mean(np.exp((least - y) / scale)))


def gumbel(sample: Sample, known: Params, y: np.ndarray | None = None) -> Params:
    y = sample.x if y is None else y
    loc = known.get("loc")
    scale = known.get("scale", moments(sample, y, loc)[1] / _GUMBEL_DEVIATION)
    if loc is None:
        return {"loc": _gumbel_loc(sample, y, scale), "scale": scale}
    return {"scale": max(scale, (loc - y.min()) / 10)}  # no row's term may overflow


# Positive data


def _gamma_shape(sample: Sample, sign: int) -> tuple[float, float]:
    """Thom's (1958) estimate of the concentration of x**sign, and the mean of that power."""
    mean = sample.mean(sample.x if sign > 0 else 1 / sample.x)
    logs = sign * log_ratios(sample, mean**sign)
    # log(mean) - mean(log), as a mean of terms that are never negative
    series = logs**2 * (1 / 2 + logs * (1 / 6 + logs * (1 / 24 + logs / 120)))
    gap = sample.mean(np.where(abs(logs) < 1e-3, series, np.expm1(logs) - logs))
    return (3 + np.sqrt(9 + 12 * gap)) / (12 * gap), mean


def _inverse_digamma(y: float) -> float:
    """Minka's (2000) approximation."""
    return np.exp(y) + 0.5 if y >= -2.22 else -1 / (y + np.euler_gamma)


def _gamma_of_power(sign: int) -> Method:
    """For a law under which x**sign has a gamma law."""

    def start(sample: Sample, known: Params) -> Params:
        if "rate" in known or "scale" in known:
            log_rate = np.log(known["rate"]) if "rate" in known else -np.log(known["scale"])
            mean_log = sign * sample.mean(np.log(sample.x)) + log_rate
            return {"concentration": _inverse_digamma(mean_log)}
        shape, mean = _gamma_shape(sample, sign)
        shape = known.get("concentration", shape)
        return {"concentration": shape, "rate": shape / mean}

    def solve(problem: Problem) -> Estimate:
        """From 1e4 up Thom's estimate is exact, and the likelihood is too narrow to search."""
        sample = problem.sample
        if problem.known or sample.censoring is not None or sample.is_constant:
            return maximize(problem)
        if not _gamma_shape(problem.rough.sample, sign)[0] > 1e4:
            return maximize(problem)
        params = start_of(problem, sample)
        if (a := params["concentration"]) < 1e4:
            return maximize(problem)
        of_shape = 1 / (1 / 2 + 1 / (6 * a) - 1 / (30 * a) / a / a)  # the variance of log a
        variances = {"concentration": of_shape, "rate": of_shape + 1 / a}
        errors = {n: params[n] * math.sqrt(v / sample.total) for n, v in variances.items()}
        correlation = math.sqrt(of_shape / variances["rate"])
        return evaluated(problem, params).with_errors(errors, [[1, correlation], [correlation, 1]])

    return Method(POSITIVE, start, solve=solve)


def _chi2(sample: Sample, known: Params) -> Params:
    return {"df": 2 * _inverse_digamma(sample.mean(np.log(sample.x)) - math.log(2))}


def _exponential(sample: Sample, known: Params) -> Params:
    return {"rate": 1 / sample.mean(sample.x)}


def _inverse_gaussian(sample: Sample, known: Params) -> Params:
    loc = known["loc"] if "loc" in known else sample.mean(sample.x)
    spread = sample.mean(np.square((sample.x - loc) / loc) / sample.x)
    return {"loc": loc, "concentration": 1 / spread}


def _half_normal(sample: Sample, known: Params) -> Params:
    return {"scale": sample.root_mean_square(sample.x)}


def _rayleigh(sample: Sample, known: Params) -> Params:
    return {"scale": sample.root_mean_square(sample.x) / math.sqrt(2)}


def _half_cauchy(sample: Sample, known: Params) -> Params:
    return {"scale": half_range(sample, sample.x)}


def _fisher_snedecor(sample: Sample, known: Params) -> Params:
    """With both equal to df, the variance of log x is about 4/df + 4/df²."""
    variance = sample.root_mean_square(np.log(sample.x)) ** 2
    df = (2 + 2 * np.sqrt(1 + variance)) / variance
    return {"df1": df, "df2": df}


def _noncentral_chi2(sample: Sample, known: Params) -> Params:
    """The mean is df + λ, and half the variance is df + 2λ."""
    mean, deviation = moments(sample, sample.x)
    noncentrality = mean - known["df"] if "df" in known else deviation**2 / 2 - mean
    noncentrality = np.clip(noncentrality, 0.1 * mean, 0.9 * mean)
    return {"df": mean - noncentrality, "noncentrality": noncentrality}


def _noncentral_f(sample: Sample, known: Params) -> Params:
    """The bulk lies near 1 + λ/df1."""
    excess = max(sample.median(sample.x) - 1, 0.2)
    deviation = moments(sample, np.log(sample.x))[1]
    df = 2 + 4 / max(deviation, 1e-3) ** 2
    df1 = known.get("df1", known.get("noncentrality", 0) / excess or df / (1 + excess))
    return {"df1": df1, "df2": df, "noncentrality": min(df1 * excess, 2.0**52)}


# The unit interval


def _beta(sample: Sample, known: Params) -> Params:
    mean, deviation = moments(sample, sample.x)
    rest = sample.mean(1 - sample.x)
    if "concentration1" in known:
        return {"concentration0": known["concentration1"] * rest / mean}
    if "concentration0" in known:
        return {"concentration1": known["concentration0"] * mean / rest}
    total = max(mean / deviation * rest / deviation - 1, 1e-2)
    return {"concentration1": mean * total, "concentration0": rest * total}


def _kumaraswamy(sample: Sample, known: Params) -> Params:
    """The best b has a closed form for each a, so a grid of a is compared by its likelihood."""
    log_x = np.log(sample.x)
    mean_log = sample.mean(log_x)

    def profile(a: float) -> tuple[float, float, float]:
        power = a * log_x
        rests = np.where(power < -1, np.log1p(-np.exp(power)), np.log(-np.expm1(power)))
        mean_rest = sample.mean(rests)
        b = known.get("concentration0", min(-1 / mean_rest, 1e299) if mean_rest else 1e299)
        return np.log(a) + np.log(b) + a * mean_log + (b - 1) * mean_rest, a, b

    grid = [known["concentration1"]] if "concentration1" in known else _OCTAVES / -mean_log
    _, a, b = max(map(profile, grid))
    return {"concentration1": a, "concentration0": b}


_OCTAVES = 2.0 ** np.arange(-12, 10)


def _continuous_bernoulli(sample: Sample, known: Params) -> Params:
    """The mean is the Langevin function of half the logit, which Cohen (1991) inverts."""
    y = 2 * sample.mean(sample.x) - 1
    logit = 2 * y * (3 - y * y) / (1 - y * y)
    return {"probs": 1 / (1 + np.exp(-np.clip(logit, -700, 30))) if abs(y) < 1 else np.nan}


def _relaxed_bernoulli(sample: Sample, known: Params) -> Params:
    """logit(x) has a logistic law, with loc = logits/temperature and scale = 1/temperature."""
    centre, deviation = moments(sample, np.log(sample.x) - np.log1p(-sample.x))
    temperature = known.get("temperature", math.pi / math.sqrt(3) / (deviation or 1.0))
    logit = np.clip(centre * temperature, -700, 30)
    return {"temperature": temperature, "probs": 1 / (1 + np.exp(-logit))}


# Angles


def _von_mises(sample: Sample, known: Params) -> Params:
    x, censored = sample.x, sample.censoring is not None
    if "loc" in known:
        loc = known["loc"]
    elif censored:  # the tails span loc ± π, which must hold every censoring point
        loc = (x.min() + x.max()) / 2
    else:
        loc = np.arctan2(sample.mean(np.sin(x)), sample.mean(np.cos(x)))
    shortfall = 2 * sample.mean(np.sin((x - loc) / 2) ** 2)  # of the mean cosine from 1
    length = max(1 - shortfall, 0.05)
    # The approximation of Banerjee, Dhillon, Ghosh and Sra (2005)
    return {"loc": loc, "concentration": length * (2 - length**2) / (shortfall * (1 + length))}


def _solve_von_mises(problem: Problem) -> Estimate:
    estimate = maximize(problem)
    if "loc" in problem.known or problem.sample.censoring is not None:
        return estimate
    wrapped = math.remainder(estimate.params["loc"], math.tau)
    return estimate._replace(params=estimate.params | {"loc": wrapped})


def _angular_unit(params: Params) -> float:
    return 1 / math.sqrt(1 + params["concentration"])


METHODS = {
    "Beta": Method(INSIDE_UNIT, _beta),
    "Cauchy": _by_quartiles(1.0),
    "Chi2": Method(POSITIVE, _chi2),
    "ComplexNormal": Method(start=normal, solve=_complex_normal, censors=False, by_row=False),
    "ContinuousBernoulli": Method(Values("from 0 to 1", 0.0, 1.0), _continuous_bernoulli),
    "Exponential": Method(NONNEGATIVE, _exponential, closed=True),
    "FisherSnedecor": Method(POSITIVE, _fisher_snedecor),
    "Gamma": _gamma_of_power(1),
    "Gumbel": Method(start=gumbel),
    "HalfCauchy": Method(NONNEGATIVE, _half_cauchy),
    "HalfNormal": Method(NONNEGATIVE, _half_normal, closed=True),
    "InverseGamma": _gamma_of_power(-1),
    "InverseGaussian": Method(POSITIVE, _inverse_gaussian, closed=True),
    "Kumaraswamy": Method(INSIDE_UNIT, _kumaraswamy),
    "Laplace": Method(start=_laplace, closed=True, solve=_solve_laplace),
    "LogNormal": Method(POSITIVE, _log_normal, closed=True),
    "Logistic": _by_quartiles(math.log(3)),
    "NoncentralChi2": Method(POSITIVE, _noncentral_chi2),
    "NoncentralF": Method(POSITIVE, _noncentral_f),
    "Normal": Method(start=normal, closed=True),
    "Rayleigh": Method(POSITIVE, _rayleigh, closed=True),
    "RelaxedBernoulli": Method(INSIDE_UNIT, _relaxed_bernoulli),
    "StudentT": _by_quartiles(0.74, df=4.0),
    "VonMises": Method(start=_von_mises, unit=_angular_unit, solve=_solve_von_mises),
}
