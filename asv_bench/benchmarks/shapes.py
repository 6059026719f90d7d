"""The shapes of particle physics beside numba-stats', on one thread. The constructor is timed."""

import functools
import importlib
import importlib.util

import numpy as np
from numpy.testing import assert_allclose

import numbadist as nd

from .common import N, Race, suite

# Our law, and the arguments of the same law in each of its modules
SHAPES = {
    "argus": (lambda: nd.Argus(5.0, 1.5, 0.5), (1.5, 5.0, 0.5)),
    "cmsshape": (lambda: nd.CMSShape(0.5, 0.6, 0.4), (0.6, 0.4, 0.5)),
    "cpoisson": (lambda: nd.ContinuousPoisson(4.0), (4.0,)),
    "crystalball": (lambda: nd.CrystalBall(0.5, 1.5, 1.2, 6.0), (1.2, 6.0, 0.5, 1.5)),
    "crystalball_ex": (
        lambda: nd.DoubleCrystalBall(0.5, 1.5, 1.2, 6.0, 1.0, 1.6, 7.0),
        (1.2, 6.0, 1.5, 1.6, 7.0, 1.0, 0.5),
    ),
    "exponnorm": (lambda: nd.ExponentiallyModifiedNormal(0.5, 1.0, 0.4), (2.5, 0.5, 1.0)),
    "novosibirsk": (lambda: nd.Novosibirsk(0.5, 1.5, 0.3), (0.3, 0.5, 1.5)),
    "qgaussian": (lambda: nd.QGaussian(0.5, 1.5, 1.25), (1.25, 0.5, 1.5)),
    "skewnorm": (lambda: nd.SkewNormal(0.5, 1.5, 3.0), (3.0, 0.5, 1.5)),
    "truncexpon": (lambda: nd.TruncatedExponential(0.8, 1.0, 5.0), (1.0, 5.0, 0.0, 1.25)),
    "truncexponnorm": (
        lambda: nd.Truncated(nd.ExponentiallyModifiedNormal(0.5, 1.0, 0.4), 0.0, 6.0),
        (0.0, 6.0, 2.5, 0.5, 1.0),
    ),
    "tsallis": (lambda: nd.Tsallis(0.5, 0.3, 9.0), (0.5, 0.3, 9.0)),
    "voigt": (lambda: nd.Voigt(0.5, 1.5, 0.7), (0.7, 0.5, 1.5)),
}
_THEIRS = {"prob": "pdf", "log_prob": "logpdf", "cdf": "cdf"}
_LACKS = {("voigt", "cdf"), ("voigt", "log_prob"), ("tsallis", "log_prob")}
_LACKS |= {("cpoisson", "prob"), ("cpoisson", "log_prob")}


def _race(name, work):
    law, arguments = SHAPES[name]
    function = getattr(importlib.import_module(f"numba_stats.{name}"), _THEIRS[work])
    x = law().sample(N, rng=0)
    # Some of its cdfs are any integral of the density, so differences are compared.
    assert_allclose(
        np.diff(getattr(law(), work)(x[:9])), np.diff(function(x[:9], *arguments)), 1e-6
    )
    return Race(lambda: getattr(law(), work)(x), lambda: function(x, *arguments))


@functools.cache
def races():
    rows = [(name, work) for name in SHAPES for work in _THEIRS if (name, work) not in _LACKS]
    installed = importlib.util.find_spec("numba_stats")
    return {row: functools.partial(_race, *row) for row in rows} if installed else {}


Shapes = suite("Shapes", races)
