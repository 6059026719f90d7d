"""Wrappers of every kind, alone and nested."""

import numpy as np

import numbadist as nd
from numbadist import Normal, Poisson
from numbadist import transforms as T


def mixture(components, probs=None, logits=None):
    return nd.MixtureSameFamily(nd.Categorical(probs, logits), components)


def transformed(base, *transforms):
    return nd.TransformedDistribution(base, transforms)


# Integer parameters set no precision, so every one of these follows the precision of its argument.
CASES = {
    "truncated": lambda: nd.Truncated(Normal([0, 1], 2.0), -1.0, [2, 3]),
    "truncated tail": lambda: nd.Truncated(Normal(), low=40),
    "truncated narrow": lambda: nd.Truncated(Normal(), 2, 2.0078125),
    "truncated counts": lambda: nd.Truncated(Poisson([3, 5]), 1, 8),
    "censored": lambda: nd.Censored(Normal([0, 1], 2.0), -0.7, [1, 3]),
    "censored counts": lambda: nd.Censored(Poisson(3.0), 2, 5),
    "inflated counts": lambda: nd.ZeroInflated(Poisson([1, 4]), 0.3),
    "inflated": lambda: nd.ZeroInflated(Normal(0.5), 0.3),
    "hurdle": lambda: nd.ZeroInflated(nd.Truncated(Poisson(2.0), 1), 0.4),
    "mixture": lambda: mixture(Normal([-2, 0, 3], [1, 2, 1]), [[1, 2, 3], [3, 1, 1]]),
    "one mixture": lambda: mixture(Normal([-2, 0, 3], 2.0), logits=[0, 1, 2]),
    "mixture of counts": lambda: mixture(Poisson([1, 3, 9, 20, 30]), logits=[0, 1, 0, -1, 0]),
    "mixture of censored": lambda: mixture(nd.Censored(Normal([0, 1]), [0, -1]), [1, 2]),
    "mixture of vectors": lambda: mixture(nd.Independent(Normal([[0, 1], [3, 2]]), 1), [1, 2]),
    "independent": lambda: nd.Independent(Normal([[0, 1, 2]], [[1], [2]]), 1),
    "independent counts": lambda: nd.Independent(nd.Truncated(Poisson([2, 3]), 1), 1),
    "lognormal": lambda: transformed(Normal(0.2, 0.5), T.ExpTransform()),
    "reversed": lambda: transformed(Normal(), T.SigmoidTransform(), T.AffineTransform(1, [2, -3])),
    "squashed": lambda: transformed(nd.Independent(Normal([0, 1], 0.5), 1), T.TanhTransform()),
    "simplex": lambda: transformed(Normal([0, 1], 0.5), T.StickBreakingTransform()),
    "reversed counts": lambda: transformed(Poisson(3.0), T.AffineTransform(0.3, -0.1)),
    "scaled inflated": lambda: transformed(
        nd.ZeroInflated(Normal(), 0.2), T.AffineTransform(1, -3)
    ),
    "truncated gamma": lambda: nd.Truncated(nd.Gamma(2.5, 1.0), high=3),
    "truncated mixture": lambda: nd.Truncated(mixture(Normal([-2, 3]), [1, 2]), -3, 3.5),
    "truncated censored": lambda: nd.Truncated(nd.Censored(Normal(), 0, 1), 0, 0.5),
    "censored truncated": lambda: nd.Censored(nd.Truncated(Normal(), 40), high=40.03125),
    "far counts": lambda: nd.Truncated(Poisson(300.0), 1500),
    "censored mixture": lambda: nd.Censored(mixture(Normal([-2, 3]), logits=[0, 1]), -2.5, 3),
    "inflated window": lambda: nd.ZeroInflated(nd.Truncated(Normal(), -1, [2, 3]), 0.25),
    "mixture of windows": lambda: mixture(nd.Truncated(Normal(), [-1, 0], [1, 3]), [1, 2]),
    "truncated reversed": lambda: nd.Truncated(
        transformed(nd.Censored(Normal(), 0), T.AffineTransform(1, -3)), -2, 4
    ),
    "warped window": lambda: transformed(
        nd.Truncated(Normal(), 0.5, 2), T.PowerTransform(-2), T.AffineTransform(1, 3)
    ),
    "unlike": lambda: nd.Mixture([Normal(1, 2), nd.Exponential(2)], [1, 3]),
    "normal copula of vectors": lambda: nd.GaussianCopula(
        [Normal([0, 1], 2), nd.Gamma(3, 2)], np.eye(2, dtype=int)
    ),
    "t copula of vectors": lambda: nd.StudentTCopula(
        [nd.Logistic(1, 2), nd.Exponential(2), Normal()], [3, 8], np.eye(3, dtype=int)
    ),
    "copula": lambda: transformed(Normal(), T.CumulativeDistributionTransform(Normal(0.25, 2))),
}
# A point mass on a bound leaves the window as soon as either moves. A χ² draw from the same
# seed does not keep its quantile as df moves, so the t copula's gradients have tests of their own.
DIFFERENTIABLE = {
    k: v for k, v in CASES.items() if not k.startswith(("truncated cens", "t copula"))
}
TAILS = ("cdf", "sf", "log_cdf", "log_sf", "icdf", "isf")
