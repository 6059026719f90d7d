"""The laws of counts under NumPy's names and conventions."""

from numbadist._core.domains import POSITIVE, PROBABILITY, Domain
from numbadist._core.law import Parameterization
from numbadist._families.discrete import binomial, log_series, negative_binomial, zipf
from numbadist._families.discrete.counts import BELOW_ONE, COUNT
from numbadist._families.discrete.hypergeometric import urn_form

BINOMIAL = Parameterization(
    binomial.LAW, {"n": COUNT, "p": PROBABILITY}, flags=(False,), owner="Generator.binomial"
)
NEGATIVE_BINOMIAL = negative_binomial.form_by(
    negative_binomial.BY_COMPLEMENT,
    {"n": POSITIVE, "p": Domain("from 1e-300 to 1", 1e-300, 1.0)},
    "Generator.negative_binomial",
)
HYPERGEOMETRIC = urn_form(("ngood", "nbad", "nsample"), "Generator.hypergeometric")
ZIPF = Parameterization(zipf.LAW, {"a": zipf.POWER}, flags=(True,), owner="Generator.zipf")
LOGSERIES = Parameterization(log_series.LAW, {"p": BELOW_ONE}, owner="Generator.logseries")
