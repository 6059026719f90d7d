"""The methods of `Generator`, as functions on the default generator."""

from numbadist._rng.keys import DEFAULT_KEY as _DEFAULT_KEY
from numbadist._rng.keys import Seed as _Seed
from numbadist.random._generator import Generator, default_rng

__all__ = [
    "Generator",
    "categorical",
    "choice_with_mask",
    "default_rng",
    "dropout_mask",
    "exponential",
    "gamma",
    "integers",
    "laplace",
    "normal",
    "poisson",
    "random",
    "seed",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "states",
    "uniform",
]


def seed(seed: _Seed = None) -> None:
    """Seed the default generator, which then draws as `default_rng(seed)` does."""
    _DEFAULT_KEY.reseed(seed)


_default = Generator._with_key(_DEFAULT_KEY)

categorical = _default.categorical
choice_with_mask = _default.choice_with_mask
dropout_mask = _default.dropout_mask
exponential = _default.exponential
gamma = _default.gamma
integers = _default.integers
laplace = _default.laplace
normal = _default.normal
poisson = _default.poisson
random = _default.random
standard_exponential = _default.standard_exponential
standard_gamma = _default.standard_gamma
standard_normal = _default.standard_normal
states = _default.states
uniform = _default.uniform
