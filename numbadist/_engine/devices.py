"""Choose the backend for a `device=` argument."""

from __future__ import annotations

import re
from typing import Any

from numbadist._engine.backend import Backend
from numbadist._engine.cpu.backend import CPU


def backend_named(device: Any) -> Backend:
    """Resolve "cpu", "cuda", "cuda:1", or an object that prints as one (a torch.device)."""
    name = str(device)
    if name == "cpu":
        return CPU
    if re.fullmatch(r"cuda(:\d+)?", name):
        raise RuntimeError("this release of numbadist has no CUDA back end")
    kind = ValueError if isinstance(device, str) else TypeError
    raise kind(f"device must be 'cpu', 'cuda' or 'cuda:<index>', got {device!r}")
