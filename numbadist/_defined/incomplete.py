"""The functions of `scipy.special` that are the tails and quantiles of built-in laws."""

from __future__ import annotations

from numbadist._families.continuous.beta import Beta
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.student_t import StudentT
from numbadist._tracing.functions import define
from numbadist._tracing.surroundings import law_of

define("gammainc", lambda a, x: law_of(Gamma, a, 1.0).cdf(x))
define("gammaincc", lambda a, x: law_of(Gamma, a, 1.0).sf(x))
define("gammaincinv", lambda a, p: law_of(Gamma, a, 1.0).icdf(p))
define("gammainccinv", lambda a, p: law_of(Gamma, a, 1.0).isf(p))
define("betainc", lambda a, b, x: law_of(Beta, a, b).cdf(x))
define("betaincc", lambda a, b, x: law_of(Beta, a, b).sf(x))
define("betaincinv", lambda a, b, p: law_of(Beta, a, b).icdf(p))
define("betainccinv", lambda a, b, p: law_of(Beta, a, b).isf(p))
define("stdtr", lambda df, t: law_of(StudentT, df, 0.0, 1.0).cdf(t))
define("stdtrit", lambda df, p: law_of(StudentT, df, 0.0, 1.0).icdf(p))
