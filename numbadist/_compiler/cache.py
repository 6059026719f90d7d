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
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parents[1]
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_IDLE_SECONDS = 30 * 24 * 3600
_CODE_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def _source_digest() -> str | None:
    """None if zipped or frozen, as an upgrade could then not be told from the last release."""
    versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
    digest, found = hashlib.sha256(repr(versions).encode()), False
    for folder, _, names in sorted(os.walk(_PACKAGE)):
        for name in sorted(name for name in names if name.endswith(".py")):
            try:
                with open(os.path.join(folder, name), "rb", buffering=0) as source:
                    digest.update(source.read())
            except OSError:
                return None
            found = True
    return digest.hexdigest()[:20] if found else None


# Taken at import: after an upgrade on disk, this process's kernels must not pass for the new ones.
_RELEASE = _source_digest()


def _folder() -> Path | None:
    chosen = numba.config.CACHE_DIR
    root = Path(chosen, "numbadist-kernels") if chosen else Path(user_cache_dir("numbadist", False))
    homeless = not (chosen or root.is_absolute())  # "~" was left as it is
    return None if _RELEASE is None or homeless else root / _RELEASE


@functools.cache
def _tidy(own: Path) -> None:
    """Mark this release's folder as used, and remove those that have been idle for a month."""
    long_ago = time.time() - _IDLE_SECONDS
    with contextlib.suppress(OSError):
        os.utime(own)
    with contextlib.suppress(OSError):
        for folder in own.parent.glob("[0-9a-f]" * len(own.name)):
            # Releases up to 0.3 leave no mark but the time at which each kernel was last read.
            read = (kernel.stat().st_atime for kernel in folder.glob("*"))
            if folder.stat().st_mtime < long_ago and max(read, default=0) < long_ago:
                shutil.rmtree(folder, ignore_errors=True)


def _path(key: str) -> Path:
    folder = _folder()
    if folder is None:
        raise FileNotFoundError(key)
    _tidy(folder)
    return folder / hashlib.sha256(key.encode()).hexdigest()[:32]


def _with_settings(key: str) -> str:
    numba.config.reload_config()  # as each compile does
    return f"{key} with {[str(getattr(numba.config, name, None)) for name in _CODE_SETTINGS]}"


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def holds(key: str) -> bool:
    try:
        return _path(_with_settings(key)).is_file()
    except OSError:
        return False


def load(key: str) -> Any:
    """What was saved under `key`, or None."""
    key = _with_settings(key)
    try:
        content = _path(key).read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
    return pickle.loads(payload) if checksum == _checksum(key, payload) else None


def save(key: str, value: object) -> None:
    key, payload = _with_settings(key), dumps(value)
    with contextlib.suppress(OSError):
        path = _path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as private:
            draft = Path(private, path.name)
            draft.write_bytes(_checksum(key, payload) + payload)
            os.replace(draft, path)
