"""Laws and data, drawn on Matplotlib's axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from numbadist._plot.laws import Laws
from numbadist._plot.ranges import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.typing import ColorType

Curve = tuple[np.ndarray, np.ndarray]

_MOST_NAMED = 10  # the colours of Matplotlib's default cycle
_MOST_STEMS = 150
_MOST_RANKS = 2000
_POLE_GAP = 0.005  # of the range


def draw_curves(ax: Axes, laws: Laws, kind: str, view: View, samples: np.ndarray | None) -> None:
    heights = laws.evaluate("prob" if kind == "pdf" else kind, view.points)
    if kind != "pdf":
        colours = _tails(ax, laws, view, heights)
    else:
        colours = (_masses if laws.discrete else _densities)(ax, laws, view, heights)
    for i, x in enumerate([] if samples is None else samples.T):
        shared = samples is not None and samples.shape[1] == 1
        style = {"color": "0.5", "label": "data"} if shared else {"color": colours[i]}
        if kind != "pdf":
            _empirical_tail(ax, view, x, kind == "sf", style)
        else:
            _frequencies(ax, laws, view, x, laws.atoms if shared else laws.atoms[:, i], style)
    if laws.whole and ax.get_xscale() == "linear":
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    height = "density" if np.isnan(laws.atoms).all() else "density, or probability at a stem"
    names = {"pdf": "probability" if laws.discrete else height, "cdf": "P(X ≤ x)", "sf": "P(X > x)"}
    _annotate(ax, laws, "x", names[kind])


def draw_quantiles(ax: Axes, laws: Laws, samples: np.ndarray) -> None:
    ranks = _ranks(len(samples))
    expected = laws.evaluate("icdf", (ranks + 0.5) / len(samples))
    observed = np.broadcast_to(samples[ranks], expected.shape)
    _lines(ax, laws, list(zip(expected.T, observed.T, strict=True)), linestyle="", marker=".")
    middle = observed[len(ranks) // 2, 0]
    ax.axline((middle, middle), (middle + (abs(middle) or 1.0),) * 2, color="0.5", linewidth=1)
    _annotate(ax, laws, "quantile of the distribution", "quantile of the data")


def _annotate(ax: Axes, laws: Laws, x_name: str, y_name: str) -> None:
    ax.set(xlabel=ax.get_xlabel() or x_name, ylabel=ax.get_ylabel() or y_name)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(title=laws.name if 1 < laws.count <= _MOST_NAMED else None, fontsize="small")


# The laws


def _lines(ax: Axes, laws: Laws, curves: list[Curve], **style: Any) -> list[ColorType]:
    """One line for each law. Returns their colours, which a large batch shares."""
    if laws.count <= _MOST_NAMED:
        named = zip(curves, laws.labels(), strict=True)
        return [ax.plot(*curve, label=label, **style)[0].get_color() for curve, label in named]
    style |= {"alpha": 0.35, "linewidth": 0.8}
    colour = ax.plot(*curves[0], **style)[0].get_color()
    for curve in curves[1:]:
        ax.plot(*curve, color=colour, **style)
    return [colour] * laws.count


def _distinct(x: np.ndarray, y: np.ndarray, kept: np.ndarray | slice = slice(None)) -> Curve:
    x, first = np.unique(x[kept], return_index=True)
    return x, y[kept][first]


def _tails(ax: Axes, laws: Laws, view: View, heights: np.ndarray) -> list[ColorType]:
    curves = [_distinct(x, y) for x, y in zip(view.points.T, heights.T, strict=True)]
    return _lines(ax, laws, curves, drawstyle="steps-post" if laws.discrete else "default")


def _densities(ax: Axes, laws: Laws, view: View, heights: np.ndarray) -> list[ColorType]:
    """A curve stops short of a pole, which would flatten the rest of it."""
    linear = ax.get_xscale() == ax.get_yscale() == "linear"
    columns = list(zip(view.points.T, heights.T, laws.on_atom(view.points).T, strict=True))
    curves = []
    for x, y, on_atom in columns:
        gap = _POLE_GAP * (view.high - view.low) if linear else 0.0
        by_pole = (abs(x[:, None] - np.unique(x[np.isinf(y)])) <= gap).any(axis=1)
        curves.append(_distinct(x, np.where(by_pole, np.nan, y), ~on_atom))
    colours = _lines(ax, laws, curves)
    _frame(ax, view, curves)
    for (x, y, on_atom), colour in zip(columns, colours, strict=True):
        if on_atom.any():
            stems = _distinct(x, y, on_atom)
            ax.plot(*stems, "o", color=colour)
            ax.vlines(stems[0], 0, stems[1], color=colour)
    return colours


def _masses(ax: Axes, laws: Laws, view: View, heights: np.ndarray) -> list[ColorType]:
    """Stems, set side by side for a batch; or their outline, if they would be too many to see."""
    curves = [_distinct(x, y, y > 0) for x, y in zip(view.points.T, heights.T, strict=True)]
    _frame(ax, view, curves)
    if laws.count > _MOST_NAMED or max(len(x) for x, _ in curves) > _MOST_STEMS:
        return _lines(ax, laws, curves, marker=".", markersize=2)
    spacing = _spacing(np.concatenate([x for x, _ in curves]))
    shifts = 0.6 * spacing * (np.arange(laws.count) - (laws.count - 1) / 2) / laws.count
    curves = [(x + shift, y) for (x, y), shift in zip(curves, shifts, strict=True)]
    colours = _lines(ax, laws, curves, linestyle="", marker="o", markersize=4)
    for (x, y), colour in zip(curves, colours, strict=True):
        ax.vlines(x, 0, y, color=colour, linewidth=1)
    return colours


def _frame(ax: Axes, view: View, curves: list[Curve]) -> None:
    """Keep a height of 0 in view, and room above the curves for a legend."""
    if ax.get_yscale() == "linear":
        top = max(np.nanmax(y, initial=0.0) for _, y in curves)
        ax.update_datalim([(view.low, 0.0), (view.high, 1.2 * top)])


def _spacing(x: np.ndarray) -> float:
    gaps = np.diff(np.unique(x))
    return float(gaps.min()) if gaps.size else 1.0


# The data


def _ranks(rows: int) -> np.ndarray:
    """Every rank, or of many rows an even selection that thickens towards the extremes."""
    if rows <= _MOST_RANKS:
        return np.arange(rows)
    outer = np.geomspace(1, rows, _MOST_RANKS // 4).astype(int) - 1
    even = np.linspace(0, rows - 1, _MOST_RANKS // 2).astype(int)
    return np.unique(np.concatenate([outer, even, rows - 1 - outer]))


def _empirical_tail(
    ax: Axes, view: View, x: np.ndarray, upper: bool, style: dict[str, Any]
) -> None:
    points = np.append(x[_ranks(len(x))], [view.low, view.high])
    points = np.unique(np.clip(points, view.low, view.high))
    below = np.searchsorted(x, points, side="right")
    shares = (len(x) - below if upper else below) / len(x)
    ax.plot(points, shares, drawstyle="steps-post", linewidth=3, alpha=0.5, zorder=1, **style)


def _frequencies(
    ax: Axes, laws: Laws, view: View, x: np.ndarray, atoms: np.ndarray, style: dict[str, Any]
) -> None:
    """Heights are shares of all the rows, in view or not, so that they match the law's."""
    rows, x = len(x), x[(x >= view.low) & (x <= view.high)]
    if laws.discrete and not (laws.whole and view.high - view.low > _MOST_STEMS):
        values, counts = np.unique(x, return_counts=True)
        width = 0.8 * (1.0 if laws.whole else _spacing(values))
        ax.bar(values, counts / rows, width, alpha=0.35, **style)
        return
    piled = np.isin(x, atoms)
    if piled.any():
        values, counts = np.unique(x[piled], return_counts=True)
        ax.plot(values, counts / rows, "_", color=style["color"], markersize=16, markeredgewidth=2)
    if (x := x[~piled]).size:
        edges = _bin_edges(x, view, laws.whole, ax.get_xscale() == "log")
        density = np.histogram(x, edges)[0] / rows / np.diff(edges)
        ax.stairs(density, edges, fill=True, alpha=0.35, **style)


def _bin_edges(x: np.ndarray, view: View, whole: bool, logarithmic: bool) -> np.ndarray:
    low, high = (x[0], x[-1]) if x[0] < x[-1] else (view.low, view.high)
    bins = int(np.clip(2 * len(x) ** (1 / 3), 5, 80))  # Rice's rule
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, bins + 1)
    if whole:
        edges = np.append(np.ceil(edges[:-1]) - 0.5, np.floor(high) + 0.5)
    return np.unique(edges)
