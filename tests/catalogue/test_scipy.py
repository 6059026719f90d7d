"""SciPy's laws that the catalogue stands for."""

import warnings

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose
from scipy import stats

import numbadist as nd
from numbadist._core.scipy_names import BY_NAME

SHAPES = {
    "alpha": (3.5,), "anglit": (), "argus": (1.3,), "betanbinom": (5, 9.0, 3.0),
    "betaprime": (2.5, 6.0), "boltzmann": (0.4, 9), "bradford": (2.0,), "burr": (5.0, 0.7),
    "burr12": (3.0, 2.0), "chi": (3.5,), "cosine": (), "crystalball": (1.2, 6.0), "dgamma": (1.4,),
    "dlaplace": (0.6,), "dpareto_lognorm": (0.3, 0.8, 5.0, 2.0), "dweibull": (1.8,),
    "exponnorm": (1.5,), "exponpow": (2.7,), "exponweib": (2.5, 1.7), "fatiguelife": (0.5,),
    "fisk": (5.0,), "foldcauchy": (2.0,), "foldnorm": (1.5,), "gausshyper": (2.0, 3.0, 1.5, 2.0),
    "genexpon": (0.5, 1.5, 2.0), "gengamma": (4.5, -1.3), "genhalflogistic": (0.6,),
    "genhyperbolic": (1.0, 2.0, 0.7), "geninvgauss": (0.7, 1.5), "genlogistic": (2.5,),
    "gennorm": (1.6,), "gompertz": (0.3,), "halfgennorm": (0.8,), "halflogistic": (),
    "hypsecant": (), "invweibull": (5.0,), "jf_skew_t": (4.0, 2.5), "johnsonsb": (0.7, 1.2),
    "johnsonsu": (-0.7, 1.8), "kappa3": (2.5,), "kappa4": (0.3, 0.1), "kstwobign": (), "landau": (),
    "laplace_asymmetric": (0.6,), "levy_l": (), "levy_stable": (1.0, 0.4), "loggamma": (0.4,),
    "loglaplace": (3.2,), "loguniform": (0.5, 20.0), "maxwell": (), "mielke": (3.0, 4.5),
    "moyal": (), "nakagami": (2.5,), "nchypergeom_fisher": (50, 20, 15, 2.5),
    "nchypergeom_wallenius": (50, 20, 15, 2.5), "nct": (7.0, -1.2), "nhypergeom": (20, 7, 4),
    "norminvgauss": (2.0, 0.7), "pearson3": (-0.8,), "planck": (0.4,), "powerlognorm": (2.5, 0.4),
    "powernorm": (2.5,), "rdist": (1.6,), "recipinvgauss": (0.6,), "reciprocal": (0.5, 20.0),
    "rel_breitwigner": (6.0,), "rice": (1.3,), "semicircular": (), "skellam": (4.0, 2.5),
    "skewcauchy": (0.5,), "skewnorm": (3.0,), "trapezoid": (0.2, 0.7), "truncexpon": (4.0,),
    "truncpareto": (1.8, 5.0), "truncweibull_min": (2.5, 0.25, 1.75), "vonmises_line": (2.0,),
    "wrapcauchy": (0.4,), "yulesimon": (5.5,), "zipfian": (1.2, 50),
}  # fmt: skip
LEFT_OUT = {"irwinhall", "ksone", "kstwo", "studentized_range", "tukeylambda"}


@pytest.mark.skipif(not scipy.__version__.startswith("1.17"), reason="its families change")
def test_the_families_of_scipy_that_are_left_out():
    kinds = stats.rv_continuous | stats.rv_discrete
    theirs = {name for name, value in vars(stats).items() if isinstance(value, kinds)}
    # poisson_binom's parameter is a vector, so it is converted apart.
    assert theirs - BY_NAME.keys() - {"poisson_binom"} == LEFT_OUT


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n == "burr12" else pytest.mark.exhaustive) for n in SHAPES]
)
def test_the_density_is_scipy_s_with_any_loc_and_scale(name):
    if (family := getattr(stats, name, None)) is None:
        pytest.skip("this SciPy lacks the family")
    discrete = isinstance(family, stats.rv_discrete)
    frozen = family(*SHAPES[name], loc=2) if discrete else family(*SHAPES[name], -2.0, 0.3)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # SciPy's own quadrature complains
        x = frozen.rvs(5, random_state=0)
        # Its levy_stable.logpdf lacks the shift at α = 1 that its pdf and its draws have.
        expected = frozen.pmf(x) if discrete else frozen.pdf(x)
    error_of_scipy = 1e-8 if name == "kstwobign" else 1e-9  # as mpmath shows
    assert_allclose(nd.from_scipy(frozen).prob(x), expected, rtol=error_of_scipy)


@pytest.mark.exhaustive
def test_a_stable_law_in_nolan_s_continuous_parameterization():
    frozen = stats.levy_stable(1.5, 0.4, 1.0, 2.0)
    frozen.dist.parameterization = "S0"
    assert nd.from_scipy(frozen).loc == pytest.approx(1.0 - 0.8 * np.tan(0.75 * np.pi))
