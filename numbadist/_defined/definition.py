"""Trace a family's class into the graphs of what it defines."""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
from typing import NamedTuple

from numbadist._core.domains import Domain
from numbadist._defined import incomplete, wrapped  # noqa: F401 (they tell formulas of more)
from numbadist._defined.parameter import Parameter, ends_of
from numbadist._registry import is_ours
from numbadist._tracing import special  # noqa: F401 (likewise)
from numbadist._tracing.draws import drawing
from numbadist._tracing.gamma_ratios import with_gamma_ratios
from numbadist._tracing.graph import Node, apply, as_node, digest, variable
from numbadist._tracing.law_nodes import parameter
from numbadist._tracing.laws import QUANTILES, TAILS, SymbolicLaw
from numbadist._tracing.primitives import FLOOR, real, truth
from numbadist._tracing.surroundings import Instance, Surroundings
from numbadist._tracing.trace import Graphs, traced

X = variable("x")
"""The argument of a formula: a value, or for a quantile a level."""
_OF_A_VALUE = ("log_prob", *TAILS, *QUANTILES)
_SUMMARIES = ("mean", "variance", "entropy", "mode", "skewness", "kurtosis")
MEMBERS = (*_OF_A_VALUE, *_SUMMARIES, "sample")


class Definition(NamedTuple):
    owner: str
    domains: dict[str, Domain]
    discrete: bool
    normalized: bool
    ends: tuple[Node, Node]
    valid: Node
    """What the parameters must satisfy together, and `rule` in words."""
    rule: str
    given: Graphs
    """Those of `MEMBERS` that have formulas. `log_prob` is among them."""
    has_atom: bool = False
    """The lower end of a continuous law has a point mass."""
    never_jumps: bool = False
    """The branches of the density's formula meet, so no mass crosses from one to another."""

    @property
    def params(self) -> list[Node]:
        return [parameter(name) for name in self.domains]

    @property
    def real_params(self) -> list[Node]:
        return [parameter(name) for name, d in self.domains.items() if d.kind is float]

    @property
    def name(self) -> str:
        """That of its kernels, which changes with anything that they compute."""
        graphs = [part for pair in sorted(self.given.items()) for part in pair]
        settings = (
            self.owner,
            self.domains,
            self.discrete,
            self.normalized,
            self.rule,
            self.has_atom,
            self.never_jumps,
        )
        return f"{self.owner}_{digest(*settings, *self.ends, self.valid, *graphs)}"


def declared_parameters(family: type) -> dict[str, Parameter]:
    """In the order of their declarations, with those of a base class first."""
    names = [name for base in reversed(family.__mro__) for name in vars(base)]
    members = {name: inspect.getattr_static(family, name) for name in names}
    return {name: member for name, member in members.items() if isinstance(member, Parameter)}


def _of_a_law(law: object) -> Graphs:
    if not isinstance(law, SymbolicLaw):
        raise TypeError(
            f"it must return a univariate family's law, or arithmetic on one, got {law!r}"
        )
    graphs = {"low": law.ends[0], "high": law.ends[1], "valid": law.valid}
    graphs["discrete"] = as_node(law.discrete)
    for name in MEMBERS:
        with contextlib.suppress(NotImplementedError):
            if name == "sample":
                with drawing():
                    graphs[name] = law.sample()
            else:
                graphs[name] = law.summary(name) if name in _SUMMARIES else law.at(name, X)
    return graphs


def _of_ends(ends: object) -> Graphs:
    if not (isinstance(ends, tuple | list) and len(ends) == 2):
        raise TypeError(f"it must return (low, high), got {ends!r}")
    return {"low": real(ends[0]), "high": real(ends[1])}


class _Reader:
    """Calls the formulas of a class."""

    def __init__(self, family: type, surroundings: Surroundings) -> None:
        self._family, self._surroundings = family, surroundings
        params = {name: parameter(name) for name in declared_parameters(family)}
        self._self = Instance(family, params, surroundings)

    def setting(self, name: str) -> object:
        read = functools.partial(getattr, self._family, name, None)
        return self._surroundings.watch((id(self._family), name), read)

    def graphs(self, name: str) -> Graphs:
        """What the method `_name` gives, or nothing if the class lacks it."""
        if self.setting(f"_{name}") is None:
            return {}

        def run() -> Graphs:
            member = getattr(self._self, f"_{name}")
            if callable(member):  # a summary may be a property
                with drawing() if name == "sample" else contextlib.nullcontext():
                    member = member(X) if name in _OF_A_VALUE else member()
            if name == "is_valid":
                return {name: truth(member)}
            if name in MEMBERS:
                return {name: real(member)}
            return _of_ends(member) if name == "support" else _of_a_law(member)

        return traced(f"{self._family.__name__}._{name}", run)


def definition_of(family: type, surroundings: Surroundings) -> Definition:
    owner, read = family.__name__, _Reader(family, surroundings)
    law = read.graphs("as_distribution")
    own = {name: graph for member in MEMBERS for name, graph in read.graphs(member).items()}
    given = {name: law[name] for name in MEMBERS if name in law} | own
    if "sample" not in own and own.keys() & {"log_prob", *QUANTILES}:
        given.pop("sample", None)  # the class has changed the law, or has said how to invert it
    if "log_prob" not in given:
        raise TypeError(f"{owner} must define _log_prob or _as_distribution")
    given["log_prob"] = with_gamma_ratios(given["log_prob"], X)
    discrete, valid, rule = bool(read.setting("discrete")), as_node(True), ""
    support, ends = read.setting("support"), read.graphs("support")
    if law:
        if law["discrete"].args:
            raise TypeError(f"{owner}._as_distribution must be discrete on all paths, or on none")
        ends, discrete, valid = law, law["discrete"].value, law["valid"]
        rule = "the parameters must make a valid law in _as_distribution"
        if not isinstance(support, property) and getattr(support, "is_discrete", 0) != discrete:
            raise TypeError(f"{owner}.support disagrees with _as_distribution: leave it out")
    elif ends and not isinstance(support, property):
        raise TypeError(f"{owner} must set support or define _support, but not both")
    elif ends:
        valid = ends["low"] <= ends["high"] if discrete else ends["low"] < ends["high"]
        rule = "the support must not be empty"
    elif isinstance(support, property):
        raise TypeError(
            f"{owner} must set support to a constraint, such as nd.constraints.real, or define "
            "_support to return (low, high)"
        )
    else:
        ends = _of_ends(ends_of(support, f"{owner}.support"))
        of_integers = getattr(support, "is_discrete", False)
        if discrete and not of_integers:
            raise TypeError(f"{owner} is discrete, so its support must be a set of integers")
        discrete = of_integers
    low, high = ends["low"], ends["high"]
    if discrete and not law:
        low, high = apply("ceil", low), FLOOR(high)
        valid = valid & (low <= high) & (low < math.inf) if valid.args else valid
    if related := read.graphs("is_valid"):
        valid = valid & related["is_valid"]
        told = inspect.getdoc(read.setting("_is_valid")) or "_is_valid must be true"
        rule = told[0].lower() + told[1:].rstrip(".")
    has_atom = bool(read.setting("_has_atom"))
    # A user's subclass of a built-in family may have put a jump into the formula.
    never_jumps = bool(read.setting("_never_jumps")) and is_ours(family)
    domains = {name: p._domain for name, p in declared_parameters(family).items()}
    normalized = bool(read.setting("normalized")) or "log_prob" not in own
    return Definition(
        owner, domains, discrete, normalized, (low, high), valid, rule, given, has_atom, never_jumps
    )
