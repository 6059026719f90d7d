"""Tables of a Categorical's tails are made and read on the device."""

import pytest

import numbadist as nd
from tests.cases import TAILS
from tests.cuda.test_cuda_parity import assert_same
from tests.families.test_categorical import LEVELS, LOGITS, VALUES


def results(device):
    d = nd.Categorical(logits=LOGITS, device=device)
    points = {name: LEVELS if name in ("icdf", "isf") else VALUES for name in TAILS}
    return [getattr(d, name)(x[:, None]) for name, x in points.items()]


@pytest.mark.exhaustive
@pytest.mark.usefixtures("gpu")
def test_tables_of_tails():
    for found, expected in zip(results("cuda"), results("cpu"), strict=True):
        assert_same(found, expected)
