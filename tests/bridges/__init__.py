import importlib
import os
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


def library(name):
    """A package that only the bridges need. CI sets the variable, so that nothing is skipped."""
    if os.environ.get("NUMBADIST_TEST_BRIDGES"):
        return importlib.import_module(name)
    return pytest.importorskip(name)
