"""What families of counts share: their limits, their tables, and draws that pass int64."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from numbadist._compiler.jit import scalar
from numbadist._core.calls import Gradient
from numbadist._core.discrete import Discrete, extreme
from numbadist._core.domains import I64, Domain, Relation
from numbadist._core.histogram import tallied
from numbadist._core.operands import Operands
from numbadist._core.tabulated import EVERY_FUNCTION
from numbadist._core.univariate import SMALL
from numbadist._engine.backend import Array, Shape
from numbadist._engine.devices import Device, backend_of
from numbadist._math.normal import normal_quantile
from numbadist._math.primitives import sqrt, where
from numbadist._rng.keys import AnyKey
from numbadist._samplers.poisson import LARGEST_DRAW

MOST = 2**53
COUNT = Domain("an integer from 0 to 2**53", 0, MOST, int)
BELOW_ONE = Domain("in [0, 1)", 0.0, 1 - 2.0**-53)
RARE = 65 * math.log(2)
"""Each end of a `_draw_range` is passed with probability below exp(-RARE)."""
NEARLY_CERTAIN = -1 / 32
"""Above this, a log mass needs a formula of its own to keep its relative accuracy."""
NEARLY_NORMAL = 1e3
"""Where the skewness is below about 1/√ of this, `entropy_elasticities` is right to 1e-12, and a
sum would cancel."""
_LARGEST_TABLE = 2**14


class Counts(Discrete):
    _TABULATED = EVERY_FUNCTION

    def _prefers_table(self, draws_each: int) -> bool:
        if self._batch_shape or draws_each < 2048:
            return False
        low, high = self._draw_range()
        return high - low < min(draws_each // 8, _LARGEST_TABLE)

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        operands = operands if self._batch_shape else tallied(operands)
        return super()._compute_totals(operands, with_gradient)

    def _wide_params(self) -> list[Any]:
        return [p + np.float64(0) for p in self._params]


class UnboundedCounts(Counts):
    """A law whose tail may reach past int64. Such a draw is the largest int64, with a warning."""

    def _draw(
        self,
        shape: Shape,
        key: AnyKey,
        dtype: DTypeLike | None,
        device: Device,
        out: Array | None = None,
    ) -> Array:
        result = super()._draw(shape, key, dtype, device, out)
        if not self._lazy:  # each chunk reports its own
            self._report_overflow(result)
        return result

    def _report_overflow(self, draws: Array) -> None:
        if draws.dtype != I64 or not draws.size:
            return
        if draws.size > SMALL and not self._batch_shape and self._draw_range()[1] < LARGEST_DRAW:
            return
        draws = np.asarray(draws) if np.isscalar(draws) else draws
        with backend_of(draws).selected():
            if extreme(draws, "max") < LARGEST_DRAW:
                return
            count = int((draws == LARGEST_DRAW).sum())
        message = (
            f"{self._form.owner}: {count} of the draws passed int64, and were set to 2**63 - 1"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=4)


def bernstein_range(mean: Any, variance: Any, scale: Any, highest: Any) -> tuple[int, int]:
    """A `_draw_range` by Bernstein's inequality. A sum of trials has a `scale` of ⅓."""
    reach = np.sqrt(2 * RARE * variance) + RARE * scale
    high = extreme(np.minimum(mean + reach + 2, highest), "max")
    return int(max(extreme(mean - reach - 2, "min"), 0)), min(int(high), LARGEST_DRAW)


@scalar
def is_count(n: int) -> bool:
    return (n >= 0) & (n <= MOST)


def count_rule(compiled: Callable[..., bool]) -> Relation:
    """Kernels check only the domains of floats, so a count's is repeated to them as a relation."""
    return Relation(f"a count must be {COUNT.rule}", lambda *params: True, compiled)


@scalar
def skewed_guess(p: float, upper: bool, mean: float, variance: float, lean: float) -> float:
    """A quantile by Cornish and Fisher's expansion. `lean` is κ₃/κ₂."""
    z = normal_quantile(p)
    return mean + where(upper, -z, z) * sqrt(variance) + lean * (z * z - 1.0) / 6.0 + 0.5


@scalar
def entropy_elasticities(u: float, w: float) -> tuple[float, float]:
    """The derivatives of a binomial's entropy in log variance and in log n, to third order.

    u is 1/variance and w is 1/n. A negative binomial is the case of n = -r, and a Poisson law
    that of w = 0. The entropy is
    ½·log(2πe/u) - (u - 4w)/12 - (u² - 4uw + 2w²)/24 - (19u³ - 102u²w + 120uw² - 4w³)/360 - ….
    """
    by_variance = (
        1 / 12 + (u - 2.0 * w) / 12.0 + (19.0 * u * u - 68.0 * u * w + 40.0 * w * w) / 120.0
    )
    by_count = 1 / 3 + (u - w) / 6.0 + (17.0 * u * u - 40.0 * u * w + 2.0 * w * w) / 60.0
    return 0.5 + u * by_variance, -w * by_count
