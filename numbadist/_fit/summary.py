"""A result as text."""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from numbadist._core.parametric import brief
from numbadist._engine.devices import to_host
from numbadist._fit.shapes import entry_name

if TYPE_CHECKING:
    from numbadist._fit.result import FitResult

_Z95 = 1.959963984540054


class Terms(NamedTuple):
    """How a regression is shown."""

    names: list[str]
    link: str


def _shown(value: Any, digits: int) -> str:
    if value.ndim == 0:
        return str(value) if value.dtype.kind in "iu" else f"{value:.{digits}g}"
    if isinstance(value, np.ndarray) and value.size <= 6:
        return f"[{', '.join(_shown(entry, digits) for entry in value)}]"
    return brief(value)


def one_line(fit: FitResult) -> str:
    stderr, converged = fit._record["stderr"], fit.converged
    terms = [
        f"{name}={_shown(value, 6)} "
        + (f"± {_shown(stderr[name], 2)}" if name in stderr else "(fixed)")
        for name, value in fit.params.items()
    ]
    law = f"{type(fit.distribution).__name__}({', '.join(terms)})"
    if np.ndim(converged):
        return f"FitResult({law}, converged in {converged.sum()} of {converged.size} slices)"
    return (
        f"FitResult({law}, log_likelihood={fit.log_likelihood:.10g}, converged={converged}, "
        f"message={fit.message!r})"
    )


def table(fit: FitResult, regressions: dict[str, Terms]) -> str:
    record, is_batch = fit._record, bool(np.ndim(fit.converged))
    rows = _batch_rows(fit, regressions) if is_batch else _rows(fit, regressions)
    fixed = [
        f"{key} = {_shown(v, 6)}" for key, v in fit.params.items() if key not in record["stderr"]
    ]
    lines = [f"{type(fit.distribution).__name__} fitted by maximum likelihood", ""]
    lines += [*_aligned(rows), ""] if len(rows) > 1 else []
    lines += [f"Fixed: {', '.join(fixed)}"] if fixed else []
    lines += [f"Link of {key}: {own.link}" for key, own in regressions.items()]
    if is_batch:
        counts = collections.Counter(fit.message[~fit.converged].tolist()).most_common(5)
        lines.append(f"Converged in {fit.converged.sum()} of {fit.converged.size} slices")
        return "\n".join(lines + [f"  {count} say: {message}" for message, count in counts])
    figures = {
        "Rows": record["total"],
        "Log-likelihood": fit.log_likelihood,
        "AIC": fit.aic,
        "BIC": fit.bic,
    }
    lines.append("   ".join(f"{name}: {v:.10g}" for name, v in figures.items() if not np.isnan(v)))
    return "\n".join(
        [*lines, f"{'Converged' if fit.converged else 'NOT converged'}: {fit.message}"]
    )


def _entries(
    fit: FitResult, regressions: dict[str, Terms]
) -> Iterator[tuple[str, bool, np.ndarray, np.ndarray]]:
    """The name of each estimated number, whether it is a coefficient, its value and its error."""
    lead, params = np.ndim(fit.converged), fit.params
    for key, errors in fit._record["stderr"].items():
        size, terms = math.prod(shape := np.shape(errors)[lead:]), regressions.get(key)
        values, errors = (np.reshape(to_host(v), (-1, size)) for v in (params[key], errors))
        names = terms.names if terms else [entry_name(key, shape, i) for i in range(size)]
        yield from zip(names, [bool(terms)] * size, values.T, errors.T, strict=True)


def _rows(fit: FitResult, regressions: dict[str, Terms]) -> list[list[str]]:
    """Only a regression's coefficient is tested, as only for that is 0 a value of interest."""
    rows = []
    for name, is_tested, (value,), (error,) in _entries(fit, regressions):
        has_ends = np.isrealobj(value) and np.isfinite(error)
        ends = [f"{value + z * error:.6g}" if has_ends else "" for z in (-_Z95, _Z95)]
        rows.append([name, _shown(value, 6), f"{error:.4g}", *ends])
        if is_tested and error > 0:
            rows[-1] += [
                f"{value / error:.2f}",
                f"{math.erfc(abs(value / error) / math.sqrt(2)):.2g}",
            ]
    titles = ["", "estimate", "std. error", "Wald 2.5%", "97.5%", "z", "P(>|z|)"]
    return [titles[: max(map(len, rows), default=0)], *rows]


def _batch_rows(fit: FitResult, regressions: dict[str, Terms]) -> list[list[str]]:
    rows = [["", "least", "25%", "median", "75%", "greatest", "median std. error"]]
    good = fit.converged.ravel()
    for name, _, values, errors in _entries(fit, regressions) if good.any() else ():
        known = errors[good & np.isfinite(errors)]
        quartiles = np.quantile(values[good].real, [0, 0.25, 0.5, 0.75, 1])
        typical = np.median(known) if len(known) else np.nan
        rows.append([name, *(f"{q:.6g}" for q in quartiles), f"{typical:.4g}"])
    return rows


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
