"""Which values a plot shows, and at which points its curves are computed."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from numbadist._plot.laws import Laws

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVELS = np.arange(1001) / 1000
_FENCE = 4.0  # interquartile ranges past a quartile, where a heavy tail is cut
_VISIBLE = 0.02  # of a law's typical density
_LARGEST = 1e300  # Matplotlib's own arithmetic overflows near the largest float
_EVEN_POINTS = 800


class Landmarks(NamedTuple):
    """A column for each law."""

    quantiles: np.ndarray
    """At `_LEVELS`, so the first and last rows are the ends of the support."""
    heights: np.ndarray


class View(NamedTuple):
    """The range of x, and for each law a sorted column of points within it."""

    low: float
    high: float
    points: np.ndarray


def landmarks_of(laws: Laws, what: str) -> Landmarks:
    quantiles = laws.evaluate("icdf", _LEVELS)
    if np.isnan(quantiles).any():
        raise ValueError(f"{what}: the parameters are invalid, as the quantiles are NaN")
    if (abs(quantiles[len(_LEVELS) // 2]) >= _LARGEST).any():
        raise ValueError(f"{what}: half of the law lies beyond ±1e300, which cannot be drawn")
    return Landmarks(np.clip(quantiles, -_LARGEST, _LARGEST), laws.evaluate("prob", quantiles))


def chosen_view(ax: Axes, laws: Laws, landmarks: Landmarks, samples: np.ndarray | None) -> View:
    quantiles, logarithmic = landmarks.quantiles, ax.get_xscale() == "log"
    if not ax.get_autoscalex_on():
        low, high = sorted(ax.get_xlim())
    elif logarithmic or ax.get_yscale() == "log":  # these are chosen to show the tails
        shown = np.append(quantiles[1:-1], [] if samples is None else samples)
        shown = shown[shown > 0] if logarithmic else shown
        low, high = (shown.min(), shown.max()) if shown.size else ax.get_xlim()
    else:
        low, high = _body(laws, landmarks, samples)
    return view_between(laws, low, high, quantiles, logarithmic)


def view_between(
    laws: Laws, low: float, high: float, quantiles: np.ndarray, logarithmic: bool = False
) -> View:
    """Even points draw the tails, and `quantiles` a narrow peak. Its outer rows are the ends."""
    if not laws.discrete:
        even = (np.geomspace if logarithmic else np.linspace)(low, high, _EVEN_POINTS)
        jumps = np.vstack([quantiles[0], quantiles[-1], laws.atoms])
        own = np.vstack([quantiles, jumps, *(np.nextafter(jumps, x) for x in (-np.inf, np.inf))])
    else:
        even = np.geomspace(low, high, _EVEN_POINTS) if logarithmic else np.zeros(0)
        even = np.rint(np.append(even, np.linspace(low, high, _EVEN_POINTS)))
        even, own = np.append(even if laws.whole else [], [low, high]), quantiles
    points = np.vstack([np.repeat(even[:, None], laws.count, axis=1), own])
    return View(low, high, np.sort(np.clip(np.nan_to_num(points, nan=low), low, high), axis=0))


def _body(laws: Laws, landmarks: Landmarks, samples: np.ndarray | None) -> tuple[float, float]:
    quantiles, heights = landmarks
    on_atom, spans = laws.on_atom(quantiles), []
    for x, height, skipped in zip(quantiles.T, heights.T, on_atom.T, strict=True):
        spans.append(_near_ends(x[0], x[-1], *_span(x[1:-1], height[1:-1], ~skipped[1:-1])))
    spans += [] if samples is None else [_fenced(column) for column in samples.T]
    low, high = float(np.min(spans)), float(np.max(spans))
    margin = 0.03 * (high - low) or max(0.5, 1e-9 * abs(low))
    margin = max(margin, 0.5) if laws.whole else margin
    return low - margin, high + margin


def _span(x: np.ndarray, heights: np.ndarray, comparable: np.ndarray) -> tuple[float, float]:
    """Beyond the fences, it keeps what stands high enough to be seen, such as a distant mode."""
    typical = np.median(heights[comparable]) if comparable.any() else 0.0
    kept = np.append(x[~comparable | (heights >= _VISIBLE * typical)], _fenced(x))
    return kept.min(), kept.max()


def _fenced(x: np.ndarray) -> tuple[float, float]:
    """The range of sorted values, less any far tail. A point mass may hold both quartiles."""
    for share in (0.25, 0.1, 0.02, 0.0):
        skipped = int(share * len(x))
        low, high = x[skipped], x[-1 - skipped]
        if low < high:
            break
    reach = _FENCE * (high - low)
    return max(x[0], low - reach), min(x[-1], high + reach)


def _near_ends(start: float, stop: float, low: float, high: float) -> tuple[float, float]:
    """A range that nearly reaches an end of the support goes all the way."""
    near = 0.3 * (high - low)
    return start if low - start <= near else low, stop if stop - high <= near else high
