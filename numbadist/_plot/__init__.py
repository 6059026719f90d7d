"""`Distribution.plot`, whose docstring describes the pictures."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, get_args

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arrays import as_array
from numbadist._core.distribution import Distribution, PlotKind
from numbadist._plot.curves import draw_curves, draw_quantiles
from numbadist._plot.laws import Laws, on_host
from numbadist._plot.ranges import chosen_view, landmarks_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LAWS = 1000


def plot(d: Distribution, kind: PlotKind, data: ArrayLike | None, ax: Axes | None) -> Axes:
    what = f"{type(d).__name__}.plot"
    if not isinstance(kind, str) or kind not in get_args(PlotKind):
        raise ValueError(f"{what}: kind must be 'pdf', 'cdf', 'sf' or 'qq', got {kind!r}")
    if d.event_shape or d._kind is complex:
        raise NotImplementedError(f"{what}: only a real univariate law can be plotted")
    if not 0 < math.prod(d.batch_shape) <= _MOST_LAWS:
        raise ValueError(
            f"{what}: a batch must have 1 to {_MOST_LAWS} laws, got batch_shape {d.batch_shape}"
        )
    if kind == "qq" and data is None:
        raise ValueError(f"{what}: a 'qq' plot needs data")
    samples = None if data is None else _sorted_columns(d, data, f"{what}: data")
    _check_axes(ax, what)

    laws = Laws(d)
    landmarks = landmarks_of(laws, what)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    if kind == "qq" and samples is not None:
        draw_quantiles(ax, laws, samples)
    else:
        draw_curves(ax, laws, kind, chosen_view(ax, laws, landmarks, samples), samples)
    return ax


def _check_axes(ax: object, what: str) -> None:
    try:
        from matplotlib.axes import Axes
    except ImportError as error:
        raise ImportError(f"{what} needs Matplotlib: install numbadist's `plot` extra") from error
    if not (ax is None or isinstance(ax, Axes)):
        raise TypeError(f"{what}: ax must be one Matplotlib Axes, got {type(ax).__name__}")


def _sorted_columns(d: Distribution, data: ArrayLike, what: str) -> np.ndarray:
    """One column that the batch shares, or one for each law."""
    x = on_host(as_array(data, what)[0])
    if not (x.ndim and x.size and x.shape[1:] in ((), d.batch_shape)):
        each = f" or (rows, *{d.batch_shape})" if d.batch_shape else ""
        raise ValueError(f"{what} must have the shape (rows,){each}, with rows > 0, got {x.shape}")
    x = x.reshape(len(x), -1)
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise ValueError(f"{what} must be finite, got {x[row, column]} in row {row}")
    if d._PERIODIC:  # its tails run over the turn about loc
        x = x - 2 * np.pi * np.rint((x - on_host(d.mean).ravel()) / (2 * np.pi))
    return np.sort(x, axis=0)
