"""Transforms, each with the shape of an argument. Arguments are drawn from (0.1, 0.9)."""

import numpy as np

import numbadist as nd
from numbadist import transforms as T
from numbadist.transforms._elementwise import _IntervalTransform

INF = np.inf
AFFINE = T.AffineTransform([1, 2, 3], -2.5)
BIJECTIONS = {
    "exp": (T.ExpTransform(), (3,)),
    "sigmoid": (T.SigmoidTransform(), (3,)),
    "softplus": (T.SoftplusTransform(), (3,)),
    "tanh": (T.TanhTransform(), (3,)),
    "atanh": (T.TanhTransform().inv, (3,)),
    "affine": (AFFINE, (3,)),
    "affine event": (T.AffineTransform(1.0, [2, -3, 4], event_dim=1), (2, 3)),
    "affine inverse": (AFFINE.inv, (3,)),
    "power": (T.PowerTransform(-1.5), (3,)),
    "identity": (T.identity_transform, (3,)),
    "intervals": (
        _IntervalTransform(np.float32([0, 1, -INF, -INF]), np.float32([2, INF, 3, INF])),
        (4,),
    ),
    "reshape": (T.ReshapeTransform((2, 3), (6,)), (2, 3)),
    "stick": (T.StickBreakingTransform(), (3,)),
    "correlation": (T.CorrCholeskyTransform(), (6,)),
    "correlation matrix": (nd.biject_to(nd.constraints.corr_matrix), (6,)),
    "compose": (T.ComposeTransform([AFFINE, T.StickBreakingTransform()]), (3,)),
    "independent": (T.IndependentTransform(T.PowerTransform([2, 3]), 2), (3, 2)),
    "cat": (T.CatTransform([T.ExpTransform(), AFFINE], -1, [2, 3]), (5,)),
    "cat of events": (T.CatTransform([AFFINE, T.StickBreakingTransform()], -1, [3, 2]), (5,)),
    "stack": (
        T.StackTransform([T.ComposeTransform([T.TanhTransform(), AFFINE]), AFFINE], -2),
        (2, 3),
    ),
}
OTHERS = {
    "cdf": (T.CumulativeDistributionTransform(nd.Normal(1.0, 2.0)), (3,)),
    "abs": (T.AbsTransform(), (3,)),
    "softmax": (T.SoftmaxTransform(), (3,)),
    "sphere": (nd.transform_to(nd.constraints.sphere), (3,)),
    "cholesky": (T.LowerCholeskyTransform(), (3, 3)),
    "definite": (T.PositiveDefiniteTransform(), (3, 3)),
}
TRANSFORMS = BIJECTIONS | OTHERS


def argument(shape):
    return np.random.default_rng(0).uniform(0.1, 0.9, shape)
