"""Probability distributions for NumPy, with compiled kernels and analytic gradients."""

from numbadist import _families, constraints, random
from numbadist._core.distribution import Distribution
from numbadist._engine.cpu.threads import get_num_threads, set_num_threads
from numbadist._families.continuous import *  # noqa: F403
from numbadist._families.continuous.beta import Beta
from numbadist._families.continuous.cauchy import Cauchy
from numbadist._families.continuous.chi2 import Chi2
from numbadist._families.continuous.complex_normal import ComplexNormal
from numbadist._families.continuous.exponential import Exponential
from numbadist._families.continuous.fisher_snedecor import FisherSnedecor
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._families.continuous.half_cauchy import HalfCauchy
from numbadist._families.continuous.half_normal import HalfNormal
from numbadist._families.continuous.inverse_gamma import InverseGamma
from numbadist._families.continuous.laplace import Laplace
from numbadist._families.continuous.log_normal import LogNormal
from numbadist._families.continuous.logistic import Logistic
from numbadist._families.continuous.noncentral_chi2 import NoncentralChi2
from numbadist._families.continuous.noncentral_f import NoncentralF
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.pareto import Pareto
from numbadist._families.continuous.rayleigh import Rayleigh
from numbadist._families.continuous.student_t import StudentT
from numbadist._families.continuous.uniform import Uniform
from numbadist._families.continuous.weibull import Weibull
from numbadist._families.discrete import *  # noqa: F403
from numbadist._families.discrete.bernoulli import Bernoulli
from numbadist._families.discrete.categorical import Categorical
from numbadist._families.discrete.discrete_uniform import DiscreteUniform
from numbadist._families.discrete.geometric import Geometric
from numbadist._families.discrete.poisson import Poisson
from numbadist._families.multivariate import *  # noqa: F403
from numbadist._families.wrappers import *  # noqa: F403
from numbadist._gradcheck import gradcheck
from numbadist._in_kernel import teach_numba as _teach_numba
from numbadist.random import Generator, default_rng, seed

__version__ = "0.1.0"

__all__ = [
    "Bernoulli",
    "Beta",
    "Categorical",
    "Cauchy",
    "Chi2",
    "ComplexNormal",
    "DiscreteUniform",
    "Distribution",
    "Exponential",
    "FisherSnedecor",
    "Gamma",
    "Generator",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "InverseGamma",
    "Laplace",
    "LogNormal",
    "Logistic",
    "NoncentralChi2",
    "NoncentralF",
    "Normal",
    "Pareto",
    "Poisson",
    "Rayleigh",
    "StudentT",
    "Uniform",
    "Weibull",
    "constraints",
    "default_rng",
    "get_num_threads",
    "gradcheck",
    "random",
    "seed",
    "set_num_threads",
]
__all__ += _families.continuous.__all__
__all__ += _families.discrete.__all__
__all__ += _families.multivariate.__all__
__all__ += _families.wrappers.__all__

_teach_numba()
