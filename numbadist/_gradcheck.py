"""Check analytic gradients against finite differences."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as constraints
from numbadist._core import nested
from numbadist._core.arrays import as_array
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64, dtype_of
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host
from numbadist._wrappers.inner import is_atom

_STEPS = 4.0 ** -np.arange(1, 22)
_EPSILON = np.finfo(float).eps


class GradientMismatch(AssertionError, RuntimeError):
    """torch's gradcheck raises a RuntimeError, and test runners expect an AssertionError."""


def gradcheck(d: Distribution, x: ArrayLike, *, rtol: float | None = None) -> bool:
    """Check the analytic gradient of `log_prob` against finite differences.

    Parameters
    ----------
    d : Distribution
        The distribution whose `grad_log_prob` is to be checked.
    x : array
        The values at which to check it. Those where `log_prob` is not finite are skipped.
    rtol : float, optional
        The relative tolerance. The default is 1e-6, or 1e-3 for float32 gradients. The estimated
        error of the finite differences is allowed in addition.

    Returns
    -------
    bool
        True. A failed check raises instead.

    Raises
    ------
    AssertionError
        If the two disagree. The message names the worst entry. The exception is also a
        `RuntimeError`, which is what torch's `gradcheck` raises.

    Notes
    -----
    The differences are taken in float64. An entry of a point on a simplex, of a symmetric matrix
    or of a correlation factor is moved together with another, so that the value stays valid.

    Examples
    --------
    >>> import numbadist as nd
    >>> nd.gradcheck(nd.Gamma(2.5, 4.0), [0.3, 1.2])
    True
    """
    if d._lazy:
        raise TypeError("gradcheck: the parameters are Dask arrays: compute them first")
    x = np.asarray(x) if is_lazy(x) else x
    analytic = {name: np.asarray(to_host(g)) for name, g in d.grad_log_prob(x).items()}
    loose, value = _loosened(d), _widened(as_array(x, "gradcheck: x", complex)[0])
    point = {k: value if k == "value" else _widened(nested.look_up(loose, k)) for k in analytic}
    centre = np.asarray(loose.log_prob(value))
    at_atom = is_atom(loose, value) & np.ones(value.shape, bool)  # a point mass has no slope
    smooth = ~at_atom.any(axis=tuple(range(-len(d.event_shape), 0)))

    def log_prob(name: str, moved: np.ndarray) -> np.ndarray:
        if name == "value":
            return np.where(smooth, loose.log_prob(moved), np.nan)
        return np.asarray(loose.replace(**{name: moved}).log_prob(value))

    if centre.size and not np.isfinite(centre).any():
        raise ValueError("gradcheck: log_prob is not finite at any x, so there is nothing to check")
    worst, report = 1.0, None
    for name, whole in analytic.items():
        symmetric = name.endswith(("covariance_matrix", "precision_matrix"))
        space = d.support if name == "value" else constraints.symmetric if symmetric else None
        with np.errstate(all="ignore"):
            gradient, numeric, error = _partials(
                functools.partial(log_prob, name),
                point[name],
                whole,
                whole.ndim - centre.ndim,
                space,
            )
            single = whole.real.dtype == F32
            relative = (1e-3 if single else 1e-6) if rtol is None else rtol
            # Rounding in a gradient's terms does not shrink where they happen to cancel.
            scale = np.abs(numeric[np.isfinite(error)]).max(initial=0.0)
            allowed = relative * np.abs(numeric) + 10 * error + np.finfo(whole.dtype).eps * scale
            excess = np.abs(gradient - numeric) / np.maximum(allowed, np.finfo(float).tiny)
        excess = np.where(np.isfinite(error), np.nan_to_num(excess, nan=np.inf), 0.0)
        if excess.max(initial=0.0) > worst:
            index = tuple(map(int, np.unravel_index(excess.argmax(), excess.shape)))
            worst = excess[index]
            found = f"is {gradient[index]}, but differences give {numeric[index]}"
            report = f"{name!r} at index {index} {found}"
    if report:
        raise GradientMismatch(f"{type(d).__name__}: the gradient for {report}")
    return True


def _loosened(part: Any) -> Any:
    """A distribution, or an argument of one, in float64 on the CPU and with no checks."""
    if isinstance(part, Distribution):
        options = {"dtype": None, "device": None, "rng": None, "validate_args": False}
        params = {name: _loosened(own) for name, own in part.params.items()}
        return part._assemble(params, weak=False, **options)
    return _widened(part) if hasattr(part, "dtype") else nested.moved(part, CPU, F64)


def _widened(value: ArrayLike) -> np.ndarray:
    array = np.asarray(to_host(value))
    kind = {"f": float, "c": complex}.get(array.dtype.kind)
    return array.astype(dtype_of(kind, F64)) if kind else array


def _direction(at: np.ndarray, entry: tuple[int, ...], space: object) -> np.ndarray:
    """A move of one entry of a vector or matrix, with any other that keeps it within `space`."""
    direction: Any = np.zeros(at.shape)
    direction[(..., *entry)] = 1.0
    while hasattr(space, "base_constraint"):
        space = space.base_constraint
    if space is constraints.simplex:
        direction[(..., *entry[:-1], entry[-1] - 1)] -= 1.0
    elif space is constraints.symmetric or space is constraints.positive_definite:
        direction[(..., *entry[:-2], entry[-1], entry[-2])] = 1.0
    elif space is constraints.corr_cholesky:
        here: Any = (..., *entry)
        diagonal: Any = (..., *entry[:-1], entry[-2])
        direction[diagonal] -= at[here] / at[diagonal]
    return direction


def _event_partials(
    function: Callable[[np.ndarray], np.ndarray],
    at: np.ndarray,
    gradient: np.ndarray,
    axes: int,
    space: constraints.Constraint | None,
) -> tuple[np.ndarray, ...]:
    ending, event = gradient.shape[-axes:], tuple(range(-axes, 0))
    at = np.broadcast_to(at, np.broadcast_shapes(at.shape, ending))
    results = np.empty((3, *gradient.shape))
    for entry in np.ndindex(ending):
        direction = _direction(at, entry, space)
        size = np.where(direction != 0, np.abs(at), np.inf).min(axis=event)
        along = np.where(direction != 0, gradient * direction, 0.0).sum(axis=event)
        numeric = _derivative(function, at, direction, np.where(np.isinf(size), 0.0, size), axes)
        results[(..., *entry)] = along, *numeric
    return tuple(results)


def _partials(
    function: Callable[[np.ndarray], np.ndarray],
    at: np.ndarray,
    gradient: np.ndarray,
    axes: int,
    space: constraints.Constraint | None,
) -> tuple[np.ndarray, ...]:
    """The analytic derivatives, the differences, and the error of those.

    Each result depends on one number of `at`, or on its last `axes` axes, so all can move at once.
    """
    if axes:
        return _event_partials(function, at, gradient, axes, space)
    slope, error = _derivative(function, at, np.array(1.0), np.abs(at))
    if at.dtype.kind == "c":
        across, more = _derivative(function, at, np.array(1j), np.abs(at))
        slope, error = slope + 1j * across, error + more
    return gradient, slope, error


def _derivative(
    function: Callable[[np.ndarray], np.ndarray],
    at: np.ndarray,
    direction: np.ndarray,
    size: np.ndarray,
    axes: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """A central difference and its error, at the step where neighbouring steps agree best."""
    centre = function(at)
    best, least = np.full(centre.shape, np.nan), np.full(centre.shape, np.inf)
    for reach in (np.where(np.isfinite(size) & (size > 0), size, 1.0), np.ones(size.shape)):
        coarser = np.full(centre.shape, np.nan)
        for fraction in _STEPS:
            step = 2.0 ** np.floor(np.log2(reach * fraction))  # so that at ± step is exact
            shift = step.reshape(step.shape + (1,) * axes) * direction
            ahead, behind = function(at + shift), function(at - shift)
            slope = (ahead - behind) / (2 * step)
            rounding = 4 * _EPSILON * (1 + np.abs(ahead) + np.abs(behind)) / step
            error = np.where(step > _EPSILON * size, np.abs(slope - coarser) + rounding, np.inf)
            better = (error < least) & np.isfinite(centre)
            best, least = np.where(better, slope, best), np.where(better, error, least)
            coarser = slope
    return best, least
