"""How a family declares its mathematics. docs/architecture.md lists the formulas."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from numbadist._cached import cached_property
from numbadist._compiler.jit import scalar
from numbadist._core.domains import Domain, Relation
from numbadist._rng.noise import Noise

F = TypeVar("F", bound=Callable[..., Any])
Function = Callable[..., Any]
Numbers = tuple[float, ...]
"""A group of scalars in compiled code, such as a law's parameters or a formula's results."""


class Formula(NamedTuple):
    function: Function
    prepare: Function | None
    """Maps the arguments to constants, which follow them in the call of `function`."""
    fallback: Function | None
    """Takes over, in the scalar pass, where `function` gives NaN or does not accept a draw."""
    scalar_variant: Function | None
    """Stands in for `log_prob` in users' scalar code on the CPU, if another way is faster there."""
    float32_safe: bool
    """Accurate in float32 arithmetic. Other formulas compute in float64 and are rounded."""
    noise: tuple[Noise, ...]
    """The variates that a sampler is handed for each attempt."""
    rejects: bool
    """A sampler's "no" is final. Without this, it means that `fallback` must decide."""
    packed: bool = False
    """A sampler that families share takes just two tuples: its noise and its constants."""
    retries: bool = False
    """A sampler's `fallback` is often needed, so it repays vectors. `rejects` implies this."""


class Law:
    """The scalar formulas of a family, which know nothing of shapes, threads or devices.

    `kind` is the type of a draw: float, int or complex. `float32_safe` and `prepare` are the
    defaults for its formulas. With `exact_values`, integer values reach the formulas as integers.
    """

    def __init__(
        self,
        name: str,
        kind: type = float,
        *,
        float32_safe: bool = False,
        prepare: Function | None = None,
        exact_values: bool = False,
    ) -> None:
        self.name, self.kind, self.exact_values = name, kind, exact_values
        self.title = name
        """What a message calls it. Its `name` is that of its kernels."""
        self.dear_constants = False
        """`log_prob`'s constants take an integral, so a law in compiled code keeps them."""
        self.has_atom = False
        """It is continuous but for a point mass at its lower end."""
        self._float32_safe, self._prepare = float32_safe, prepare
        self.formulas: dict[str, Formula] = {}

    def element(self, quantity: str) -> Any:
        """A subclass may give a ready `Element`. None means to build one from the formulas."""
        return None

    def formula(self, function: F) -> F:
        """Declare a formula. Its name says what it computes."""
        return self.formula_with()(function)

    def formula_with(
        self,
        *,
        prepare: Function | None = None,
        fallback: Function | None = None,
        scalar_variant: Function | None = None,
        float32_safe: bool = False,
        noise: tuple[Noise, ...] = (),
        rejects: bool = False,
        retries: bool = False,
    ) -> Callable[[F], F]:
        def declare(function: F) -> F:
            compiled = scalar(function)
            self.formulas[function.__name__] = Formula(
                compiled,
                prepare or self._prepare,
                fallback,
                scalar_variant,
                float32_safe or self._float32_safe,
                noise,
                rejects,
                retries=retries,
            )
            return compiled

        return declare

    def drawing(self, name: str, draw: Function) -> Law:
        """A law that only draws, and makes its draws from this one's variate."""
        law = Law(name, self.kind)
        law.formulas["variate"] = self.formulas["variate"]
        law.formulas["draw"] = self.formulas["draw"]._replace(function=draw)
        return law


class Parameterization:
    """One way to give a law its parameters, such as `probs` or `logits`.

    A formula's arguments are the parameters, then `flags`: constants that tell the forms of a law
    apart, and that the compiler folds away. `owner` is who an error message speaks for.
    """

    def __init__(
        self,
        law: Law,
        domains: dict[str, Domain],
        *,
        flags: tuple[bool, ...] = (),
        relation: Relation | None = None,
        owner: str | None = None,
    ) -> None:
        self.law, self.flags, self.relation = law, flags, relation
        self.owner = owner or law.name
        self.names, self.domains = tuple(domains), tuple(domains.values())
        self.plain_domains: tuple[tuple[type | None, float, float], ...] = tuple(
            (None if row or kind is complex else kind, low, high)
            for _, low, high, kind, row in self.domains
        )
        self.real_names = tuple(name for name, domain in domains.items() if domain.kind is not int)
        self.has_rows = any(domain.row for domain in self.domains)
        self.name = ".".join([law.name, *([owner] if owner else []), *self.names])
        self.is_checked = False

    @cached_property
    def checked(self) -> Parameterization:
        """The same, for parameters that are known to be valid, which its kernels do not test."""
        form = copy.copy(self)
        form.name, form.is_checked = f"{self.name}.checked", True
        return form


DEFINED_FORMS: dict[str, Parameterization] = {}
"""That of each law which this process has traced, by the law's name, which holds its digest."""
