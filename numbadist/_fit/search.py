"""The maximum of a smooth likelihood, and its observed information.

SciPy's BFGS does the climbing, in coordinates that make the information about the identity, and
its exact trust-region method takes over where that stalls. Newton steps then finish, and only they
decide whether there is a maximum. A large sample is climbed by way of its likelihood's `sketch`.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from numbadist._fit.likelihood import Likelihood, Params
from numbadist._fit.method import FOUND, Estimate, Problem

_LONGEST = 300.0
"""The most that a basis vector may move along the axes, where the likelihood is nearly flat."""
_FLAT = 1e-11
"""Less information than this in a row, along the axes, cannot be told from none."""
_ARRIVED = 1e-7
"""A Newton step this short proves convergence."""
_NEAR = 1e-9, 1e-7, 1e-5, 1e-5
"""How far from the maximum each Hessian in turn may have been taken. Noise needs the later ones."""
_COARSEST = 0.1
"""If rounding the parameters moves z further than this, a peak may be only the floats' own."""
_ROUNDS = 5


class _Point(NamedTuple):
    params: Params
    loss: float
    """Minus the mean log-likelihood, or inf."""
    gradient: np.ndarray
    """Of the loss, along the axes."""


class _Frame:
    """The loss near some parameters, as a function of z, which moves them by `basis @ z`."""

    def __init__(self, problem: Problem, likelihood: Likelihood, params: Params) -> None:
        self.likelihood, self.names = likelihood, problem.free
        self.axes = {name: problem.axis(name, params) for name in self.names}
        self.basis = np.eye(len(self.names))

    def slopes(self, params: Params) -> np.ndarray:
        return np.array([axis.slope(params[name]) for name, axis in self.axes.items()])

    def at(self, params: Params) -> _Point:
        value, gradient = self.likelihood.value_and_gradient(params, self.names)
        total = self.likelihood.sample.total
        gradient = gradient / -total * self.slopes(params)
        usable = math.isfinite(value) and np.isfinite(gradient).all()
        return _Point(params, -value / total if usable else math.inf, gradient)

    def moved(self, params: Params, z: np.ndarray) -> Params:
        steps = zip(self.axes.items(), self.basis @ z, strict=True)
        return params | {name: float(axis.moved(params[name], u)) for (name, axis), u in steps}

    def steps(self, start: Params, end: Params) -> np.ndarray:
        return np.array([axis.step(start[name], end[name]) for name, axis in self.axes.items()])

    def resolution(self, params: Params) -> float:
        """How far z moves when the parameters are rounded."""
        spacings = np.array([math.ulp(params[name]) for name in self.names]) / self.slopes(params)
        return (np.abs(np.linalg.inv(self.basis)) @ spacings).max()

    def whiten_by_scores(self, rough: Likelihood, params: Params) -> None:
        """The scores' second moments estimate the information, with no step size to choose."""
        scores = rough.scores(params, self.names) * self.slopes(params)[:, None]
        scores = np.nan_to_num(scores, posinf=0.0, neginf=0.0)
        # A factor of the moments, as squaring would lose the weak directions.
        root = np.linalg.qr(np.vstack([scores.T, 0.1 * np.eye(len(scores))]), mode="r")
        self.basis = np.linalg.inv(root)

    def whiten(self, hessian: np.ndarray) -> None:
        strengths, directions = np.linalg.eigh(hessian)
        basis = self.basis @ directions
        shortest = np.abs(basis).max(axis=0) / _LONGEST
        self.basis = basis / np.maximum(np.sqrt(np.abs(strengths)), shortest)

    def hessian(self, params: Params) -> np.ndarray | None:
        """In z, by central differences of the analytic gradient. None if there is no room."""
        resolution = self.resolution(params)
        reach = max(max(resolution, 1e-15) ** (1 / 3) / 2, 2 * resolution)
        moves, changes = [], []
        for direction in np.eye(len(self.names)):
            for z in reach * np.outer([1.0, 1e-2, 1e-4], direction):
                ahead, behind = (self.at(self.moved(params, sign * z)) for sign in (1, -1))
                if ahead.loss + behind.loss < math.inf:
                    break
            else:
                return None
            moves.append(self.steps(behind.params, ahead.params))  # as rounded, not as meant
            changes.append(ahead.gradient - behind.gradient)
        in_z = np.linalg.solve(self.basis, np.transpose(moves))
        if not (np.isfinite(in_z).all() and np.linalg.cond(in_z) < 1e8):
            return None
        hessian = np.linalg.solve(in_z.T, np.array(changes) @ self.basis)
        return (hessian + hessian.T) / 2 if np.isfinite(hessian).all() else None

    def climb(self, origin: _Point, carefully: bool, tolerance: float) -> _Point:
        """The best point that one run of SciPy's optimiser meets."""
        from scipy import optimize

        best, size = origin, len(self.names)

        def loss(z: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best
            point = self.at(self.moved(origin.params, z)) if z.any() else origin
            if point.loss == math.inf:  # a line search needs a finite wall to turn back from
                return 1.0 + z @ z, 2.0 * z
            best = point if point.loss < best.loss else best
            return point.loss - origin.loss, point.gradient @ self.basis

        def hessian(z: np.ndarray) -> np.ndarray:
            found = self.hessian(self.moved(origin.params, z))
            return np.eye(size) if found is None else found

        run = functools.partial(optimize.minimize, loss, np.zeros(size), jac=True)
        if carefully:
            run(method="trust-exact", hess=hessian, options={"gtol": tolerance, "maxiter": 40})
        else:
            run(method="BFGS", options={"gtol": tolerance, "maxiter": 60})
        return best

    def peak_hessian(self, params: Params) -> np.ndarray | None:
        """The Hessian, in a basis that suits it, if the loss curves upward in every direction."""
        for last in (False, False, True):
            if (hessian := self.hessian(params)) is None:
                break
            strengths = np.linalg.eigvalsh(hessian)
            if last or 1e-2 < strengths[0] <= strengths[-1] < 1e2:
                return hessian if self._is_curved(hessian) else None
            self.whiten(hessian)
        return None

    def _is_curved(self, hessian: np.ndarray) -> bool:
        strengths, directions = np.linalg.eigh(hessian)
        variances = np.square(self.basis @ directions) @ (1 / strengths)
        return strengths[0] > 1e-13 * abs(strengths[-1]) and variances.max() < 1 / _FLAT

    def newton_step(self, point: _Point, hessian: np.ndarray) -> tuple[np.ndarray, float]:
        """The step, and its length in z or along the axes, less what rounding accounts for."""
        z = -np.linalg.solve(hessian, point.gradient @ self.basis)
        length = max(np.abs(z).max(), np.abs(self.basis @ z).max())
        return z, length - 2 * self.resolution(point.params)

    def polish(self, point: _Point) -> tuple[_Point, np.ndarray | None]:
        """Newton steps. The Hessian is None unless they end at a maximum."""
        for near in _NEAR:
            if (hessian := self.peak_hessian(point.params)) is None:
                break
            if self.resolution(point.params) > _COARSEST:
                break
            travelled = 0.0
            for _ in range(3):
                z, length = self.newton_step(point, hessian)
                if length < 1e-13 or not length < 0.1:
                    break
                if (ahead := self.at(self.moved(point.params, z))).loss == math.inf:
                    return point, None
                point, travelled = ahead, travelled + length
                if length < _ARRIVED:
                    break
            if not length < 0.1:
                break
            if length < _ARRIVED and travelled < near:
                return point, hessian
        return point, None

    def with_errors(self, estimate: Estimate, hessian: np.ndarray) -> Estimate:
        root = self.basis @ np.linalg.inv(np.linalg.cholesky(hessian)).T
        lengths = np.linalg.norm(root, axis=1)
        errors = lengths * self.slopes(estimate.params) / math.sqrt(self.likelihood.sample.total)
        root /= lengths[:, None]
        return estimate.with_errors(dict(zip(self.names, errors, strict=True)), root @ root.T)


def with_errors(problem: Problem, estimate: Estimate) -> Estimate:
    """A maximum that was found in closed form, with its standard errors."""
    if not problem.free:
        return estimate
    frame = _Frame(problem, problem.likelihood, estimate.params)
    frame.whiten_by_scores(problem.rough, estimate.params)
    if (hessian := frame.peak_hessian(estimate.params)) is None:
        return estimate.noting("the information is singular, so there are no standard errors")
    return frame.with_errors(estimate, hessian)


class _Outcome(NamedTuple):
    frame: _Frame
    point: _Point
    hessian: np.ndarray | None
    """None unless the point is a maximum."""


def _ascend(problem: Problem, likelihood: Likelihood, params: Params) -> _Outcome:
    last_loss = math.inf
    for attempt in range(_ROUNDS):
        frame = _Frame(problem, likelihood, params)
        if (point := frame.at(params)).loss == math.inf:
            break
        frame.whiten_by_scores(problem.rough, params)
        if attempt and (curvature := frame.hessian(params)) is not None:
            frame.whiten(curvature)
        tolerance = 1e-11 if attempt else max(1e-6, 4 * frame.resolution(params))
        point = frame.climb(point, attempt > 0, tolerance)
        peak, hessian = frame.polish(point)
        if hessian is not None:
            return _Outcome(frame, peak, hessian)
        point = min(point, peak, key=lambda candidate: candidate.loss)
        if last_loss - point.loss < 1e-11:
            break
        params, last_loss = point.params, point.loss
    return _Outcome(frame, point, None)


def _ascend_by_sketch(problem: Problem, start: Params) -> _Outcome:
    """The sketch's maximum stands if the data's own likelihood agrees there, to rounding."""
    exact = problem.likelihood
    frame, point, hessian = _ascend(problem, exact.sketch, start)
    loss = -exact.value(point.params) / problem.sample.total
    if hessian is not None and abs(loss - point.loss) < 1e-13 * (1 + abs(point.loss)):
        return _Outcome(frame, point._replace(loss=loss), hessian)
    helped = loss < -exact.value(start) / problem.sample.total
    return _ascend(problem, exact, point.params if helped else start)


def search(problem: Problem, start: Params) -> Estimate:
    """The maximum over the free parameters, or the best point on the way to none."""
    likelihood = problem.likelihood
    if not problem.free:
        value = likelihood.value(start)
        return Estimate(start, value, FOUND, value > -math.inf)
    if likelihood.sketch is likelihood:
        frame, point, hessian = _ascend(problem, likelihood, start)
    else:
        frame, point, hessian = _ascend_by_sketch(problem, start)
    if hessian is None:
        message = _failure(problem, start, point.params)
        return Estimate(point.params, likelihood.value(point.params), message, False)
    estimate = Estimate(point.params, -point.loss * problem.sample.total, FOUND)
    return frame.with_errors(estimate, hessian)


def _failure(problem: Problem, start: Params, end: Params) -> str:
    """Say which parameters ran off, if any did."""
    drifts = []
    for name in problem.free:
        axis = problem.axis(name, start)
        if not abs(step := axis.step(start[name], end[name])) < 4.0:
            drifts.append(f"{name} tends to {axis.high if step > 0 else axis.low:g}")
    if drifts:
        return f"no maximum was found: the likelihood rises or is level as {' and '.join(drifts)}"
    return "no maximum was found: the likelihood is level or not smooth where the search ended"
