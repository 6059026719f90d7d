"""Run Python in a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")
COMPILING = "from numbadist._engine.cpu import earning; earning.MOST_CALLS = 0"
"""A line after which even a small call is compiled."""


def python(*arguments, cwd=None, **environment):
    """Return what it printed. It must succeed, and print nothing to stderr."""
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout.strip()


def run(script, **options):
    return python("-c", textwrap.dedent(script), **options)
