"""The LKJ distribution of Cholesky factors of correlation matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Dimension, Parameter
from numbadist._core.domains import POSITIVE, Domain
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, scan_with
from numbadist._core.events.law import EventLaw, Outer, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.dirichlet import entropy_slope
from numbadist._families.multivariate.elementwise import gap, log_rising, scaled_exp, scaled_sum
from numbadist._families.multivariate.linear import diagonal, flat
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math.beta import log_gamma_gap
from numbadist._math.elementary import PI, exp, expm1, log, log1p, maximum, minimum
from numbadist._math.primitives import INF, NAN, bits_of_float, sqrt, where
from numbadist._math.rounding import SLACK, share_rounding

DIM = Domain("an integer from 2 to 2**20", 2, 2**20, int)
_LOG_PI = math.log(PI)

# The rows are independent. The i entries left of the diagonal of row i have a density in proportion
# to (1 - r²)^(b - 1) on the unit ball, where b = concentration + (dim - 1 - i)/2. So the square of
# the diagonal entry, 1 - r², is Beta(b, i/2).


@Kernel
def finish_row(row: Row, position: float, root: float, least: float) -> float:
    """Make a unit row from normal variates and the root of a χ² variate with 2b degrees."""
    i = int(position)
    row[i] = where(i == 0, 1.0, root)
    for j in range(i + 1, row.size):
        row[j] = 0.0
    norm = rows.length(row)
    for j in range(i + 1):
        row[j] /= norm
    row[i] = maximum(row[i], least)
    return norm


@Kernel
def square_before(row: Row, position: float) -> float:
    """The sum of the squares left of the diagonal, or NaN unless the row is valid."""
    i, square, bits = int(position), 0.0, np.uint64(0)
    valid = row[i] > 0.0
    for j in range(row.size):
        square += where(j < i, row[j] * row[j], 0.0)
        valid &= (j <= i) | (row[j] == 0.0)
        bits |= bits_of_float(row[j])
    allowed = SLACK * row.size + share_rounding(row.size, bits)  # of the length, not its square
    valid &= abs(square + row[i] * row[i] - 1.0) < 2.0 * allowed
    return where(valid, square, NAN)


@Kernel
def log_diagonal(entry: float, others: float) -> float:
    """A diagonal near 1 has lost digits that the others still hold."""
    return where(others >= 0.5, log(entry), 0.5 * log1p(-others))


@Kernel
def power(b: float, position: float) -> float:
    return 2.0 * (b - 1.0) * (position > 0.0)


@Kernel
def row_norm(b: float, position: float) -> float:
    return log_rising(b, 0.5 * position) - 0.5 * position * _LOG_PI


@Kernel
def _log_norm(concentration: float, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += row_norm(concentration + 0.5 * (size - 1 - i), 1.0 * i)
    return total


@scalar
def _any_log_prob(x: Row, size: int, concentration: float, log_norm: float) -> float:
    total, inside = 0.0, True
    for i in range(size):
        row = x[i * size : (i + 1) * size]
        own = log_diagonal(row[i], square_before(row, 1.0 * i))
        total += own * power(concentration + 0.5 * (size - 1 - i), 1.0 * i)
        inside &= own == own
    return settled(total + log_norm, rows.in_space(x) * inside, -INF)


@scan_with(fallback=_any_log_prob)
def _log_prob(x: Row, size: int, concentration: float, log_norm: float) -> float:
    """It leaves to its fallback any row whose length needs an allowance for rounding."""
    total, misfit, beyond, least = 0.0, 0.0, 0.0, 1.0
    for i in range(size):
        square = 0.0
        for j in range(i):
            square += x[i * size + j] * x[i * size + j]
        for j in range(i + 1, size):
            beyond += abs(x[i * size + j])
        entry = x[i * size + i]
        misfit, least = misfit + abs(square + entry * entry - 1.0), minimum(least, entry)
        total += log_diagonal(entry, square) * power(concentration + 0.5 * (size - 1 - i), 1.0 * i)
    is_factor = (misfit < 2.0 * SLACK * size) & (beyond == 0.0) & (least > 0.0)
    return where(is_factor, total + log_norm, NAN)


@scalar
def _half_step(a: float) -> float:
    """log(Γ(a + ½)/(Γ(a)·√a)) + 1/(8a), which falls as a⁻³."""
    u = 1.0 / (a * a)
    series = u / a * (1 / 192 - u * (1 / 640 - u * (17 / 14336)))
    return where(a > 40.0, series, log_gamma_gap(a, 0.5) - 0.5 * log(a) + 0.125 / a)


@Kernel
def diagonal_moments(b: float, half: float) -> tuple[float, float]:
    """The mean and variance of the root of a Beta(b, half) variate."""
    square = b / (b + half)
    if b < 1.0:
        mean = exp(log_gamma_gap(b, 0.5) - log_gamma_gap(b + half, 0.5))
        return mean, square - mean * mean
    shortfall = _half_step(b) - _half_step(b + half) - 0.125 * half / b / (b + half)
    return sqrt(square) * exp(shortfall), -square * expm1(2.0 * shortfall) + 0.0


class LKJLaw(EventLaw):
    concentration: Array
    longest_scan = LONGEST_SCAN // 2

    @constant
    def b(self) -> Array:
        return self.concentration[..., None] + 0.5 * self.positions[::-1]

    @constant
    def powers(self) -> Array:
        """Those of the diagonal entries in the density."""
        return power(self.b, self.positions)

    @constant
    def log_norm(self) -> Array:
        return _log_norm(self.concentration, self.size)

    @constant
    def minus_mean_log_square(self) -> Array:
        return gap(self.b, 0.5 * self.positions)

    def draw(self, streams: Streams) -> Array:
        factor, unit = variates.normals(streams, self.size, self.size), np.maximum(self.b, 1.0)
        root = scaled_exp(variates.log_gammas(streams, self.b, unit), 0.5) * np.sqrt(2.0 * unit)
        finish_row(factor, self.positions, root, streams.least)
        return factor

    def read(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        logs = log_diagonal(diagonal(x), square_before(x, self.positions))
        total = rows.total(logs)
        return rows.in_space_given(flat(x), total) * ~np.isnan(total), (x, logs)

    def log_prob(self, point: tuple[Array, Array]) -> Array:
        return rows.total(scaled_sum(point[1], self.powers, 0.0)) + self.log_norm

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(flat(x), self.size, self.concentration, self.log_norm, out=out)

    def partials(self, point: tuple[Array, Array]) -> dict[str, Array | Outer]:
        return {"concentration": rows.total(scaled_sum(point[1], 2.0, self.minus_mean_log_square))}

    def grad_x(self, point: tuple[Array, Array]) -> Array:
        return self._diagonal_matrix(self.powers / diagonal(point[0]))

    def _diagonal_matrix(self, entries: Array) -> Array:
        return np.where(self.identity == 1.0, entries[..., None], 0.0)

    def mean(self) -> Array:
        return self._diagonal_matrix(diagonal_moments(self.b, 0.5 * self.positions)[0])

    def variance(self) -> Array:
        below = self.backend.put(np.tri(self.size, k=-1))
        own = self._diagonal_matrix(diagonal_moments(self.b, 0.5 * self.positions)[1])
        return own + below / (2.0 * self.concentration[..., None, None] + (self.size - 1))

    def mode(self) -> Array:
        return np.where(self.concentration[..., None, None] >= 1.0, self.identity, NAN)

    def entropy(self) -> Array:
        return rows.total(0.5 * self.powers * self.minus_mean_log_square) - self.log_norm

    def grad_entropy(self) -> dict[str, Array]:
        half = 0.5 * self.positions
        return {"concentration": rows.total(entropy_slope(self.b, self.b + half, 1.0 + half))}


class OfDimension(Multivariate):
    """A family of `dim` by `dim` matrices."""

    dim: Any
    has_rsample = False  # as in torch

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        if shapes["dim"]:
            raise TypeError(f"{self._owner}: dim must be one integer, got shape {shapes['dim']}")
        if not DIM.low <= self.dim <= DIM.high:  # a shape must be valid, checked or not
            raise ValueError(f"{self._owner}: dim must be {DIM.rule}, got {self.dim}")
        return self._batch_shape, (self.dim, self.dim)

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        return super()._expanded(shape) | {"dim": self.dim}


@family(Law("LKJCholesky"))
class LKJCholesky(OfDimension):
    r"""The distribution of the Cholesky factor of an `LKJ` correlation matrix.

    It is the usual prior for correlations (Lewandowski, Kurowicka and Joe, 2009). The matrix
    $C = L L^T$ has a density proportional to $\det(C)^{\eta - 1}$. So the entries below the
    diagonal of its lower factor $L$ have the density

    $$ f(L) \propto \prod_{k=2}^{K} L_{kk}^{K - k + 2\eta - 2} $$

    Parameters
    ----------
    dim : int
        The number $K \ge 2$ of rows of the matrix.
    concentration : array_like
        The shape $\eta > 0$. At 1 all correlation matrices are equally likely, and larger values
        favour weak correlations. Each correlation has variance $1/(2\eta + K - 1)$.

    Notes
    -----
    A value must be lower triangular with a positive diagonal, and each row must have length 1
    within `1e-6 * dim`, plus the allowance for rounding that `nd.constraints` describes. The mean,
    variance and mode are those of $L$, not of $C$. The mode is NaN for $\eta < 1$.

    Each row of a draw is made of normal draws and a chi draw, scaled to length 1. There is no
    `rsample`.

    Examples
    --------
    >>> LKJCholesky(3, 1.0).variance[1:, 0]
    array([0.25, 0.25])
    """

    dim: Dimension = Dimension(DIM, typical=typical.SIZE)
    concentration: Parameter = Parameter(POSITIVE, default=1.0, typical=1.5)
    support = constraints.corr_cholesky
    _LAW = LKJLaw


def _fit_start(sample: Sample, known: Params) -> Params:
    """Each correlation has variance 1/(2·concentration + dim - 1), and the first column is some."""
    variance = sample.mean(np.square(sample.x[..., 1:, 0])).mean(-1)
    return {"concentration": np.maximum((1 / variance - sample.x.shape[-1] + 1) / 2, 0.2)}


LKJ_FIT = Method(start=_fit_start, implied=lambda x: {"dim": x.shape[-1]}, event_axes=2)
register_fit(LKJCholesky, LKJ_FIT)
