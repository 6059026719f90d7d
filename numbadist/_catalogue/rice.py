"""The Rice distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued, normal
from numbadist._catalogue.logs import log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.noncentral_chi2 import NoncentralChi2
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive


@catalogued(2.0, 1.5)
class Rice(Monotone):
    r"""The Rice distribution, of the amplitude of a signal with noise, as in radio and MRI.

    It is the distribution of the length of a normal vector in the plane whose mean need not be 0.
    With the modified Bessel function $I_0$ of the first kind,

    $$
    f(x) = \frac{x}{\sigma^2} \exp\left(-\frac{x^2 + \nu^2}{2\sigma^2}\right) I_0\left(\frac{x
    \nu}{\sigma^2}\right), \quad x \ge 0
    $$

    Parameters
    ----------
    distance : array_like
        The length $\nu \ge 0$ of the mean vector. At 0 the distribution is `Rayleigh`.
    scale : array_like
        The standard deviation $\sigma > 0$ of each coordinate.

    Notes
    -----
    SciPy's `rice(b, scale=scale)` is `Rice(b * scale, scale)`.

    Examples
    --------
    >>> d = Rice(distance=2.0, scale=1.5)
    >>> float(d.log_prob(1.5).round(4))
    -1.3913
    """

    distance = Parameter(nonnegative)
    scale = Parameter(positive, default=1.0)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        z, b, gap = x / self.scale, self.distance / self.scale, (x - self.distance) / self.scale
        return (
            log_ratio(x, self.scale)
            - np.log(self.scale)
            + np.log(special.i0e(z * b))
            - 0.5 * gap * gap
        )

    def _base(self) -> SymbolicLaw:
        return NoncentralChi2(2.0, (self.distance / self.scale) ** 2)

    def _to_base(self, x: float) -> float:
        return (x / self.scale) ** 2

    def _from_base(self, y: float) -> float:
        return self.scale * np.sqrt(y)

    def _log_cdf(self, x: float) -> float:
        near_zero = 2 * log_ratio(x, self.scale) - LOG_2 - 0.5 * (self.distance / self.scale) ** 2
        return np.where(x < 1e-140 * self.scale, near_zero, super()._log_cdf(x))

    def _sample(self) -> float:
        return np.hypot(self.distance + self.scale * normal(), self.scale * normal())

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {"distance": np.average(x, weights=weights), "scale": np.std(x)}


scipy_names(rice=lambda b, scale: Rice(b * 1.0 * scale, scale))
