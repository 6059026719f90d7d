"""Maximum-likelihood fitting. Each family registers its method, as docs/fitting.md describes."""

from numbadist._fit.fitting import fit
from numbadist._fit.result import FitResult

__all__ = ["FitResult", "fit"]
