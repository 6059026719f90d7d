"""Run a user's formula on symbols, and say where it used what cannot be traced."""

from __future__ import annotations

import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path

from numbadist._tracing.branches import down_every_path
from numbadist._tracing.graph import Node
from numbadist._tracing.primitives import where
from numbadist._tracing.surroundings import Instance

Graphs = dict[str, Node]
_OURS = str(Path(__file__).parents[1] / "_")
_LIBRARIES = tuple(str(Path(sysconfig.get_path("purelib"), name)) for name in ("numpy", "scipy"))


def _joined(condition: Node, if_true: Graphs, if_false: Graphs) -> Graphs:
    shared = [name for name in if_true if name in if_false]
    return {name: where(condition, if_true[name], if_false[name]) for name in shared}


def traced(what: str, formula: Callable[[], Graphs]) -> Graphs:
    """The graphs that a formula gives on every one of its paths. `what` names it in an error."""
    try:
        return down_every_path(formula, _joined)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(f"{what}: {error}{_place(error)}") from error
    except AttributeError as error:
        if type(error.obj) not in (Node, Instance):
            raise
        used = f"the attribute {error.name} of a symbol" if type(error.obj) is Node else error
        raise TypeError(f"{what}: a formula cannot use {used}{_place(error)}") from error
    except (ValueError, AssertionError) as error:
        fault = f"a formula cannot raise, as every branch is followed, but it raised {error!r}"
        raise TypeError(f"{what}: {fault}{_place(error)}") from error


def _place(error: Exception) -> str:
    """The last line of the user's own that was run."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith((_OURS, *_LIBRARIES))]
    if not own:
        return ""
    return f", in line {own[-1].lineno} of {own[-1].filename}\n    {own[-1].line}".rstrip()
