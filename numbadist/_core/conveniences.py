"""What a distribution offers beyond its mathematics."""

from __future__ import annotations

from typing import Any, Literal

from numpy.typing import ArrayLike

from numbadist._float_mode import default_mode

PlotKind = Literal["pdf", "cdf", "sf", "qq"]


class _ForeignName:
    """Another library's name for a member. A `__getattr__` would slow every other look-up."""

    def __init__(self, ours: str) -> None:
        self._ours = ours
        self.__doc__ = f"Another library's name: use {ours}."

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        # A user's mixin may come after us in the MRO, and define the name.
        later = owner.__mro__[owner.__mro__.index(_ForeignNames) + 1 :]
        if any(self._name in vars(base) for base in later):
            return getattr(
                super(_ForeignNames, owner if instance is None else instance), self._name
            )
        # Without `name`, Python would add a guess of its own, such as cdf for pdf.
        message = f"{owner.__name__} has no {self._name}: use {self._ours}"
        raise AttributeError(message, name=self._name)


class _ForeignNames:
    # A wrapper's pickle drops any attribute that a class in one of our submodules names, and a
    # subclass's own `self.std` must survive.
    __module__ = "numbadist"

    # SciPy's frozen distributions
    logcdf = _ForeignName("log_cdf")
    logpdf = _ForeignName("log_prob")
    logpmf = _ForeignName("log_prob")
    logsf = _ForeignName("log_sf")
    median = _ForeignName("icdf(0.5)")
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
        hints = vars(_ForeignNames)
        return [name for name in super().__dir__() if name not in hints or hasattr(self, name)]


class Conveniences(_ForeignNames):
    def plot(self, kind: PlotKind = "pdf", data: ArrayLike | None = None, ax: Any = None) -> Any:
        """Draw a univariate law on Matplotlib's axes `ax`, or on the current ones. Return them.

        `kind` is "pdf" for the density or mass, "cdf", "sf", or "qq" for `data` against the law's
        quantiles. Behind the other kinds, `data` is drawn as a histogram or as an empirical tail.
        It has the shape `(rows,)` or `(rows, *batch_shape)`.
        """
        with default_mode():
            from numbadist._plot import plot

            return plot(self, kind, data, ax)
