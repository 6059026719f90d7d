"""A kernel is keyed by what it computes."""

import numba
import numpy as np
import pytest

import numbadist as nd
from tests.processes import COMPILING, run

SLOPE = 1.0
SETTINGS = {"offset": 0.0}


def defined(formula):
    """As a notebook's cell does, each time that it is run."""
    namespace = {"nd": nd, "np": np}
    source = f"""
class Normal(nd.Family):
    loc = nd.Parameter(default=0.0)
    scale = nd.Parameter(nd.constraints.positive, default=1.0)
    support = nd.constraints.real

    def _log_prob(self, x):
        return {formula}
"""
    exec(source, namespace)
    return namespace["Normal"]


def test_a_class_defined_again_under_a_built_in_s_name():
    built_in = nd.Normal().log_prob(2.0)
    first, second = defined("-abs(x - self.loc)"), defined("-abs(x - self.loc) * 3")
    assert (first().log_prob(2.0), second().log_prob(2.0)) == (-2.0, -6.0)
    assert nd.Normal().log_prob(2.0) == built_in
    assert defined("-abs(x - self.loc)")()._form is first()._form

    @numba.njit
    def compiled(d):
        return d.log_prob(2.0), first().log_prob(2.0), second().log_prob(2.0)

    assert compiled(second()) == (-6.0, -2.0, -6.0)
    assert compiled(first()) == (-2.0, -2.0, -6.0)


def test_a_changed_global_reaches_the_laws_made_after_it(monkeypatch):
    class Mine(nd.Family):
        support = nd.constraints.real

        def _log_prob(self, x):
            return SETTINGS["offset"] - SLOPE * x

    before = Mine()
    monkeypatch.setitem(globals(), "SLOPE", 2.0)
    steeper = Mine()
    monkeypatch.setitem(SETTINGS, "offset", 10.0)
    assert [d.log_prob(1.0) for d in (before, steeper, Mine())] == [-1.0, -2.0, 8.0]
    Mine._log_prob = lambda self, x: x
    assert Mine()._form is not before._form


SCRIPT = f"""
    import numpy as np
    import numbadist as nd
    from numbadist._compiler import native

    compiled, original = [], native.compile_function
    native.compile_function = lambda name, *rest: compiled.append(name) or original(name, *rest)
    {COMPILING}
    SCALE = {{}}

    class Mine(nd.Family):
        support = nd.constraints.real

        def _log_prob(self, x):
            return -abs(x) / SCALE

    print(Mine().log_prob(6.0), sum("Mine" in name for name in compiled))
"""


@pytest.mark.exhaustive
def test_a_new_process_loads_an_unchanged_formula_and_compiles_an_edited_one(tmp_path):
    results = [
        run(SCRIPT.format(scale), NUMBA_CACHE_DIR=tmp_path, PYTHONHASHSEED=seed)
        for seed, scale in enumerate([2.0, 2.0, 3.0])
    ]
    assert results == ["-3.0 1", "-3.0 0", "-2.0 1"]
