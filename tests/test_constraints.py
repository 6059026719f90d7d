"""Each constraint tells its members from near misses."""

import pickle

import numpy as np
import pytest

from numbadist import constraints as c

NAN, INF = np.nan, np.inf
EYE, ONES = [[1, 0], [0, 1]], [[1, 1], [1, 1]]
SETS = [
    (c.real, [0, -INF], [NAN]),
    (c.unit_interval, [0, 1], [-1e-300, 1.1]),
    (c.half_open_interval(1, 2), [1, 1.9], [2, 0]),
    (c.greater_than_eq(1), [1, INF], [0.9, NAN]),
    (c.less_than(1), [0.9, -INF], [1, NAN]),
    (c.positive_integer, [1, 9], [0, 1.5, INF]),
    (c.real_vector, [[1, 2]], [[1, NAN]]),
    (c.simplex, [[0, 1], [0.3, 0.7]], [[-0.1, 1.1], [0.5, 0.4999], [INF, -INF]]),
    (c.one_hot, [[0, 1]], [[0, 0], [1, 1], [0.5, 0.5]]),
    (c.multinomial(3), [[1, 2], [0, 0]], [[2, 2], [-1, 2], [0.5, 1]]),
    (c.lower_triangular, [[[-1, 0], [2, 0]]], [ONES]),
    (c.lower_cholesky, [[[1, 0], [-2, 3]]], [ONES, [[1, 0], [2, 0]]]),
    (c.corr_cholesky, [[[1, 0], [-0.6, 0.8]]], [[[1, 0], [0.6, -0.8]], [[1, 0], [0.6, 0.81]]]),
    (c.symmetric, [ONES, [[1, 1e-9], [0, 1]]], [[[1, 2], [3, 1]], [[1e-9, 1e-9], [0, 1e-9]]]),
    (c.positive_semidefinite, [EYE, ONES], [[[1, 2], [2, 1]], [[1, NAN], [NAN, 1]]]),
    (
        c.positive_definite,
        [EYE, [[1e200, 0.5], [0.5, 1e-200]]],
        [ONES, [[1, 2], [2, 1]], [[1, 0.5], [0, 1]], [[NAN, 0], [0, 1]], [[INF, 0], [0, 1]]],
    ),
    (c.independent(c.positive, 2), [ONES], [EYE]),
    (c.MixtureSameFamilyConstraint(c.interval(np.array([0, 2]), np.array([1, 3]))), [0, 3], [1.5]),
    (c.cat([c.simplex, c.positive], -1, [2, 1]), [[0, 1, 5]], [[0, 1, 0], [1, 1, 5]]),
    (c.stack([c.simplex, c.real_vector], -1), [[[0, 5], [1, 5]]], [[[0, 1], [5, 5]]]),
]


def examples(inside, outside, dtype=float):
    return np.array(inside + outside, dtype), [True] * len(inside) + [False] * len(outside)


@pytest.mark.parametrize(("constraint", "inside", "outside"), SETS, ids=[repr(s[0]) for s in SETS])
def test_members(constraint, inside, outside):
    values, expected = examples(inside, outside)
    assert constraint.event_dim == values.ndim - 1
    assert pickle.loads(pickle.dumps(constraint)).check(values).tolist() == expected
    assert [constraint.check(value) for value in inside + outside] == expected
    assert constraint.check(values[:0]).shape == (0,)


def test_pieces_along_a_batch_axis_get_an_answer_each():
    x = np.array([[1, -1, 1], [-1, -1, -1]])
    joined = c.cat([c.positive, c.less_than(0)], 1, [1, 2])
    assert joined.check(x).tolist() == [[True, True, False], [False, True, True]]
    assert c.stack([c.positive, c.less_than(0)]).check(x).tolist() == [[1, 0, 1], [1, 1, 1]]
    with pytest.raises(ValueError, match="must have length 3"):
        joined.check(x.T)


def test_shapes():
    assert c.square.check(np.ones((3, 2, 2))).tolist() == [True] * 3
    for constraint in (c.square, c.symmetric, c.positive_definite):
        assert constraint.check(np.ones((3, 1, 2))).tolist() == [False] * 3
    with pytest.raises(ValueError, match="simplex: a value needs at least 1 axes"):
        c.simplex.check(1.0)


def test_dependent():
    class Family:
        @c.dependent_property(is_discrete=True, event_dim=0)
        def support(self):
            return c.boolean

    assert Family().support is c.boolean
    assert c.is_dependent(Family.support)
    assert Family.support.is_discrete
    assert not c.is_dependent(c.real)
    assert c.dependent(event_dim=1).event_dim == 1
    with pytest.raises(NotImplementedError, match="is_discrete"):
        _ = c.dependent.is_discrete
    with pytest.raises(ValueError, match="cannot be checked"):
        c.dependent.check(0)
