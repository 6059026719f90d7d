"""The laws of counts under NumPy's names and conventions."""

from numbadist._core.domains import POSITIVE, PROBABILITY, Domain
from numbadist._core.law import Parameterization
from numbadist._families.discrete import binomial, hypergeometric, log_series, zipf
from numbadist._families.discrete.counts import BELOW_ONE, COUNT
from numbadist._families.discrete.negative_binomial import formulas as negative_binomial

BINOMIAL = Parameterization(
    binomial.LAW, {"n": COUNT, "p": PROBABILITY}, flags=(False,), owner="Generator.binomial"
)
NEGATIVE_BINOMIAL = Parameterization(
    negative_binomial.LAW,
    {"n": POSITIVE, "p": Domain("from 1e-300 to 1", 1e-300, 1.0)},
    flags=(negative_binomial.BY_COMPLEMENT,),
    relation=negative_binomial.mean_rule(negative_binomial.BY_COMPLEMENT, "n"),
    owner="Generator.negative_binomial",
)
HYPERGEOMETRIC = Parameterization(
    hypergeometric.LAW,
    {"ngood": COUNT, "nbad": COUNT, "nsample": COUNT},
    relation=hypergeometric.urn_rule("ngood", "nbad", "nsample"),
    owner="Generator.hypergeometric",
)
ZIPF = Parameterization(zipf.LAW, {"a": zipf.POWER}, flags=(True,), owner="Generator.zipf")
LOGSERIES = Parameterization(log_series.LAW, {"p": BELOW_ONE}, owner="Generator.logseries")
