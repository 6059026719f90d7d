"""No entry of any table errs by more than TOLERANCE × max(1, condition number)."""

import numpy as np
import pytest

from tests.sweep.forms import FORMS
from tests.sweep.table import DIRECTORY, TOLERANCE, Table, results

OVER_FORMS = [
    pytest.param(form, id=form.name, marks=[] if form.representative else [pytest.mark.exhaustive])
    for form in FORMS
]


@pytest.mark.parametrize("form", OVER_FORMS)
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_sweep(form, precision):
    table = form.table() if precision == "float64" else form.table().narrowed()
    misses = []
    for method in table.exact:
        got = results(form.build, table, method)
        errors = table.errors(method, got) / TOLERANCE[got.dtype.type]
        worst = np.unravel_index(np.nanargmax(errors), errors.shape)
        if errors[worst] > 1:
            misses.append(
                f"{table.describe(method, worst)} is {got[worst]}, not"
                f" {table.exact[method][worst]}: {errors[worst]:.2g} times the tolerance"
            )
    assert not misses, "\n".join(misses)


def test_every_form_has_a_table_of_its_methods():
    assert {path.stem for path in DIRECTORY.iterdir()} == {form.name for form in FORMS}
    for form in FORMS:
        assert set(form.table().exact) == set(form.methods), form.name


@pytest.mark.parametrize(
    ("got", "exact", "condition", "error"),
    [
        (1 + 2.0**-40, 1.0, 4.0, 2.0**-42),
        (0.0, 1e-300, 1.0, 1.0),
        (np.nan, 1.0, 1e9, np.inf),
        (1e308, np.inf, 1.0, np.inf),
        (np.inf, 1e308, 1.0, np.inf),
        (-np.inf, -np.inf, 1.0, 0.0),
    ],
)
def test_the_measure_notices_each_kind_of_error(got, exact, condition, error):
    table = Table({}, {}, {"mean": np.array([exact])}, {"mean": np.array([condition])})
    assert table.errors("mean", np.array([got]))[0] == error
