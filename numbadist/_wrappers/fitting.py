"""`nd.fit`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from numpy.typing import ArrayLike

from numbadist._core.distribution import Distribution
from numbadist._fit.arguments import NanPolicy, Truncation
from numbadist._fit.fitting import fit_model
from numbadist._fit.linear import Linear
from numbadist._fit.result import FitResult
from numbadist._float_mode import default_mode
from numbadist._wrappers.law_model import model_of


def fit(
    d: Distribution,
    x: ArrayLike,
    *,
    fixed: Iterable[str] | Mapping[str, ArrayLike | Linear] = (),
    weights: ArrayLike | None = None,
    censoring: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    truncation: Truncation | None = None,
    axis: int | str | None = None,
    nan_policy: NanPolicy = "raise",
    start: Mapping[str, ArrayLike] | None = None,
) -> FitResult:
    """Fit any distribution by maximum likelihood, starting from its own parameters.

    Integers and the bounds of a truncation or a censoring are held. So are the numbers that
    arithmetic implies: the scale of `d + b`, and the shift of `a * d`.

    Parameters
    ----------
    d : Distribution
        A family, a wrapper, a mixture, or any composition of them.
    x : array or scipy.stats.CensoredData
        A value for each row.
    fixed : list or dict
        The keys of parameters to hold, such as "d.loc", or a dict from keys to values or to
        `Linear` regressions.
    weights, censoring, upper, truncation, axis, nan_policy, start
        As for `Distribution.fit`.

    >>> from numbadist import Poisson, ZeroInflated
    >>> found = fit(ZeroInflated(Poisson(1.0), 0.5), [0, 1, 2, 3], weights=[60, 10, 20, 10])
    >>> {key: round(float(value), 3) for key, value in found.params.items()}
    {'d.rate': 1.594, 'gate': 0.498}
    """
    if not isinstance(d, Distribution):
        hint = f": call {d.__name__}.fit, or give it parameters" if isinstance(d, type) else ""
        raise TypeError(f"fit: d must be a distribution, got {d!r}{hint}")
    scheme = {"weights": weights, "censoring": censoring, "upper": upper, "truncation": truncation}
    options = scheme | {"axis": axis, "nan_policy": nan_policy, "start": start}
    with default_mode():
        model, params, held = model_of(d, f"fit of {d._owner}")
        keys = [fixed] if isinstance(fixed, str) else list(fixed)
        if unknown := [key for key in keys if key not in params]:
            found = ", ".join(map(str, unknown))
            raise TypeError(f"{model.owner} can fix any of ({', '.join(params)}), got ({found})")
        values = fixed if isinstance(fixed, Mapping) else {key: params[key] for key in keys}
        return fit_model(
            model, x, {key: params[key] for key in held} | dict(values), params, options
        )
