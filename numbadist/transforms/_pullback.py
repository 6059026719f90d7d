"""`Transform.vjp`: a transform's value, its log-Jacobian, and the gradients of both."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core import nested
from numbadist._core.arraymath import aligned, beside, home, spread_to, sum_to, weighted, working_on
from numbadist._core.arrays import as_array, broadcast
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Floats
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast

if TYPE_CHECKING:
    from numbadist.transforms._base import Transform


class Pullback(Protocol):
    def __call__(self, dy: ArrayLike, dlog_det: ArrayLike) -> Gradient: ...


def vjp(t: Transform, x: ArrayLike) -> tuple[Floats, Floats, Pullback]:
    if (obstacle := t._obstacle()) is not None:
        raise NotImplementedError(
            f"{obstacle._name} has no gradient: it needs a sign and a log_abs_det_jacobian, or _vjp"
        )
    y = t(x)
    backend = home(y)
    with working_on(backend):
        # The caller may overwrite x and y.
        kept_y = beside(y, y).copy()
        kept_x = beside(kept_y, as_array(x, f"{t._name}: the argument")[0]).copy()
        own_shape, kept_x = kept_x.shape, spread_to(kept_x, t.inverse_shape(y.shape))
        batch = kept_x.shape[: kept_x.ndim - t.domain.event_dim]
        try:
            log_det, has_jacobian = t.log_abs_det_jacobian(x, y), True
        except NotImplementedError:
            log_det, has_jacobian = beside(kept_y, np.full(batch, np.nan))[()], False

    def upstream(value: ArrayLike, name: str, shape: Shape) -> Array:
        what = f"{t._name}: d{name}"
        array, _ = as_array(value, what)
        if broadcast(shape, array.shape, what) != shape:
            raise ValueError(f"{what} has shape {array.shape}, but {name} has {shape}")
        return spread_to(beside(kept_y, array), shape)

    def pullback(dy: ArrayLike, dlog_det: ArrayLike) -> Gradient:
        with working_on(backend):
            by_y, weights = upstream(dy, "y", kept_y.shape), upstream(dlog_det, "log_det", batch)
            if not has_jacobian:
                by_y = by_y + weighted(aligned(weights, by_y.ndim), beside(by_y, np.nan))
            # With a weight of 0, a user's transform needs no gradient of its log-Jacobian.
            unused = not has_jacobian or (np.isscalar(dlog_det) and dlog_det == 0)
            by_x, partials = t._pull(kept_x, kept_y, by_y, None if unused else weights)
            totals = {k: sum_to(g, np.shape(nested.look_up(t, k))) for k, g in partials.items()}
            totals["value"] = sum_to(by_x, own_shape)
            return {key: cast(total, kept_y.dtype)[()] for key, total in totals.items()}

    return y, log_det, pullback
