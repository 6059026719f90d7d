"""Our laws as those of torch, NumPyro and SciPy. Each library is loaded when it is first wanted."""

from __future__ import annotations

from typing import Any

from numbadist._core.deferral import extension
from numbadist._core.distribution import Distribution
from numbadist._core.parametric import Parametric
from numbadist._registry import built_in_named, is_ours


def to_torch(family: type[Distribution]) -> type[Any]:
    """A family as a subclass of `torch.distributions.Distribution`, with autograd.

    The class takes the family's parameters, as tensors or numbers, and `validate_args`. Beside
    torch's members it has `sf`, `log_cdf`, `log_sf`, `isf` and `median`. Our kernels compute the
    values and their analytic gradients, in the parameters and in the argument, on the tensors' own
    memory. Draws follow `torch.manual_seed`, and torch's `kl_divergence` takes any two such laws
    for which `nd.kl_divergence` has a rule.

    Parameters
    ----------
    family : type
        A built-in family, such as `nd.Gamma`, or a subclass of `nd.Family`. To bridge a wrapper,
        return it from the `_as_distribution` of a `Family`.

    Returns
    -------
    type
        The same class each time for one family. It and its instances can be pickled.

    Raises
    ------
    TypeError
        If `family` is an instance or a wrapper, or has a constructor of your own.
    ImportError
        If torch is not installed.

    Notes
    -----
    A derivative that the bridge lacks raises NotImplementedError when it is asked for. It lacks:

    - second derivatives, and derivatives in an integer parameter or a discrete value;
    - those of `mode`, of a multivariate `cdf`, and of a parameter that was not given, such as
      `logits` from `probs`;
    - those of the moments of a multivariate, circular, complex or empirical law, and of an
      empirical law's quantiles.

    The gradient of any other `mean`, `variance` or `stddev` is a numerical integral or sum, unless
    a `Family` gives the formula. That is slow for a large batch, and an error if it does not
    converge, as for `Zipf`. Forward mode and the transforms of `torch.func` are refused.
    `torch.compile` breaks its graph at each call of a bridged law.

    Half precision is computed and returned as float32. Counts are drawn as floats, as in torch,
    but a `Categorical`, or a family with only integer parameters, draws int64.

    CUDA tensors pass by DLPack, on torch's current stream, and need CuPy. That path has not been
    run on a GPU.

    Examples
    --------
    >>> import torch
    >>> import numbadist as nd
    >>> concentration = torch.tensor(2.0, requires_grad=True)
    >>> nd.to_torch(nd.Gamma)(concentration, 1.0).log_sf(1000.0).backward()
    >>> concentration.grad
    tensor(6.4860)
    """
    return _bridged("torch", family)


def to_numpyro(family: type[Distribution]) -> type[Any]:
    """A family as a NumPyro distribution class, which works under `jit`, `grad` and `vmap`.

    The class takes the family's parameters and `validate_args`, and serves as a prior, a likelihood
    or a guide. Beside NumPyro's members it has `sf`, `log_cdf`, `log_sf`, `isf`, `median` and
    `stddev`. Draws follow from JAX's key, and are reparameterized if the family `has_rsample`.
    NumPyro's `kl_divergence` takes any two such laws for which `nd.kl_divergence` has a rule.

    Parameters
    ----------
    family : type
        A built-in family, such as `nd.Gamma`, or a subclass of `nd.Family`. To bridge a wrapper,
        return it from the `_as_distribution` of a `Family`.

    Returns
    -------
    type
        The same class each time for one family. It and its instances can be pickled.

    Raises
    ------
    TypeError
        If `family` is an instance or a wrapper, or has a constructor of your own.
    ImportError
        If NumPyro is not installed.

    Notes
    -----
    Compiled JAX code reaches our kernels through a callback. So they run on the CPU, whatever
    JAX's device, and each call costs a return to Python. Under `vmap` a density or a tail takes one
    call in all, but a draw takes one for each key. This has been run only with JAX on the CPU.

    The derivatives that `to_torch` lacks are lacking here too. Forward mode works, except through
    a draw. Draws of a family without `has_rsample` are constants to `grad`.

    Traced parameters cannot be validated: invalid ones give NaN, or an error in a draw of integers.
    Without JAX's 64-bit mode, an integer beyond int32 is an error too.

    Examples
    --------
    >>> import jax
    >>> import numbadist as nd
    >>> Gamma = nd.to_numpyro(nd.Gamma)
    >>> slope = jax.jit(jax.grad(lambda concentration: Gamma(concentration, 1.0).log_sf(1000.0)))
    >>> round(float(slope(2.0)), 4)
    6.486
    """
    return _bridged("numpyro", family)


def load_class(library: str, family: str | type) -> type[Any]:
    """Stored pickles name this function, so it keeps its module, its name and its arguments."""
    return _bridged(library, built_in_named(family) if isinstance(family, str) else family)


def _bridged(library: str, family: Any) -> type[Any]:
    what = f"to_{library}"
    if not (isinstance(family, type) and issubclass(family, Distribution)):
        raise TypeError(f"{what} takes the class of a family, such as nd.Gamma, got {family!r}")
    if not (issubclass(family, Parametric) and family._FORMS):
        raise TypeError(
            f"{what}: {family.__name__} is not a family with parameters of its own. Define a "
            "subclass of nd.Family, whose _as_distribution may return a wrapper"
        )
    if not is_ours(next(base for base in family.__mro__ if "__init__" in vars(base))):
        raise TypeError(
            f"{what}: the constructor of {family.__name__} would hide its arguments from "
            "automatic differentiation. Declare them as the Parameters of an nd.Family"
        )
    try:
        bridge = extension(f"_bridges.{library}")
    except ModuleNotFoundError as error:
        advice = f"install the extra `{library}`, as in pip install 'numbadist[{library}]'"
        raise ImportError(f"{what} needs {error.name}: {advice}") from error
    return bridge.Law._class_for(family)
