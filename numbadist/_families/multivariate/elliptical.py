"""The marginal and conditional laws of a normal or a Student t vector."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import working_on
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.events.coordinates import Indices, picked_coordinates
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.gradients import trailing
from numbadist._core.overrides import cannot_honour
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.linear import lower_inverse, triangular_root


class Elliptical(Multivariate):
    """A family whose law has a `loc` and a `scale_tril`."""

    _law: Any

    def marginal(self, indices: Indices) -> Distribution:
        r"""The law of some of the coordinates, whatever the others are.

        Parameters
        ----------
        indices : int or sequence of int
            The coordinates to keep, in the order wanted. They must be distinct.

        Returns
        -------
        Distribution
            A law of the same family, or for one bare integer a `Normal` or a `StudentT`.

        Examples
        --------
        >>> from numbadist import MultivariateNormal
        >>> float(MultivariateNormal([0.0, 1.0], [[1.0, 0.5], [0.5, 4.0]]).marginal(1).stddev)
        2.0
        """
        places, is_bare = self._picked(indices, "marginal")
        with working_on(self._backend):
            return self._marginal(self._backend.put(np.array(places)), is_bare)

    def conditional(self, indices: Indices, values: ArrayLike) -> Distribution:
        r"""The law of the other coordinates, given the values of some.

        Parameters
        ----------
        indices : int or sequence of int
            The coordinates that are known. They must be distinct, and leave at least one.
        values : array_like
            Their values, along the last axis unless `indices` is a bare integer. Its other axes
            broadcast with the batch.

        Returns
        -------
        Distribution
            The law of the other coordinates, in their own order. It is a `MultivariateNormal`, or
            a `MultivariateStudentT` with one more degree of freedom for each value.

        Notes
        -----
        As with `marginal`, the result keeps this distribution's device, generator and validation.
        It is computed from the Cholesky factor, so a nearly singular covariance keeps its small
        conditional variances. Dask arrays must be computed first.

        Examples
        --------
        >>> from numbadist import MultivariateNormal
        >>> MultivariateNormal([0.0, 1.0], [[1.0, 0.5], [0.5, 4.0]]).conditional(0, 2.0).mean
        array([2.])
        """
        places, is_bare = self._picked(indices, "conditional")
        size, count, owner = self._law.size, len(places), f"{self._owner}.conditional"
        if count == size:
            raise ValueError(f"{owner}: indices must leave at least one coordinate")
        if is_lazy(values):
            self._lacks("conditional law given a Dask array", "compute it first")
        if not is_bare and np.shape(values)[-1:] != (count,):
            raise ValueError(f"{owner}: values must end in {(count,)}, got {np.shape(values)}")
        given = self.marginal(indices)._operands("conditional", values)
        d = self._moved(given.backend)
        order = d._backend.put(np.array(places + [i for i in range(size) if i not in places]))
        with working_on(d._backend):
            x = cast(given.x[..., None] if is_bare else given.x, F64)
            if self._validated and not np.isfinite(x).all():
                raise ValueError(f"{owner}: values must be finite")
            loc = d._in_batch(d._law.loc[..., order])
            factor = d._in_batch(triangular_root(d._law.scale_tril[..., order, :]))
            residual = (x - loc[..., :count])[..., None]
            white = lower_inverse(factor[..., :count, :count]) @ residual
            centre = loc[..., count:] + (factor[..., count:, :count] @ white)[..., 0]
            distance = rows.length(white[None, ..., 0])[0, ...]
            family, params = d._conditioned(centre, factor[..., count:, count:], distance, count)
            is_weak = self._precision is None and given.precision is F64
            return d._relative(family, params, None if is_weak else given.precision)

    def _picked(self, indices: Indices, method: str) -> tuple[list[int], bool]:
        self._require_values(method)
        if self._overridden:
            raise NotImplementedError(cannot_honour(type(self), method, self._overridden))
        return picked_coordinates(indices, self._law.size, f"{self._owner}.{method}")

    def _in_batch(self, value: Array) -> Array:
        """One of the law's arrays over the whole batch, with NaN for invalid elements."""
        ending = value.shape[self._law.axes :]
        if self._validity is not None:
            value = value * trailing(self._validity, len(ending))
        return value if self._batch_shape else value[0, ...]

    def _relative(
        self, family: type[Distribution], params: dict[str, Array], precision: np.dtype | None
    ) -> Distribution:
        """A law with this one's device, generator and validation, and at least its batch."""
        rounded = {name: cast(value, precision or F64) for name, value in params.items()}
        options = self._options() | {"weak": precision is None}
        if precision is not self._precision:
            options["dtype"] = None
        d = family._assemble(rounded, **options)
        batch = np.broadcast_shapes(d.batch_shape, self._batch_shape)
        return d if batch == d.batch_shape else d.expand(batch)

    def _marginal(self, places: Array, is_bare: bool) -> Distribution:
        loc, root = self._law.loc[..., places], self._law.scale_tril[..., places, :]
        if is_bare:
            params = {"loc": loc[..., 0], "scale": rows.length(root)[..., 0]}
        else:
            params = {"loc": loc, "scale_tril": triangular_root(root)}
        return self._part(self._kin(is_bare), params)

    def _part(self, family: type[Distribution], params: dict[str, Array]) -> Distribution:
        params = {name: self._in_batch(value) for name, value in params.items()}
        return self._relative(family, params, self._precision)

    def _kin(self, is_univariate: bool) -> type[Distribution]:
        """The family of its marginals."""
        raise NotImplementedError

    def _conditioned(
        self, loc: Array, factor: Array, distance: Array, count: int
    ) -> tuple[type[Distribution], dict[str, Array]]:
        """From the normal's answer, and the Mahalanobis distance of the `count` given values."""
        return self._kin(False), {"loc": loc, "scale_tril": factor}
