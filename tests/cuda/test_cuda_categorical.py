"""Tables of a Categorical's tails are made and read on the device."""

import numpy as np
import pytest

import numbadist as nd
from tests.cases import TAILS
from tests.cuda.test_cuda_compile import compile_launched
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


@pytest.mark.exhaustive
def test_long_rows_of_float32_logits(stand_in, compiler):
    logits = np.random.default_rng(0).normal(size=(2, 1100)).astype(np.float32)
    there, here = (nd.Categorical(logits=logits, device=device) for device in ("cuda", "cpu"))
    assert_same(there.log_prob(7), here.log_prob(7))
    assert_same(there.entropy(), here.entropy())
    assert list(compile_launched(stand_in, compiler))
