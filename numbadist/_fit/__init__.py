"""Maximum-likelihood fitting. Each family registers its method, as docs/fitting.md describes."""

from numbadist._fit.fitting import fit
from numbadist._fit.likelihood import Params
from numbadist._fit.method import Estimate, Method, Problem, register_fit
from numbadist._fit.result import FitResult
from numbadist._fit.sample import COUNTS, Sample
from numbadist._fit.solve import evaluated, maximize, require_variety, start_of
from numbadist._fit.starts import moments

__all__ = [
    "COUNTS",
    "Estimate",
    "FitResult",
    "Method",
    "Params",
    "Problem",
    "Sample",
    "evaluated",
    "fit",
    "maximize",
    "moments",
    "register_fit",
    "require_variety",
    "start_of",
]
