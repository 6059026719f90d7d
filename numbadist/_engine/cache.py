"""The disk cache of machine code.

Numba's own cache watches one source file per function, shares an index between processes, and
fails where nothing is writable. Here each kernel is one checksummed file, in a folder named for
everything that could change its code. Any fault in reading or writing costs only a recompile.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parents[1]
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_CODE_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


@functools.cache
def _folder() -> Path | None:
    sources = sorted(_PACKAGE.rglob("*.py"))
    if not sources:  # zipped or frozen: an upgrade could not be told from the last release
        return None
    settings = [str(getattr(numba.config, name, None)) for name in _CODE_SETTINGS]
    versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
    digest = hashlib.sha256(repr(versions + settings).encode())
    for source in sources:
        digest.update(source.read_bytes())
    chosen = numba.config.CACHE_DIR
    root = Path(chosen, "numbadist-kernels") if chosen else Path(user_cache_dir("numbadist", False))
    return root / digest.hexdigest()[:20]


def _path(key: str) -> Path:
    folder = _folder()
    if folder is None:
        raise FileNotFoundError(key)
    return folder / hashlib.sha256(key.encode()).hexdigest()[:32]


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def load(key: str) -> Any:
    """What was saved under `key`, or None."""
    try:
        content = _path(key).read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
    return pickle.loads(payload) if checksum == _checksum(key, payload) else None


def save(key: str, value: Any) -> None:
    payload = dumps(value)
    with contextlib.suppress(OSError):
        path = _path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as private:
            draft = Path(private, path.name)
            draft.write_bytes(_checksum(key, payload) + payload)
            os.replace(draft, path)
