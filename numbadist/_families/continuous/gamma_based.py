"""What the families that are drawn from gamma variates share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.law import Formula, Function, Law
from numbadist._core.univariate import Univariate
from numbadist._math.primitives import where
from numbadist._rng.noise import NORMAL, WORD, Noise
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.gamma import gamma_attempt, gamma_squeeze


class GammaBased(Univariate):
    _UNBOOSTED_FROM: ClassVar[tuple[float, ...]]
    """The values of the leading parameters from which no gamma concentration is below 1."""
    _IMAGES: ClassVar[Mapping[str, type[GammaBased]]] = {}
    """The private family of the "log" or the "logit" of a draw, which takes the same parameters."""

    def _draw_quantity(self) -> str:
        for value, least in zip(self._params, self._UNBOOSTED_FROM):  # noqa: B905
            if type(value) is not float or not value >= least:
                return "draw"
        return "draw_by_unboosted"


def declare_gamma_variates(
    law: Law,
    prepare: Function,
    count: int = 1,
    others: tuple[Noise, ...] = (),
    float32_safe: bool = False,
) -> None:
    """Make a law's variate a flat tuple of `count` GammaVariates and then the `others`.

    `prepare` gives the `gamma_constants` of each. The variate "unboosted" makes the same draws for
    concentrations of 1 or more, from a kernel with no logarithm or exponential in its loop.
    """
    noise = (NORMAL, WORD) * count + others
    for name, chain in _SAMPLERS.items():
        squeeze, attempt = chain[count]
        law.formulas[name] = Formula(
            squeeze, prepare, attempt, None, float32_safe, noise, False, packed=True, retries=True
        )


@scalar
def _no_squeeze(noise: Any, constants: Any) -> Any:
    return noise, True


@scalar
def _no_attempt(stream: Stream, noise: Any, constants: Any) -> Any:
    return noise, True


def _one_more(
    name: str, boosted: bool, rest: tuple[Function, Function]
) -> tuple[Function, Function]:
    """The variates are independent, so if one is rejected all may be drawn again."""
    squeeze_rest, attempt_rest = rest

    @scalar_named(name)
    def squeeze(noise: Any, constants: Any) -> Any:
        d, c, power = constants[:3]
        first, sure = gamma_squeeze(noise[0], noise[1], d, c, where(boosted, power, 0.0))
        others, also = squeeze_rest(noise[2:], constants[3:])
        return first + others, sure & also

    @scalar_named(name)
    def attempt(stream: Stream, noise: Any, constants: Any) -> Any:
        d, c, power = constants[:3]
        first, accepted = gamma_attempt(
            stream, noise[0], noise[1], d, c, where(boosted, power, 0.0)
        )
        others, also = attempt_rest(stream, noise[2:], constants[3:])
        return first + others, accepted & also

    return squeeze, attempt


def _chain(boosted: bool) -> list[tuple[Function, Function]]:
    chain: list[tuple[Function, Function]] = [(_no_squeeze, _no_attempt)]
    for count in (1, 2):
        chain.append(_one_more(f"gammas.{count}.{boosted}", boosted, chain[-1]))
    return chain


_SAMPLERS = {"variate": _chain(True), "unboosted": _chain(False)}
