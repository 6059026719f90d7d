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
    """Fit any distribution by maximum likelihood, starting from its current parameters.

    Use this for a mixture, a truncated or transformed distribution, or any other that is built
    from parts. To fit a plain family, call its class method, as in `nd.Gamma.fit(x)`.

    Parameters
    ----------
    d : Distribution
        The model. Its parameters are the starting values of the search.
    x : array or scipy.stats.CensoredData
        The observations.
    fixed : list or dict, optional
        The parameters that are not to be estimated freely, by the keys that the gradients of `d`
        use, such as "d.loc". A list holds them at their values in `d`. A dict maps each key to a
        value, or to a `Linear` to make that parameter a regression.
    weights, censoring, upper, truncation : optional
        How the data were observed, as for `Distribution.fit`.
    axis, nan_policy, start : optional
        The axis of separate fits, the treatment of NaN, and other starting values, as for
        `Distribution.fit`.

    Returns
    -------
    FitResult
        The estimates and their standard errors, with methods for intervals and tests.

    Notes
    -----
    Some numbers in `d` are always held fixed: integers, the bounds of a truncation or censoring,
    and those that arithmetic only implies, namely the scale of `d + b`, the shift of `a * d` and a
    whole power. So `nd.fit(nd.Gamma(2.0, 1.0) + 0.0, x)` fits a three-parameter gamma
    distribution, whose shift has the key "transforms.0.loc".

    To tie parameters together, such as the scales of two components, define a `Family` whose
    `_as_distribution` builds the model from them.

    The search finds a local maximum, and the likelihood of a mixture can have several. The notes
    on `Distribution.fit` apply here too.

    Examples
    --------
    >>> import numbadist as nd
    >>> model = nd.ZeroInflated(nd.Poisson(1.0), 0.5)
    >>> found = nd.fit(model, [0, 1, 2, 3], weights=[60, 10, 20, 10])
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
