"""What pickles call to rebuild our objects.

Stored pickles name these functions, so they keep their module, their names and their arguments.
A new format gets a new version, a migration here and a fixture in tests/fixtures.
"""

from __future__ import annotations

from typing import Any

import numpy as np

DISTRIBUTION_VERSION = 1
FIT_RESULT_VERSION = 1
TRANSFORM_VERSION = 1
WRAPPER_VERSION = 1


def require_version(what: str, version: Any, newest: int) -> None:
    if type(version) is not int or not 1 <= version <= newest:
        raise ValueError(
            f"cannot read a {what} of version {version!r}: this release reads up to {newest}"
        )


def load_key(state: Any) -> Any:
    """`state` is a generator's state, a NumPy generator, or None for the default generator."""
    from numbadist._rng.keys import DEFAULT_KEY, BorrowedKey, Key

    if state is None:
        return DEFAULT_KEY
    if isinstance(state, np.random.Generator):
        return BorrowedKey(state)
    key = Key(0)
    key.state = state
    return key


def load_generator(key: Any) -> Any:
    from numbadist import Generator

    return Generator._with_key(key)


def load_distribution(record: dict[str, Any]) -> Any:
    import numbadist

    require_version("pickled distribution", record.get("version"), DISTRIBUTION_VERSION)
    family = record["family"]
    family = getattr(numbadist, family) if isinstance(family, str) else family
    return family._assemble(record["params"], **record["options"])


def load_transform(record: dict[str, Any]) -> Any:
    from numbadist import transforms
    from numbadist._core.nested import moved
    from numbadist._engine.devices import backend_named

    require_version("pickled transform", record.get("version"), TRANSFORM_VERSION)
    transform = getattr(transforms, record["transform"])(**record["arguments"])
    return moved(transform, backend_named(record["device"]))


def load_wrapper(record: dict[str, Any]) -> Any:
    import numbadist

    require_version("pickled wrapper", record.get("version"), WRAPPER_VERSION)
    wrapper = record["wrapper"]
    wrapper = getattr(numbadist, wrapper) if isinstance(wrapper, str) else wrapper
    return wrapper._assemble(record["arguments"], **record["options"])


def load_fit_result(record: dict[str, Any]) -> Any:
    from numbadist._fit import FitResult

    require_version("pickled fit result", record.get("version"), FIT_RESULT_VERSION)
    return FitResult(record)
