"""The methods of `Generator`, as functions on the default generator."""

from numbadist._rng.keys import DEFAULT_KEY as _DEFAULT_KEY
from numbadist._rng.keys import Seed as _Seed
from numbadist.random._generator import Generator, default_rng

__all__ = [
    "Generator",
    "beta",
    "binomial",
    "bytes",
    "categorical",
    "chisquare",
    "choice",
    "choice_with_mask",
    "default_rng",
    "dirichlet",
    "dropout_mask",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "gumbel",
    "hypergeometric",
    "integers",
    "laplace",
    "logistic",
    "lognormal",
    "logseries",
    "multinomial",
    "multivariate_hypergeometric",
    "multivariate_normal",
    "negative_binomial",
    "noncentral_chisquare",
    "noncentral_f",
    "normal",
    "pareto",
    "permutation",
    "permuted",
    "poisson",
    "power",
    "random",
    "rayleigh",
    "resample",
    "seed",
    "shuffle",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "states",
    "stream_key",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
    "zipf",
]


def seed(seed: _Seed = None) -> None:
    """Seed the default generator, which then draws as `default_rng(seed)` does.

    Distributions use the default generator when they are given no `rng`, and the functions of
    `nd.random` are its methods.

    Parameters
    ----------
    seed : int or SeedSequence, optional
        The seed. The default is fresh entropy from the operating system.
    """
    _DEFAULT_KEY.reseed(seed)


_default = Generator._with_key(_DEFAULT_KEY)

beta = _default.beta
binomial = _default.binomial
bytes = _default.bytes
categorical = _default.categorical
chisquare = _default.chisquare
choice = _default.choice
choice_with_mask = _default.choice_with_mask
dirichlet = _default.dirichlet
dropout_mask = _default.dropout_mask
exponential = _default.exponential
f = _default.f
gamma = _default.gamma
geometric = _default.geometric
gumbel = _default.gumbel
hypergeometric = _default.hypergeometric
integers = _default.integers
laplace = _default.laplace
logistic = _default.logistic
lognormal = _default.lognormal
logseries = _default.logseries
multinomial = _default.multinomial
multivariate_hypergeometric = _default.multivariate_hypergeometric
multivariate_normal = _default.multivariate_normal
negative_binomial = _default.negative_binomial
noncentral_chisquare = _default.noncentral_chisquare
noncentral_f = _default.noncentral_f
normal = _default.normal
pareto = _default.pareto
permutation = _default.permutation
permuted = _default.permuted
poisson = _default.poisson
power = _default.power
random = _default.random
rayleigh = _default.rayleigh
resample = _default.resample
shuffle = _default.shuffle
standard_cauchy = _default.standard_cauchy
standard_exponential = _default.standard_exponential
standard_gamma = _default.standard_gamma
standard_normal = _default.standard_normal
standard_t = _default.standard_t
states = _default.states
stream_key = _default.stream_key
triangular = _default.triangular
uniform = _default.uniform
vonmises = _default.vonmises
wald = _default.wald
weibull = _default.weibull
zipf = _default.zipf
