"""Faults that a sweep has found, at points that the stored tables need not visit."""

import numpy as np
import pytest
from mpmath import mp

import numbadist as nd
from tests.exact import DIGITS
from tests.sweep.forms import FORMS
from tests.sweep.reference import Reference
from tests.sweep.table import TAILS

pytestmark = pytest.mark.exhaustive
FORM_NAMED = {form.name: form for form in FORMS}

# A probability near the ends of the floats, whose condition number is near 1.
FAR = [
    ("Gamma-rate", (1e-6, 3.0), [1.1e-305, 3e-300, 7e-290]),
    ("Chi2-df", (3e-5,), [1.1e-305, 3e-300, 7e-290]),
    ("InverseGamma-rate", (1e-5, 3.0), [1.1e295, 3e280, 7e290]),
    ("Beta-concentration0", (1e-5, 30.0), [1.1e-305, 3e-300, 7e-290]),
    ("FisherSnedecor-df2", (1e-5, 3e-4), [1.1e-305, 3e-300, 7e290]),
    ("StudentT-scale", (1e-4, 0.0, 3.0), [1.1e295, -3e280, 7e290]),
    ("StudentT-scale", (3.0, 0.0, 3e-300), [0.0, 1e-300, -2e-300]),
    ("Weibull-concentration", (3.0, 1e-5), [1.1e-305, 3e-300, 7e290]),
    ("GeneralizedPareto-concentration", (0.0, 3.0, 1e5), [1.1e295, 3e280, 7e290]),
    ("Hypergeometric-total_count", (10**9, 3 * 10**9, 10**9), [249_570_000, 250_420_001]),
    ("Hypergeometric-total_count", (500, 700, 520), [1, 9, 30, 480, 490]),
    ("Geometric-logits", (1e-7,), [777, 901, 993]),
    ("Binomial-logits", (990, -1e-7), [0, 3, 980]),
    ("Binomial-logits", (10**15, 1e-9), [500_000_000_000_000, 500_000_300_000_001]),
    ("NegativeBinomial-logits", (0.01, 1e-7), [777, 901, 970]),
    ("NegativeBinomial-logits", (2.0**40, -1e-9), [2**40 + 10**7]),
    ("Multinomial-logits", (10**12, [1e-9, 0.0]), [[500_003_000_000, 499_997_000_000]]),
]


@pytest.mark.parametrize(("name", "values", "points"), FAR, ids=[row[0] for row in FAR])
def test_a_well_conditioned_value_keeps_its_digits(name, values, points):
    form = FORM_NAMED[name]
    params = dict(zip(form.names, values, strict=True))
    d = form.build(**{name: [value] for name, value in params.items()})
    methods = [method for method in ("log_prob", "prob", *TAILS[:2]) if method in form.methods]
    got = {method: getattr(d, method)(np.array(points, float)[:, None]) for method in methods}
    with mp.workdps(DIGITS):
        reference = Reference(form.exact, params, form.discrete)
        for i, x in enumerate(points):
            for method, (exact, condition) in reference.at(x, methods).items():
                tolerance = 5e-14 * condition * abs(exact)
                assert abs(got[method][i, 0] - exact) <= tolerance, (method, x)


def test_NoncentralChi2_gradient_at_a_huge_noncentrality():
    """With one degree of freedom, the law is that of (Z + √λ)²."""
    x, noncentrality = 2.0**50 + np.array([-3e8, -1e6, 2e7]), 2.0**50
    expected = 0.5 * (x - noncentrality) / (np.sqrt(x * noncentrality) + noncentrality)
    got = nd.NoncentralChi2(1.0, noncentrality).grad_log_prob(x)["noncentrality"]
    np.testing.assert_allclose(got, expected, rtol=1e-12)


@pytest.mark.parametrize("family", [nd.MultivariateNormal, nd.MultivariateStudentT, nd.Wishart])
def test_a_scale_tril_whose_inverse_overflows_is_refused(family):
    leading = {nd.Wishart: [3.0], nd.MultivariateStudentT: [3.0, [0, 0]]}.get(family, [[0, 0]])
    with pytest.raises(ValueError, match="scale_tril must be a matrix whose inverse is finite"):
        family(*leading, scale_tril=[[1e-200, 0.0], [1.0, 1e-200]])
