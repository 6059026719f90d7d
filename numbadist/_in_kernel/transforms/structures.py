"""What the type of an elementwise transform needs to know about its structure."""

from __future__ import annotations

import functools
from typing import cast

import numpy as np

from numbadist._core.arrays import PRECISIONS, wider
from numbadist._core.law import DEFINED_FORMS, Parameterization
from numbadist._wrappers.structure import (
    Leaf,
    Made,
    Number,
    Sequence,
    Structure,
    described,
    on_symbols,
    with_leaves,
)
from numbadist.transforms import ComposeTransform
from numbadist.transforms._base import _InverseTransform

Order = tuple[int, ...]
"""For each parameter of a new transform, its place among those of an old one."""


@functools.cache
def precision_within(structure: Made) -> np.dtype | None:
    return on_symbols(structure).value._context[0]


def composed(parts: list[Structure]) -> Made:
    return Made(ComposeTransform, (("parts", Sequence(tuple(parts))),))


def inverted(structure: Made) -> tuple[Made, Order]:
    """The structure of `t.inv`. That of a composition has its parts the other way round."""
    inner = structure.arguments[0][1] if structure.arguments else None
    if structure.kind is ComposeTransform:
        parts, order = list[Structure](), list[int]()
        for item in cast(Sequence, inner).items:
            part, own = inverted(cast(Made, item))
            parts, order = [part, *parts], [len(order) + i for i in own] + order
        return composed(parts), tuple(order)
    unchanged = tuple(range(len(on_symbols(structure).variables)))
    if structure.kind is _InverseTransform:
        return cast(Made, inner), unchanged
    return Made(_InverseTransform, (("inv", structure),)), unchanged


def title_of(structure: Made) -> str:
    if structure.kind is _InverseTransform:
        return f"{title_of(cast(Made, structure.arguments[0][1]))}.inv"
    return structure.kind.__name__


def unified(first: Made, second: Made) -> Made | None:
    """One structure for two that differ only in precision, which is then the wider."""
    precision = wider(precision_within(first), precision_within(second))
    a, b = (
        with_leaves(one, lambda leaf: leaf._replace(precision=precision)) for one in (first, second)
    )
    return a if described(a) == described(b) else None


def stored(structure: Made) -> Made:
    """Numba pickles types into a user's cache. A law's formulas cannot go there, but names can."""

    def by_name(leaf: Leaf) -> Leaf:
        if isinstance(leaf, Number):
            return leaf
        return leaf._replace(form=cast(Parameterization, (leaf.form.law.name, leaf.form.names)))

    return with_leaves(structure, by_name)


def restored(structure: Made) -> Made:
    """The way back from `stored`. A pickled dtype is a copy, and ours are known by identity."""

    def revived(leaf: Leaf) -> Leaf:
        if leaf.precision is not None:
            leaf = leaf._replace(precision=PRECISIONS[leaf.precision])
        if isinstance(leaf, Number):
            return leaf
        law, names = cast(tuple[str, tuple[str, ...]], leaf.form)
        forms = (DEFINED_FORMS[law],) if law in DEFINED_FORMS else leaf.family._FORMS
        return leaf._replace(form=next(form for form in forms if form.names == names))

    return with_leaves(structure, revived)
