"""Transforms that meet values outside their domain: taken branch by branch, or refused."""

from __future__ import annotations

import contextlib

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import working_on
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._engine.backend import Array
from numbadist._wrappers.bounded import is_circular
from numbadist._wrappers.branches import Power
from numbadist._wrappers.independent import Independent
from numbadist._wrappers.inner import Side, bounds_of, has_masses, tail
from numbadist._wrappers.pushforward import Pushforward
from numbadist.transforms import AbsTransform, PowerTransform, Transform

_NO_MASS = 1e-12  # outside a domain, where rounding may have put an end of the support
_PATH = "transforms.{}"


class Folding(Pushforward):
    """Draws need no care. All that traces a value back goes through `_by_branches`."""

    @cached_property
    def _fold(self) -> int | None:
        """The place of the first whole power or magnitude that meets negative values."""
        for i, part in enumerate(self._parts):
            if isinstance(part, AbsTransform | PowerTransform):
                with working_on(self._backend):
                    if self._reaches_below_zero(i) and self._is_whole(part).any():
                        return i
        return None

    @property
    def _passes_sides_on(self) -> bool:
        return self._fold is None

    def _is_whole(self, part: Transform) -> Array:
        return self._array(getattr(part, "exponent", 1.0)) % 1 == 0

    def _facts(self) -> tuple[tuple[str, object], ...]:
        return (*super()._facts(), ("_fold", self._fold))

    def _verify(self) -> None:
        for part in self._parts:
            if part.domain is not constraints.real or isinstance(part, AbsTransform):
                return super()._verify()

    def _check(self) -> None:
        for i, part in enumerate(self._parts[: None if self._fold is None else self._fold + 1]):
            if part.domain is not constraints.real:
                self._require_domain(i, part, self._is_whole(part) if i == self._fold else False)
        if self._branched and (found := self._branched._invalid):
            self._invalid = found[0] | (self._invalid[0] if self._invalid else False), found[1]

    def _reaches_below_zero(self, i: int) -> bool:
        """Nothing is known of the entries of a simplex, say, except that they are real."""
        known = self._parts[i - 1].codomain if i else self._inner.support
        while isinstance(known, constraints.independent):
            known = known.base_constraint
        return not known.event_dim and bool((self._ranges[F64][i][0] < 0).any())

    def _around(self, d: Distribution, parts: list[Transform]) -> Folding:
        """Another law of this kind, on the same device."""
        raise NotImplementedError

    def _require_domain(self, i: int, part: Transform, exempt: Array | bool) -> None:
        if self._event_shape or self._inner.event_shape or part.domain.event_dim:
            return
        (low, high), (least, most) = self._ranges[F64][i], map(self._array, bounds_of(part.domain))
        if not (((low < least) | (high > most)) & ~self._array(exempt, np.dtype(bool))).any():
            return
        with contextlib.suppress(NotImplementedError):
            before = self._around(self._inner, self._uncached[:i])
            below = tail(before, before._before(least), False, False)
            mass = below + tail(before, most, True, False)
            rule = f"the mass outside the domain of {part!r} must be 0"
            self._require(rule, ~(mass > _NO_MASS) | exempt, mass=mass)

    @cached_property
    def _branched(self) -> Folding | None:
        """The same law, with the transform at `_fold` taken branch by branch."""
        if self._power is None or self._fold is None:
            return None
        base, after = self._power, self._uncached[self._fold + 1 :]
        if axes := len(self._inner.event_shape):
            return self._around(Independent(base, axes, validate_args=False), after)
        return self._around(base, after)

    @cached_property
    def _power(self) -> Power | None:
        """The law of each number after the transform at `_fold`, if the numbers are independent."""
        i, base = self._fold, self._inner
        base = base._inner if isinstance(base, Independent) and base.event_shape else base
        if i is None or base.event_shape or any(part.domain.event_dim for part in self._parts[:i]):
            return None
        if has_masses(base) or is_circular(base):
            return None
        before = self._around(base, self._uncached[:i])
        arguments = {"d": before, "exponent": getattr(self._parts[i], "exponent", None)}
        return Power._assemble(
            arguments, dtype=F64, device=self.device, rng=None, validate_args=False
        )

    @property
    def _past_a_pole(self) -> Folding | None:
        """`_branched`, if the base's quantiles would not show a moment's divergence."""
        return self._branched if self._power is not None and self._power.has_pole else None

    @property
    def _is_one_to_one(self) -> bool:
        if self._branched is None or self._power is None:
            return self._chain.bijective and self._fold is None
        return self._chain.bijective and self._power.is_one_to_one and self._branched._is_one_to_one

    def _by_branches(self, quantity: str) -> Folding | None:
        if self._fold is not None and self._branched is None:
            name = self._parts[self._fold]._name
            self._lacks(quantity, f"{name} of negative values needs a continuous law on the line")
        return self._branched

    def _renamed(self, gradient: Gradient) -> Gradient:
        """From the keys of `_branched` to this law's."""
        marginal = "base_distribution" + ".base_distribution" * bool(self._inner.event_shape)
        i, inner, ours = self._fold or 0, f"{marginal}.d.", [marginal, *self._paths]
        theirs = [
            *(inner + name for name in ["base_distribution", *map(_PATH.format, range(i))]),
            marginal,
            *map(_PATH.format, range(len(self._paths) - i - 1)),
        ]
        renamed = {}
        for name, g in gradient.items():
            pairs = zip(theirs, ours, strict=True)
            old, new = next((pair for pair in pairs if name.startswith(pair[0] + ".")), ("", ""))
            renamed[new + name.removeprefix(old)] = g
        return renamed

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        return self._ranges[F64][-1] if self._branched is None else self._branched._bounds

    def _support_set(self) -> constraints.Constraint:
        return super()._support_set() if self._branched is None else self._interval(*self._bounds)

    def _log_prob(self, y: Array) -> Array:
        if branched := self._by_branches("density"):
            return branched._log_prob(y)
        return super()._log_prob(y)

    def _tail(self, y: Array, upper: Side, logged: bool) -> Array:
        if branched := self._by_branches("tails"):
            return branched._tail(y, upper, logged)
        return super()._tail(y, upper, logged)

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        if branched := self._by_branches("tails"):
            return branched._log_tails(y)
        return super()._log_tails(y)

    def _quantile(self, level: Array, upper: Side) -> Array:
        if branched := self._by_branches("quantiles"):
            return branched._quantile(level, upper)
        return super()._quantile(level, upper)
