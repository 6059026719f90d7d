"""The log or logit of a draw, taken by the family itself so that nothing underflows on the way."""

from __future__ import annotations

from numbadist._core.distribution import Distribution
from numbadist._core.overrides import own_methods
from numbadist._core.parametric import Parametric
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.traced_family import TracedFamily
from numbadist.transforms import ExpTransform, SigmoidTransform, Transform
from numbadist.transforms._base import _InverseTransform

_NAMES: dict[type, str] = {ExpTransform: "log", SigmoidTransform: "logit"}


def image_under(transform: Transform, d: Distribution) -> Distribution | None:
    """The law of the transform of a draw, with the same parameters, if the family has that."""
    name = _NAMES.get(type(transform.inv)) if type(transform) is _InverseTransform else None
    if name is None or own_methods(type(d)):
        return None
    if isinstance(d, Wrapper):
        inner = image_under(transform, d._inner) if d._COMMUTES_WITH_TRANSFORMS else None
        return inner and d._copy(d._given() | {d._LAWS[0]: inner})
    family = d.family if isinstance(d, TracedFamily) else type(d)
    if not (image := getattr(family, "_IMAGES", {}).get(name)):
        return None
    if isinstance(d, TracedFamily):
        form = image._FORMS[d.family._FORMS.index(d._form)]
        return TracedFamily(image, form, d.params, d._precision)
    assert isinstance(d, Parametric)
    return image._assemble(d._given(), **d._options())
