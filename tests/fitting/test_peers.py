"""The same estimates and errors as lifelines and statsmodels, where those are installed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import numbadist as nd

pytestmark = [pytest.mark.exhaustive, pytest.mark.filterwarnings("ignore")]
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 2)), columns=["a", "b"])


def test_lifelines_on_intervals_with_late_entry():
    lifelines = pytest.importorskip("lifelines")
    life = nd.Weibull(np.exp(2 + FRAME.to_numpy() @ [0.4, -0.3]), 1.6).sample(rng=0)
    low = np.floor(life) + 0.01
    rows = FRAME.assign(low=low, high=low + 1, entry=low / 3)
    theirs = lifelines.WeibullAFTFitter().fit_interval_censoring(
        rows, "low", "high", entry_col="entry"
    )
    ours = nd.Weibull.fit(low, upper=low + 1, truncation=(low / 3, None), scale=nd.Linear(FRAME))
    order = ["Intercept", "a", "b"]
    assert ours.log_likelihood == pytest.approx(theirs.log_likelihood_, abs=1e-4)
    assert_allclose(ours.params["scale"], theirs.params_["lambda_"][order], atol=1e-3)
    assert_allclose(ours.stderr["scale"], theirs.standard_errors_["lambda_"][order], rtol=1e-3)


def test_statsmodels_on_zero_inflated_counts():
    sm = pytest.importorskip("statsmodels.api")
    counts = nd.NegativeBinomial2(np.exp(1 + FRAME.to_numpy() @ [0.4, -0.3]), 2.0)
    y, design = nd.ZeroInflated(counts, 0.3).sample(rng=0), sm.add_constant(FRAME.to_numpy())
    theirs = sm.ZeroInflatedNegativeBinomialP(y, design, design).fit(maxiter=500, gtol=1e-8, disp=0)
    linear = {"d.loc": nd.Linear(FRAME), "gate": nd.Linear(FRAME)}
    ours = nd.fit(nd.ZeroInflated(nd.NegativeBinomial2(1.0, 1.0), 0.5), y, fixed=linear)
    assert (ours.log_likelihood, ours.aic) == pytest.approx((theirs.llf, theirs.aic), abs=1e-6)
    assert_allclose(np.r_[ours.params["gate"], ours.params["d.loc"]], theirs.params[:6], atol=1e-5)
    assert_allclose(np.r_[ours.stderr["gate"], ours.stderr["d.loc"]], theirs.bse[:6], rtol=1e-3)
