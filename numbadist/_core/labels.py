"""Refuse labelled arrays whose named axes do not line up, since we broadcast by position."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

UNLABELLED = frozenset({float, int, np.ndarray, list, type(None)})


class Label(NamedTuple):
    """A named axis of an xarray or pandas argument."""

    name: Hashable
    axis: int
    """The axis of a draw with which it lines up, counted from the end."""
    argument: str


Labels = tuple[Label, ...]


def labels_of(value: object, argument: str, shift: int = 0) -> Labels:
    """Those of an array whose last axis lines up with a draw's axis `shift - 1`."""
    if type(value) in UNLABELLED:
        return ()
    names, shape = getattr(value, "dims", None), getattr(value, "shape", ())
    if isinstance(axes := getattr(value, "axes", None), list):
        names = tuple(getattr(axis, "name", None) for axis in axes)
    if not isinstance(names, tuple):
        return ()
    return tuple(
        Label(name, axis - len(shape) + shift, argument)
        for axis, (name, length) in enumerate(zip(names, shape, strict=False))
        if name is not None and length != 1
    )


def shifted(labels: Labels, shift: int) -> Labels:
    return tuple(label._replace(axis=label.axis + shift) for label in labels)


def require_aligned(owner: str, labels: Iterable[Label]) -> None:
    first: dict[Hashable, Label] = {}
    for label in labels:
        known = first.setdefault(label.name, label)
        if known.axis != label.axis and known.argument != label.argument:
            raise ValueError(
                f"{owner}: the dimension {label.name!r} of {known.argument} and that of "
                f"{label.argument} do not line up. Arrays are broadcast by position, so transpose "
                "or broadcast them first, as with xarray.broadcast"
            )
