"""The minimum of a smooth loss and its Hessian, for many series in lockstep.

A quasi-Newton method does the climbing: BFGS with Powell's (1978) damping, kept as a factor of the
inverse Hessian. That factor is a basis in which the information is about the identity, and z is a
step in that basis. Newton steps then finish, and only they decide whether there is a maximum.

Every array has a first axis for the series. Each step is one evaluation of all that are still
climbing, and no series sees another's numbers.
"""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np

from numbadist._fit.coordinates import Axes

_FLATTEST = 3e5
"""A standard error for one row of this many `Scales.units` cannot be told from an infinite one."""
_LENIENCE = 1, 1, 10, 100
"""For each Hessian in turn, how far from the maximum it may have been taken, in multiples of
`Surface.arrival`. A noisy gradient needs the larger ones."""
_COARSEST = 0.01
"""If rounding the parameters moves z further than this, a peak may be only an effect of it."""
_LONGEST_STEP = 2.0
"""In a log or a logit. A longer one might leap over the maximum, to where the loss is level."""
_ROUNDS = 30


class Point(NamedTuple):
    entries: np.ndarray
    loss: np.ndarray
    """Minus the mean log-likelihood, or inf."""
    gradient: np.ndarray
    """Of the loss, in the coordinates."""
    basis: np.ndarray

    def series(self, index: np.ndarray) -> Point:
        return Point(*(field[index] for field in self))

    def copy(self) -> Point:
        return Point(*(field.copy() for field in self))

    def put(self, index: np.ndarray, other: Point) -> None:
        for field, part in zip(self, other, strict=True):
            field[index] = part


class Scales(NamedTuple):
    """What a basis says of each coordinate."""

    inverse: np.ndarray
    """Of the basis."""
    widths: np.ndarray
    """A row's standard error, were the other coordinates known."""
    units: np.ndarray
    """A large change: 1 in a log or a logit, and otherwise the width, within reason."""
    resolution: np.ndarray
    """How far z moves when the entries are rounded."""

    @property
    def reach(self) -> np.ndarray:
        """The step in z at which a central difference is best."""
        return np.maximum(np.maximum(self.resolution, 1e-15) ** (1 / 3) / 2, 2 * self.resolution)


class Surface:
    """A loss as a function of some entries."""

    axes: Axes
    ceilings: np.ndarray
    """The most that the unit of each coordinate may be."""
    arrival = 1e-7
    """A Newton step this short proves convergence."""

    def at(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss, and its gradient in the coordinates."""
        raise NotImplementedError

    def series(self, index: np.ndarray) -> Self:
        raise NotImplementedError

    def among(self, index: np.ndarray) -> Self:
        """`series`, for an index that is in order."""
        return self if len(index) == len(self.ceilings) else self.series(index)

    def scales(self, point: Point) -> Scales:
        sizes = abs(point.basis).max(-1)
        scaled = inverse(point.basis / sizes[..., None])
        widths = sizes / np.sqrt(np.square(scaled).sum(-2))
        units = np.where(self.axes.bounded, 1.0, np.minimum(widths, self.ceilings))
        spacings = np.spacing(abs(point.entries)) / self.axes.slopes(point.entries)
        resolution = _times(abs(scaled), spacings / sizes).max(-1)
        return Scales(scaled / sizes[:, None], widths, units, resolution)

    def hessian(self, point: Point, scales: Scales) -> tuple[np.ndarray, np.ndarray]:
        """In z, by central differences of the analytic gradient; and whether it can be trusted."""
        moves, changes, smooth = [], [], np.ones(len(point.loss), bool)
        for direction in np.moveaxis(point.basis, -1, 0):
            reach = np.minimum(scales.reach, 1e-4 / abs(direction / scales.units).max(-1))
            steps = np.maximum(reach, 2 * scales.resolution)[:, None] * direction
            move, change, skew = self.difference(point, steps, scales.resolution)
            moves.append(_times(scales.inverse, move))
            changes.append(_in_z(change, point.basis))
            smooth = smooth & (skew < 0.1)
        in_z = np.stack(moves, -1)
        lengths = abs(in_z).max(-2, keepdims=True)
        return (np.stack(changes, -1) / lengths) @ inverse(in_z / lengths), smooth

    def difference(
        self, point: Point, steps: np.ndarray, resolution: np.ndarray, tries: int = 3
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The move from -steps to +steps as it was rounded, the gradient's change, and its skew.

        The skew compares the gradient's second difference with its first. It is large at a kink,
        and along a bent ridge, where a straight step would find a curvature that is not there.
        """
        ahead, behind = (self.axes.moved(point.entries, side * steps) for side in (1, -1))
        (loss_ahead, front), (loss_behind, back) = self.at(ahead), self.at(behind)
        move, change = self.axes.steps(behind, ahead), front - back
        bend = abs(_in_z(front + back - 2 * point.gradient, point.basis)).max(-1)
        skew = (bend - 4 * resolution) / abs(_in_z(change, point.basis)).max(-1)
        walled = ~(loss_ahead + loss_behind < np.inf)
        change[walled], skew[walled | np.isnan(skew)] = np.nan, np.inf
        if len(again := np.flatnonzero((walled & (tries > 1)) | ((skew > 1e-3) & (tries > 2)))):
            shorter = self.among(again).difference(
                point.series(again), steps[again] / 100, resolution[again], tries - 1
            )
            better = walled[again] | (shorter[2] < skew[again] / 10)
            for field, part in zip((move, change, skew), shorter, strict=True):
                field[again[better]] = part[better]
        return move, change, skew


def usable_loss(loss: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """The loss, or inf in a series where it or its gradient is not finite."""
    return np.where(np.isfinite(loss + 0 * gradient.sum(-1)), loss, np.inf)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("sij,sj->si", matrices, vectors)


def _in_z(gradient: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return np.einsum("si,sij->sj", gradient, basis)


def inverse(matrices: np.ndarray) -> np.ndarray:
    """NumPy's, but a singular matrix gets NaN, and so stops no other."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        singular = (np.linalg.slogdet(matrices).sign == 0)[..., None, None]
        others = np.linalg.inv(np.where(singular, np.eye(matrices.shape[-1]), matrices))
        return np.where(singular, np.nan, others)


def _updated(basis: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The BFGS update for a step in z, and the change that it made in the gradient in z."""
    length = np.sqrt(np.vecdot(step, step))[:, None]
    step, change = step / length, change / length
    curvature = np.vecdot(step, change)[:, None]
    # Where the loss hardly curves upward, the next step this way is at most five times as long.
    damped = np.maximum(curvature, 0.2)
    change = step + (change - step) * np.where(curvature < 0.2, 0.8 / (1 - curvature), 1.0)
    return (
        basis + _times(basis, step)[..., None] * (step / np.sqrt(damped) - change / damped)[:, None]
    )


def climb(surface: Surface, point: Point, steps: int, tolerance: float) -> None:
    """Lower the loss of each series, until its step is shorter than `tolerance` or it stalls."""
    axes, scales = surface.axes, surface.scales(point)
    places: np.ndarray = np.arange(len(point.loss))
    units, floor = scales.units, 2 * scales.resolution
    entries, loss, gradient, basis = point
    radius: np.ndarray = np.ones(len(loss))
    idle: np.ndarray = np.zeros(len(loss))
    for _ in range(steps):
        z = -_in_z(gradient, basis)
        move, size = _times(basis, z), abs(z).max(-1)
        length = np.maximum(size, abs(move / units).max(-1))
        going = (length > tolerance + floor) & (radius > 1e-13 + floor / 8) & (idle < 4)
        if not going.all():
            point.put(places, Point(entries, loss, gradient, basis))
            if not len(index := np.flatnonzero(going)):
                return
            kept = places, entries, loss, gradient, basis, units, floor, radius, idle, z, move, size
            places, entries, loss, gradient, basis, units, floor, radius, idle, z, move, size = (
                array[index] for array in kept
            )
            surface = surface.series(index)
        in_logs = abs(move * axes.bounded).max(-1)
        size = np.maximum(size, in_logs)
        share = np.minimum(np.minimum(radius / size, _LONGEST_STEP / in_logs), 1.0)
        ahead = axes.moved(entries, share[:, None] * move)
        new_loss, new_gradient = surface.at(ahead)
        change = _in_z(new_gradient - gradient, basis)
        promised, gain, rounding = share * np.vecdot(z, z), loss - new_loss, 1 + abs(loss)
        # So near the maximum, the slope can be trusted where the loss has too few digits.
        flattens = abs(share * np.vecdot(change, z) - promised) < promised
        taken = (gain > 1e-4 * promised) | (
            (promised < 1e-11 * rounding) & (gain > -1e-11 * rounding) & flattens
        )
        shrink = np.clip(0.5 * promised / (promised - gain), 0.1, 0.5)  # to the parabola's vertex
        shrink[new_loss == np.inf] = 0.3
        radius = np.where(taken, np.maximum(radius, 4 * share * size), shrink * share * size)
        idle = np.where(taken & (gain > 1e-15 * rounding), 0, idle + (promised < 1e-14 * rounding))
        new_basis = _updated(basis, share[:, None] * z, change)
        usable = taken & np.isfinite(new_basis).all((-2, -1))
        if usable.all():
            entries, loss, gradient, basis = ahead, new_loss, new_gradient, new_basis
        else:
            entries = np.where(taken[:, None], ahead, entries)
            gradient = np.where(taken[:, None], new_gradient, gradient)
            loss = np.where(taken, new_loss, loss)
            basis = np.where(usable[:, None, None], new_basis, basis)
    point.put(places, Point(entries, loss, gradient, basis))


def whiten(surface: Surface, point: Point) -> tuple[np.ndarray, np.ndarray]:
    """Make the basis a root of the inverse Hessian, or of its size where it curves downward.

    Return whether the loss curves upward in every direction, and whether the old basis was too
    unlike the new one for the differences to be accurate.
    """
    scales = surface.scales(point)
    hessian, smooth = surface.hessian(point, scales)
    finite = np.isfinite(hessian).all((-2, -1))
    hessian[~finite] = np.eye(hessian.shape[-1])
    strengths, directions = np.linalg.eigh((hessian + hessian.mT) / 2)
    basis = point.basis @ directions
    shortest = abs(basis / scales.units[..., None]).max(-2) / (3 * _FLATTEST)
    roots = np.sqrt(abs(strengths))
    point.basis[...] = basis / np.fmax(roots, shortest)[:, None]
    level = ~(roots > 3 * shortest).all(-1)
    curved = finite & smooth & ~level & (strengths[:, 0] > 0) & (scales.resolution < _COARSEST)
    return curved, ((roots > 10) | ((roots < 0.1) & ~level[:, None])).any(-1)


def at_a_peak(surface: Surface, point: Point) -> np.ndarray:
    """`whiten` until the basis suits the Hessian, and say whether that is a peak's."""
    curved, left = np.zeros(len(point.loss), bool), np.arange(len(point.loss))
    for _ in range(3):
        part = point.series(left)
        curved[left], unsuited = whiten(surface.among(left), part)
        point.put(left, part)
        if not len(left := left[unsuited]):
            break
    curved[left] = False  # the Hessian depends on the step, as on a spike that rounding has made
    return curved


def inflation(point: Point, scales: Scales) -> np.ndarray:
    """The largest variance inflation factor of any coordinate."""
    return np.square(point.basis / scales.widths[..., None]).sum(-1).max(-1)


def _newton(surface: Surface, point: Point) -> tuple[np.ndarray, np.ndarray]:
    """A few steps with one Hessian. Return whether they arrived, and how far they went in all.

    Where the coordinates nearly stand in for one another, a step counts for more. Beside a ridge
    the loss does curve in every direction, but only by as much as the distance to that ridge.
    """
    scales, left = surface.scales(point), np.arange(len(point.loss))
    weights = 1e3 * surface.arrival * inflation(point, scales)
    arrived, travelled = np.zeros(len(left), bool), np.zeros(len(left))
    for _ in range(4):
        part = point.series(left)
        z = -_in_z(part.gradient, part.basis)
        move, floor = _times(part.basis, z), 2 * scales.resolution[left]
        length = np.maximum(abs(z), abs(move / scales.units[left])).max(-1) - floor
        ahead, is_last = surface.axes.moved(part.entries, move), length < surface.arrival
        weighed = (abs(z).max(-1) - floor) * weights[left]
        travelled[left] += np.where(length < 0.1, np.maximum(weighed, length * ~is_last), 0.0)
        arrived[left] = is_last
        point.entries[left[is_last]] = ahead[is_last]
        point.loss[left[is_last]] -= 0.5 * np.vecdot(z, z)[is_last]  # exact for so short a step
        if not (going := ~is_last & (length < 0.1)).any():
            break
        left, part = left[going], part.series(np.flatnonzero(going))
        found = Point(ahead[going], *surface.among(left).at(ahead[going]), part.basis)
        taken = np.flatnonzero(found.loss < part.loss + 1e-9 * (1 + abs(part.loss)))
        if not len(left := left[taken]):
            break
        point.put(left, found.series(taken))
    return arrived, travelled


def polish(surface: Surface, point: Point) -> np.ndarray:
    """Whether Newton steps end at a maximum. If so, the basis is a root of a row's covariance."""
    peak, left = np.zeros(len(point.loss), bool), np.arange(len(point.loss))
    for lenience in _LENIENCE:
        part = point.series(left)
        curved = np.flatnonzero(at_a_peak(surface.among(left), part))
        point.put(left, part)
        if not len(left := left[curved]):
            break
        part = part.series(curved)
        arrived, travelled = _newton(surface.among(left), part)
        point.put(left, part)
        peak[left] = arrived & (travelled < lenience * surface.arrival)
        if not len(left := left[~peak[left] & (travelled > 0)]):
            break
        point.loss[left], point.gradient[left] = surface.among(left).at(point.entries[left])
    return peak


def ascend(surface: Surface, point: Point) -> np.ndarray:
    """Move each series to its maximum, or toward where it has none. Say which have one."""
    peak, left = np.zeros(len(point.loss), bool), np.flatnonzero(point.loss < np.inf)
    steps = 25 + 3 * point.entries.shape[-1]
    for attempt in range(_ROUNDS):
        if not len(left):
            break
        own, part = surface.among(left), point.series(left)
        climb(own, part, steps, 0.6 * own.arrival)
        peak[left] = polish(own, part)
        gains = point.loss[left] - part.loss
        point.put(left, part)
        left = left[~peak[left] & ((gains > 1e-11) | (attempt == 0))]
    return peak
