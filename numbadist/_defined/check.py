"""Test that the formulas of a family agree with its density."""

from __future__ import annotations

import numpy as np

from numbadist._defined.family import Family
from numbadist._defined.formulas import law_for
from numbadist._defined.solver import OutOfReach
from numbadist._engine.devices import to_host
from numbadist._tracing.laws import QUANTILES, TAILS

_SMALL = np.array([1e-12, 1e-8, 1e-4, 1e-3, 0.01, *np.arange(0.05, 0.5, 0.05)])
_TOLERANCE = 1e-8


def check_family(d: Family) -> bool:
    """Check that the formulas of a `Family` agree with its density.

    Nothing else checks the optional formulas, and `log_prob` does not check that the density
    integrates to 1. So call this at a few values of the parameters whenever you write a family.

    Parameters
    ----------
    d : Family
        An instance of your family. Every distribution in its batch is checked.

    Returns
    -------
    bool
        True. A failed check raises instead.

    Raises
    ------
    ValueError
        If the density is NaN or does not integrate to 1, or if a tail, quantile or summary differs
        from what integrating the density gives. The message says which.

    Notes
    -----
    The formulas are compared at quantiles from 1e-12 in each tail up to the median, with a
    relative tolerance of 1e-8. A `_sample` method is not checked.
    """
    if not isinstance(d, Family):
        got = f"the class {d.__name__}" if isinstance(d, type) else f"a {type(d).__name__}"
        raise TypeError(f"check_family takes a distribution of a Family's subclass, got {got}")
    params = {name: np.asarray(to_host(p)) for name, p in d.params.items()}
    for index in np.ndindex(d.batch_shape):
        own = tuple(np.broadcast_to(p, d.batch_shape)[index].item() for p in params.values())
        _Comparison(d, own).run()
    return True


class _Comparison:
    """One law, beside the same law with nothing but its density."""

    def __init__(self, d: Family, params: tuple[float, ...]) -> None:
        definition = d._law.definition
        bare = definition._replace(given={"log_prob": definition.given["log_prob"]})
        self._names = definition.given.keys() - {"log_prob"}
        self._given = Family._transient(d._form, params, None)
        self._derived = Family._transient(law_for(bare).form, params, None)

    def run(self) -> None:
        derived = self._derived
        x = np.unique(np.r_[derived.icdf(_SMALL), derived.icdf(0.5), derived.isf(_SMALL)])
        x = x[np.isfinite(x)]
        self._require_a_density(x)
        for name in TAILS:
            if name in self._names:
                # Rounding x, or a formula's 1 - something, may cost this much.
                plain = name.removeprefix("log_")
                want = getattr(derived, plain)(x)
                got = getattr(self._given, name)(x)
                got = np.exp(got) if name != plain else got
                slack = _TOLERANCE * np.minimum(want, 1 - want) + 1e-15 + self._spacing_mass(x)
                self._compare(name, f"a {plain} of", got, want, slack, x)
        for name in QUANTILES:
            if name in self._names:
                self._compare_quantiles(name)
        for name in ("mean", "variance", "entropy", "mode"):
            if name in self._names:
                self._compare_summary(name)

    def _spacing_mass(self, x: np.ndarray) -> np.ndarray | float:
        if self._given._law.kind is int:
            return 0.0
        return np.nan_to_num(4 * self._derived.prob(x) * np.spacing(abs(x)), nan=np.inf)

    def _require_a_density(self, x: np.ndarray) -> None:
        """Integration passes over a NaN, where there is no mass to lose."""
        low, high = x[0], x[-1]
        between = x[:-1] + 0.381966 * np.diff(x)
        points = np.floor(between) if self._given._law.kind is int else between
        points = points[(points > low) & (points < high)]
        if (bad := np.isnan(self._derived.log_prob(points))).any():
            self._given._solver.refuse("_log_prob is NaN within the support", bad, points)

    def _compare_quantiles(self, name: str) -> None:
        levels = np.r_[_SMALL, 0.499, 1 - _SMALL[3:]]
        x, tail = getattr(self._given, name)(levels), getattr(self._derived, name[1:])
        reached, slack = tail(x), _TOLERANCE * levels + 1e-15 + self._spacing_mass(x)
        if self._given._law.kind is int:  # the level must lie on the step at x
            steps = np.sort([tail(x - 1), reached], axis=0)
            reached = np.where(x == np.floor(x), np.clip(levels, *steps), np.nan)
        self._compare(name, f"a value whose {name[1:]} is", reached, levels, slack, levels)

    def _compare_summary(self, name: str) -> None:
        derived = self._derived
        got, want = self._given._summary(name), derived._summary(name)
        if name == "mode":  # it need not be the only one
            if derived.log_prob(got) < derived.log_prob(want) - _TOLERANCE:
                self._compare(name, "the value", got, want, 0.0)
            return
        spread = 1.0 if name == "entropy" else derived.isf(0.1) - derived.icdf(0.1)
        slack = _TOLERANCE * (abs(want) + (0.0 if name == "variance" else spread))
        if not (got == want or (np.isnan(want) and not np.isfinite(got))):
            self._compare(name, "the value", got, want, slack if np.isfinite(want) else 0.0)

    def _compare(
        self,
        name: str,
        what: str,
        got: np.ndarray,
        want: np.ndarray,
        slack: np.ndarray | float,
        x: np.ndarray | None = None,
    ) -> None:
        with np.errstate(all="ignore"):
            bad = ~(np.abs(got - want) <= slack)
        if bad.any():
            worst = np.argmax(np.where(bad, np.nan_to_num(np.abs(got - want), nan=np.inf), -1.0))
            found, wanted = np.ravel(got)[worst], np.ravel(want)[worst]
            fault = f"it gives {what} {found:.12g}, where that should be {wanted:.12g}"
            place = np.arange(bad.size).reshape(np.shape(bad)) == worst
            try:
                self._given._solver.refuse(f"_{name} disagrees with the density: {fault}", place, x)
            except OutOfReach as error:
                raise ValueError(str(error)) from None
