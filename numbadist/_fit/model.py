"""What is fitted: its parameters by key, and the law that any values of them give."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._core import parameters
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, Domain
from numbadist._core.events.distribution import Multivariate
from numbadist._core.law import Parameterization
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._fit import shapes
from numbadist._fit.method import Method, method_of
from numbadist._fit.sample import Params


class Leaf(NamedTuple):
    """One parameter."""

    domain: Domain
    constraint: constraints.Constraint
    own: int = 0
    """How many of its last axes belong to one law."""
    searched: shapes.Interval | None = None
    """An interval that is narrower than its constraint's."""
    is_factor: bool = False
    is_held: bool = False
    """It cannot be estimated, as the bound of a wrapper cannot."""
    scaled_by: str | None = None
    """The name of a parameter of the same law, to which any factor of this one may be moved."""

    @property
    def interval(self) -> shapes.Interval:
        rule = self.constraint
        while isinstance(rule, constraints.independent):
            rule = rule.base_constraint
        return getattr(rule, "lower_bound", -math.inf), getattr(rule, "upper_bound", math.inf)

    def shape_of(self, value: Any) -> Shape:
        return np.shape(value)[np.ndim(value) - self.own :]

    def degrees_of_freedom(self, value: Any) -> int:
        if self.domain.kind is not float or not self.own:
            return math.prod(self.shape_of(value)) * (1 + (self.domain.kind is complex))
        return self.freedom(value).size

    def freedom(self, value: Any, in_regression: bool = False) -> shapes.Elementwise:
        """The map to its free entries. In a regression, weights are relative to the first."""
        shape, rule = self.shape_of(value), self.constraint
        if rule is constraints.simplex or rule is LOGITS:
            least = np.fmin.reduce(np.reshape(value, (-1, shape[-1])))
            kind = shapes.LogSimplex if rule is LOGITS else shapes.Simplex
            return kind(shape, 0 if in_regression else int(least.argmax()))
        if rule is constraints.positive_definite:
            is_relative = self.scaled_by and not in_regression
            return (shapes.UnitCorner if is_relative else shapes.PositiveDefinite)(shape)
        if rule is constraints.sphere:
            return shapes.Direction(shape, np.ones(shape) if in_regression else np.asarray(value))
        if rule is constraints.corr_matrix:
            return shapes.Correlation(shape)
        if rule is constraints.lower_cholesky:
            return shapes.Triangle(shape, positive=True)
        if self.is_factor:
            return shapes.Factor(shape)
        return shapes.Elementwise(shape, (not in_regression and self.searched) or self.interval)


LOGITS = constraints.independent(constraints.real, 1)
"""Stands for log weights, to which any constant may be added."""


class Model:
    owner: str
    """Who an error message speaks for."""
    leaves: dict[str, Leaf]
    method: Method
    kind: type
    """`int`, `float` or `complex`: what a value is."""
    event_axes: int
    has_masses: bool
    template: Distribution | None = None
    """The law from which it was made, unless it is a family."""
    exact_values: bool = False
    """Its values are integers that a float may not hold."""
    pads: bool = False
    """Whether `padded` ever changes a shape."""
    pieces: int = 1
    """Into how many pieces, at the least, a sketch of the likelihood must cut the data."""

    def padded(self, key: str, shape: Shape) -> Shape:
        """The shape in which the law holds a parameter that is given in this one."""
        return shape

    def law(
        self, params: Params, validate: bool = False, device: str | None = None
    ) -> Distribution:
        """Unless it is validated, a law with invalid parameters gives NaN."""
        raise NotImplementedError

    def unchecked(self, params: Params, device: str | None) -> Distribution:
        """`law` with no validation, where the parameters of some series or rows may be NaN."""
        return self.law(params, False, device)

    def checked(self, fixed: Params) -> Params:
        """Some parameters, on the host and in double precision. An invalid one is refused."""
        raise NotImplementedError


def leaves_of(family: type[Parametric], form: Parameterization) -> dict[str, Leaf]:
    method, rules, leaves = method_of(family), family.arg_constraints, {}
    for name, domain in zip(form.names, form.domains, strict=True):
        are_shares = rules.get("probs") is constraints.simplex
        rule = LOGITS if name == "logits" and are_shares else rules[name]
        own = int(domain.row) or int(name in method.vectors)
        leaf = Leaf(domain, rule, own, method.searched.get(name), name == method.factor)
        leaves[name] = leaf._replace(scaled_by=method.shared_scale.get(name))
    return leaves


class FamilyModel(Model):
    def __init__(self, family: type[Parametric], form: Parameterization, owner: str) -> None:
        self.family, self.form, self.owner = family, form, owner
        self.method, self.leaves = method_of(family), leaves_of(family, form)
        self.kind, self.exact_values = form.law.kind, form.law.exact_values
        self.has_masses = self.kind is int or family._LISTS_POINTS or form.law.has_atom
        self.event_axes = self.method.event_axes if issubclass(family, Multivariate) else 0

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[object, ...]]:
        """Dask sends this to its workers, which have forms of their own."""
        return family_model, (self.family, self.form.names, self.owner)

    def law(
        self, params: Params, validate: bool = False, device: str | None = None
    ) -> Distribution:
        options = {"dtype": None, "device": device, "rng": None, "validate_args": validate}
        return self.family._assemble(params, True, **options)

    def checked(self, fixed: Params) -> Params:
        form, owner = self.form, self.owner
        domains = {name: leaf.domain for name, leaf in self.leaves.items() if name in fixed}
        checked = {}
        for name, domain in domains.items():
            alone = Parameterization(form.law, {name: domain}, owner=owner)
            values = parameters.convert(alone, (fixed[name],), F64, CPU, True).values
            parameters.validate(alone, values)
            checked[name] = values[0]
        if len(domains) == len(form.names) and not form.has_rows:
            whole = Parameterization(form.law, domains, owner=owner)
            whole.relation = form.relation
            parameters.validate(whole, tuple(checked.values()))
        return checked


def family_model(family: type[Parametric], names: tuple[str, ...], owner: str) -> FamilyModel:
    """In the first form that has these parameters."""
    form = next((form for form in family._FORMS if set(names) <= set(form.names)), None)
    if form is None:
        choices = " or ".join(f"({', '.join(form.names)})" for form in family._FORMS)
        raise TypeError(f"{owner} can fix any of {choices}, got ({', '.join(names)})")
    return FamilyModel(family, form, owner)
