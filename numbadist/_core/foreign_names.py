"""Other libraries' names for our members, which raise an error that gives ours."""

from __future__ import annotations

from typing import Any


class _ForeignName:
    """Another library's name for a member. A `__getattr__` would slow every other look-up."""

    def __init__(self, ours: str) -> None:
        self._ours = ours
        self.__doc__ = f"Another library's name: use {ours}."

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        # A user's mixin may come after us in the MRO, and define the name.
        later = owner.__mro__[owner.__mro__.index(ForeignNames) + 1 :]
        if any(self._name in vars(base) for base in later):
            return getattr(super(ForeignNames, owner if instance is None else instance), self._name)
        # Without `name`, Python would add a guess of its own, such as cdf for pdf.
        message = f"{owner.__name__} has no {self._name}: use {self._ours}"
        raise AttributeError(message, name=self._name)


class ForeignNames:
    # SciPy's frozen distributions
    logcdf = _ForeignName("log_cdf")
    logpdf = _ForeignName("log_prob")
    logpmf = _ForeignName("log_prob")
    logsf = _ForeignName("log_sf")
    pdf = _ForeignName("prob")
    pmf = _ForeignName("prob")
    ppf = _ForeignName("icdf")
    rvs = _ForeignName("sample")
    std = _ForeignName("stddev")
    var = _ForeignName("variance")
    # SciPy's random variables
    ccdf = _ForeignName("sf")
    iccdf = _ForeignName("isf")
    logccdf = _ForeignName("log_sf")
    standard_deviation = _ForeignName("stddev")
    # Paddle
    kl_divergence = _ForeignName("numbadist.kl_divergence(p, q)")
    log_pmf = _ForeignName("log_prob")
    # MindSpore
    kl_loss = _ForeignName("numbadist.kl_divergence(p, q)")
    log_survival = _ForeignName("log_sf")
    sd = _ForeignName("stddev")
    survival_function = _ForeignName("sf")

    def __dir__(self) -> list[str]:
        """Completions and mocks should offer only what is there."""
        hints = vars(ForeignNames)
        return [name for name in super().__dir__() if name not in hints or hasattr(self, name)]
