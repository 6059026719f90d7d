"""Maximum-likelihood fitting. Each family registers its method, as docs/architecture.md says."""

from numbadist._fit.ascent import evaluated, search
from numbadist._fit.estimate import Estimate
from numbadist._fit.fitting import fit_family
from numbadist._fit.method import Method, register_fit
from numbadist._fit.problem import Problem, each_series
from numbadist._fit.sample import COUNTS, Params, Sample, nonzero
from numbadist._fit.solve import maximize
from numbadist._fit.starting import start_of
from numbadist._fit.starts import moments

__all__ = [
    "COUNTS",
    "Estimate",
    "Method",
    "Params",
    "Problem",
    "Sample",
    "each_series",
    "evaluated",
    "fit_family",
    "maximize",
    "moments",
    "nonzero",
    "register_fit",
    "search",
    "start_of",
]
