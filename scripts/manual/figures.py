"""The figures that a page's own Python blocks draw."""

import contextlib
import io
import re
import sys
import warnings
from unittest import mock

from matplotlib import pyplot
from pictures import svg_of

_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.M | re.S)
_DRAWS = re.compile(r"\bplt\.|\bpyplot\.|\.plot\(")


def illustrated(page, stem):
    """The page with each figure after the block that left it open, and the figures by file name.

    The blocks run in order in one namespace, as in the tests, but only up to the last that draws.
    """
    blocks = list(_BLOCK.finditer(page))
    while blocks and not _DRAWS.search(blocks[-1][1]):
        blocks.pop()
    namespace, figures, parts, done = {"__name__": "__main__"}, {}, [], 0
    for block in blocks:
        _run(block[1], namespace, stem)
        parts.append(page[done : block.end()])
        done = block.end()
        for number in pyplot.get_fignums():
            figures[name := f"{stem}-{len(figures)}.svg"] = svg_of(pyplot.figure(number), "tight")
            parts.append(f"\n\n![What this code draws]({name})\n")
        pyplot.close("all")
    return "".join([*parts, page[done:]]), figures


def _run(source, namespace, name):
    """As a script with no arguments, and in silence."""
    with (
        mock.patch.object(sys, "argv", [name]),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".* is non-interactive")  # from plt.show()
        exec(compile(source, name, "exec"), namespace)
