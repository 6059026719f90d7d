from pathlib import Path

import pytest

from tests.processes import python

ROOT = Path(__file__).parents[2]
SCRIPTS = [  # Landau's integrals take a minute
    pytest.param(path.stem, marks=[pytest.mark.matrix] if "special" in path.stem else [])
    for path in sorted(ROOT.glob("scripts/make_*.py"))
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_committed_tables_are_what_their_script_writes(script):
    code = f"import {script}; print({script}.render(), end='')"
    written = python("-X", "utf8", "-c", code, cwd=ROOT / "scripts")
    committed = ROOT / "numbadist" / "_math" / f"{script.removeprefix('make_')}.py"
    assert written.splitlines() == committed.read_text("utf-8").splitlines()
