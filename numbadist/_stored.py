"""What pickles call to rebuild our objects.

Stored pickles name these functions, so they keep their module, their names and their arguments.
A new format gets a new version, a migration here and a fixture in tests/fixtures.
"""

from __future__ import annotations

from typing import Any

from numbadist._registry import built_in_named, is_built_in

DISTRIBUTION_VERSION = 1
FIT_RESULT_VERSION = 2
LINEAR_VERSION = 1
TRANSFORM_VERSION = 1
WRAPPER_VERSION = 1

Record = dict[str, Any]


def require_version(what: str, version: object, newest: int) -> None:
    if type(version) is not int or not 1 <= version <= newest:
        raise ValueError(
            f"cannot read a {what} of version {version!r}: this release reads up to {newest}"
        )


def stored_class(cls: type) -> str | type:
    """A built-in class is stored by its name alone, so that its module may move."""
    return cls.__name__ if is_built_in(cls) else cls


def _class_of(stored: str | type) -> Any:
    return built_in_named(stored) if isinstance(stored, str) else stored


def load_key(state: object) -> object:
    """`state` is a generator's state, a NumPy generator, or None for the default generator."""
    return _class_of("Key").load(state)


def load_generator(key: object) -> object:
    return _class_of("Generator")._with_key(key)


def load_distribution(record: Record) -> object:
    require_version("pickled distribution", record.get("version"), DISTRIBUTION_VERSION)
    return _class_of(record["family"])._assemble(record["params"], **record["options"])


def load_transform(record: Record) -> object:
    require_version("pickled transform", record.get("version"), TRANSFORM_VERSION)
    return _class_of(record["transform"])(**record["arguments"])._on(record["device"])


def load_wrapper(record: Record) -> object:
    require_version("pickled wrapper", record.get("version"), WRAPPER_VERSION)
    return _class_of(record["wrapper"])._assemble(record["arguments"], **record["options"])


def load_fit_result(record: Record) -> object:
    require_version("pickled fit result", record.get("version"), FIT_RESULT_VERSION)
    result = _class_of("FitResult")
    return result._from_version_1(record) if record["version"] == 1 else result(record)


def load_linear(record: Record) -> object:
    require_version("pickled Linear", record.get("version"), LINEAR_VERSION)
    return _class_of("Linear")._restored(record)
