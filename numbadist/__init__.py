"""Probability distributions for NumPy, with compiled kernels and analytic gradients."""

from numbadist._float_mode import default_mode as _default_mode

with _default_mode():  # modules compute constants as they load
    from numbadist import constraints, random, transforms
    from numbadist._bridges import to_numpyro, to_torch
    from numbadist._catalogue import scipy_compositions as _scipy_compositions  # noqa: F401
    from numbadist._catalogue import scipy_only as _scipy_only  # noqa: F401
    from numbadist._catalogue.argus import Argus
    from numbadist._catalogue.asymmetric_laplace import AsymmetricLaplace
    from numbadist._catalogue.beta_negative_binomial import BetaNegativeBinomial, YuleSimon
    from numbadist._catalogue.beta_prime import BetaPrime, JonesFaddyT
    from numbadist._catalogue.birnbaum_saunders import BirnbaumSaunders
    from numbadist._catalogue.breit_wigner import RelativisticBreitWigner
    from numbadist._catalogue.burr import Burr, Dagum
    from numbadist._catalogue.continuous_poisson import ContinuousPoisson
    from numbadist._catalogue.cruijff import Cruijff
    from numbadist._catalogue.crystal_ball import CrystalBall, DoubleCrystalBall
    from numbadist._catalogue.discrete_laplace import DiscreteLaplace
    from numbadist._catalogue.exponentially_modified_normal import (
        CMSShape,
        ExponentiallyModifiedNormal,
    )
    from numbadist._catalogue.exponentiated_weibull import ExponentiatedWeibull
    from numbadist._catalogue.frechet import Frechet
    from numbadist._catalogue.generalized_gamma import Chi, GeneralizedGamma, Nakagami
    from numbadist._catalogue.generalized_inverse_gaussian import GeneralizedInverseGaussian
    from numbadist._catalogue.generalized_logistic import GeneralizedLogistic
    from numbadist._catalogue.generalized_normal import GeneralizedNormal
    from numbadist._catalogue.gompertz import Gompertz
    from numbadist._catalogue.hypatia import Hypatia
    from numbadist._catalogue.hyperbolic import GeneralizedHyperbolic, NormalInverseGaussian
    from numbadist._catalogue.hyperbolic_secant import HyperbolicSecant
    from numbadist._catalogue.johnson import JohnsonSB, JohnsonSU
    from numbadist._catalogue.kappa import Kappa
    from numbadist._catalogue.kolmogorov import Kolmogorov
    from numbadist._catalogue.landau import Landau
    from numbadist._catalogue.levy_stable import LevyStable
    from numbadist._catalogue.log_logistic import LogLogistic
    from numbadist._catalogue.log_uniform import LogUniform
    from numbadist._catalogue.maxwell import Maxwell
    from numbadist._catalogue.moyal import Moyal
    from numbadist._catalogue.noncentral_hypergeometric import (
        FisherNoncentralHypergeometric,
        WalleniusNoncentralHypergeometric,
    )
    from numbadist._catalogue.noncentral_t import NoncentralT
    from numbadist._catalogue.novosibirsk import Novosibirsk
    from numbadist._catalogue.pearson_iii import PearsonIII
    from numbadist._catalogue.raised_cosine import RaisedCosine
    from numbadist._catalogue.rice import Rice
    from numbadist._catalogue.skellam import Skellam
    from numbadist._catalogue.skew_normal import SkewNormal
    from numbadist._catalogue.trapezoidal import Trapezoidal
    from numbadist._catalogue.truncated_exponential import TruncatedExponential
    from numbadist._catalogue.tsallis import QGaussian, Tsallis
    from numbadist._catalogue.tweedie import Tweedie
    from numbadist._catalogue.voigt import Voigt
    from numbadist._catalogue.zipfian import Zipfian
    from numbadist._core.distribution import Distribution
    from numbadist._defined.check import check_family
    from numbadist._defined.family import Family
    from numbadist._defined.parameter import Parameter
    from numbadist._engine.cpu.threads import get_num_threads, set_num_threads
    from numbadist._families import divergences as _divergences  # noqa: F401
    from numbadist._families.continuous.beta import Beta
    from numbadist._families.continuous.cauchy import Cauchy
    from numbadist._families.continuous.chi2 import Chi2
    from numbadist._families.continuous.complex_normal import ComplexNormal
    from numbadist._families.continuous.continuous_bernoulli import ContinuousBernoulli
    from numbadist._families.continuous.exponential import Exponential
    from numbadist._families.continuous.fisher_snedecor import FisherSnedecor
    from numbadist._families.continuous.gamma import Gamma
    from numbadist._families.continuous.generalized_extreme_value import GeneralizedExtremeValue
    from numbadist._families.continuous.generalized_pareto import GeneralizedPareto
    from numbadist._families.continuous.gumbel import Gumbel
    from numbadist._families.continuous.half_cauchy import HalfCauchy
    from numbadist._families.continuous.half_normal import HalfNormal
    from numbadist._families.continuous.histogram import Histogram
    from numbadist._families.continuous.inverse_gamma import InverseGamma
    from numbadist._families.continuous.inverse_gaussian import InverseGaussian
    from numbadist._families.continuous.kumaraswamy import Kumaraswamy
    from numbadist._families.continuous.laplace import Laplace
    from numbadist._families.continuous.log_normal import LogNormal
    from numbadist._families.continuous.logistic import Logistic
    from numbadist._families.continuous.logit_relaxed_bernoulli import LogitRelaxedBernoulli
    from numbadist._families.continuous.noncentral_chi2 import NoncentralChi2
    from numbadist._families.continuous.noncentral_f import NoncentralF
    from numbadist._families.continuous.normal import Normal
    from numbadist._families.continuous.pareto import Pareto
    from numbadist._families.continuous.rayleigh import Rayleigh
    from numbadist._families.continuous.relaxed_bernoulli import RelaxedBernoulli
    from numbadist._families.continuous.student_t import StudentT
    from numbadist._families.continuous.triangular import Triangular
    from numbadist._families.continuous.truncated_normal import TruncatedNormal
    from numbadist._families.continuous.uniform import Uniform
    from numbadist._families.continuous.von_mises import VonMises
    from numbadist._families.continuous.weibull import Weibull
    from numbadist._families.discrete.bernoulli import Bernoulli
    from numbadist._families.discrete.beta_binomial import BetaBinomial
    from numbadist._families.discrete.binomial import Binomial
    from numbadist._families.discrete.categorical import Categorical
    from numbadist._families.discrete.discrete_uniform import DiscreteUniform
    from numbadist._families.discrete.empirical import Empirical
    from numbadist._families.discrete.geometric import Geometric
    from numbadist._families.discrete.hypergeometric import Hypergeometric
    from numbadist._families.discrete.log_series import LogSeries
    from numbadist._families.discrete.negative_binomial import NegativeBinomial
    from numbadist._families.discrete.negative_binomial2 import NegativeBinomial2
    from numbadist._families.discrete.poisson import Poisson
    from numbadist._families.discrete.poisson_binomial import PoissonBinomial
    from numbadist._families.discrete.zipf import Zipf
    from numbadist._families.multivariate.dirichlet import Dirichlet
    from numbadist._families.multivariate.dirichlet_multinomial import DirichletMultinomial
    from numbadist._families.multivariate.exp_relaxed import ExpRelaxedCategorical
    from numbadist._families.multivariate.hypergeometric import MultivariateHypergeometric
    from numbadist._families.multivariate.inverse_wishart import InverseWishart
    from numbadist._families.multivariate.lkj import LKJ
    from numbadist._families.multivariate.lkj_cholesky import LKJCholesky
    from numbadist._families.multivariate.logistic_normal import LogisticNormal
    from numbadist._families.multivariate.low_rank_normal import LowRankMultivariateNormal
    from numbadist._families.multivariate.matrix_normal import MatrixNormal
    from numbadist._families.multivariate.multinomial import Multinomial
    from numbadist._families.multivariate.multivariate_normal import MultivariateNormal
    from numbadist._families.multivariate.one_hot import (
        OneHotCategorical,
        OneHotCategoricalStraightThrough,
    )
    from numbadist._families.multivariate.relaxed_one_hot import RelaxedOneHotCategorical
    from numbadist._families.multivariate.student_t import MultivariateStudentT
    from numbadist._families.multivariate.von_mises_fisher import VonMisesFisher
    from numbadist._families.multivariate.wishart import Wishart
    from numbadist._fit.linear import Linear
    from numbadist._fit.result import FitResult
    from numbadist._from_scipy import from_scipy
    from numbadist._gradcheck import gradcheck
    from numbadist._in_kernel import teach_numba as _teach_numba
    from numbadist._kl import grad_kl_divergence, kl_divergence, register_kl
    from numbadist._kl import register_mixed as _register_mixed
    from numbadist._wrappers import divergences as _wrapper_divergences  # noqa: F401
    from numbadist._wrappers.censored import Censored
    from numbadist._wrappers.copulas import GaussianCopula, StudentTCopula
    from numbadist._wrappers.fitting import fit
    from numbadist._wrappers.independent import Independent
    from numbadist._wrappers.mixture import MixtureSameFamily
    from numbadist._wrappers.transformed import TransformedDistribution
    from numbadist._wrappers.truncated import Truncated
    from numbadist._wrappers.unlike_mixture import Mixture
    from numbadist._wrappers.zero_inflated import ZeroInflated
    from numbadist.random import Generator, default_rng, seed
    from numbadist.random._states import stream
    from numbadist.transforms import (
        AbsTransform,
        AffineTransform,
        CatTransform,
        ComposeTransform,
        CorrCholeskyTransform,
        CumulativeDistributionTransform,
        ExpTransform,
        IndependentTransform,
        LowerCholeskyTransform,
        PositiveDefiniteTransform,
        PowerTransform,
        ReshapeTransform,
        SigmoidTransform,
        SoftmaxTransform,
        SoftplusTransform,
        StackTransform,
        StickBreakingTransform,
        TanhTransform,
        Transform,
        identity_transform,
    )
    from numbadist.transforms._registry import biject_to, transform_to

__version__ = "0.4.0"
__all__ = [
    "LKJ",
    "AbsTransform",
    "AffineTransform",
    "Argus",
    "AsymmetricLaplace",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "BirnbaumSaunders",
    "Burr",
    "CMSShape",
    "CatTransform",
    "Categorical",
    "Cauchy",
    "Censored",
    "Chi",
    "Chi2",
    "ComplexNormal",
    "ComposeTransform",
    "ContinuousBernoulli",
    "ContinuousPoisson",
    "CorrCholeskyTransform",
    "Cruijff",
    "CrystalBall",
    "CumulativeDistributionTransform",
    "Dagum",
    "Dirichlet",
    "DirichletMultinomial",
    "DiscreteLaplace",
    "DiscreteUniform",
    "Distribution",
    "DoubleCrystalBall",
    "Empirical",
    "ExpRelaxedCategorical",
    "ExpTransform",
    "Exponential",
    "ExponentiallyModifiedNormal",
    "ExponentiatedWeibull",
    "Family",
    "FisherNoncentralHypergeometric",
    "FisherSnedecor",
    "FitResult",
    "Frechet",
    "Gamma",
    "GaussianCopula",
    "GeneralizedExtremeValue",
    "GeneralizedGamma",
    "GeneralizedHyperbolic",
    "GeneralizedInverseGaussian",
    "GeneralizedLogistic",
    "GeneralizedNormal",
    "GeneralizedPareto",
    "Generator",
    "Geometric",
    "Gompertz",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "Histogram",
    "Hypatia",
    "HyperbolicSecant",
    "Hypergeometric",
    "Independent",
    "IndependentTransform",
    "InverseGamma",
    "InverseGaussian",
    "InverseWishart",
    "JohnsonSB",
    "JohnsonSU",
    "JonesFaddyT",
    "Kappa",
    "Kolmogorov",
    "Kumaraswamy",
    "LKJCholesky",
    "Landau",
    "Laplace",
    "LevyStable",
    "Linear",
    "LogLogistic",
    "LogNormal",
    "LogSeries",
    "LogUniform",
    "Logistic",
    "LogisticNormal",
    "LogitRelaxedBernoulli",
    "LowRankMultivariateNormal",
    "LowerCholeskyTransform",
    "MatrixNormal",
    "Maxwell",
    "Mixture",
    "MixtureSameFamily",
    "Moyal",
    "Multinomial",
    "MultivariateHypergeometric",
    "MultivariateNormal",
    "MultivariateStudentT",
    "Nakagami",
    "NegativeBinomial",
    "NegativeBinomial2",
    "NoncentralChi2",
    "NoncentralF",
    "NoncentralT",
    "Normal",
    "NormalInverseGaussian",
    "Novosibirsk",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "Parameter",
    "Pareto",
    "PearsonIII",
    "Poisson",
    "PoissonBinomial",
    "PositiveDefiniteTransform",
    "PowerTransform",
    "QGaussian",
    "RaisedCosine",
    "Rayleigh",
    "RelativisticBreitWigner",
    "RelaxedBernoulli",
    "RelaxedOneHotCategorical",
    "ReshapeTransform",
    "Rice",
    "SigmoidTransform",
    "Skellam",
    "SkewNormal",
    "SoftmaxTransform",
    "SoftplusTransform",
    "StackTransform",
    "StickBreakingTransform",
    "StudentT",
    "StudentTCopula",
    "TanhTransform",
    "Transform",
    "TransformedDistribution",
    "Trapezoidal",
    "Triangular",
    "Truncated",
    "TruncatedExponential",
    "TruncatedNormal",
    "Tsallis",
    "Tweedie",
    "Uniform",
    "Voigt",
    "VonMises",
    "VonMisesFisher",
    "WalleniusNoncentralHypergeometric",
    "Weibull",
    "Wishart",
    "YuleSimon",
    "ZeroInflated",
    "Zipf",
    "Zipfian",
    "biject_to",
    "check_family",
    "constraints",
    "default_rng",
    "fit",
    "from_scipy",
    "get_num_threads",
    "grad_kl_divergence",
    "gradcheck",
    "identity_transform",
    "kl_divergence",
    "random",
    "register_kl",
    "seed",
    "set_num_threads",
    "stream",
    "to_numpyro",
    "to_torch",
    "transform_to",
    "transforms",
]

_register_mixed()
_teach_numba()
