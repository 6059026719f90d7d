"""The laws of tests/cases/rows.py."""

import functools
import itertools

from mpmath import mp, mpf

from tests.exact import Law
from tests.exact.elementary import Categorical


class PoissonBinomial(Categorical):
    def __init__(self, probs=None, logits=None):
        if probs is None:
            pairs = [(1 / (1 + mp.exp(y)), 1 / (1 + mp.exp(-y))) for y in logits]
        else:
            pairs = [(1 - p, p) for p in probs]
        masses = [mpf(1)]
        for q, p in pairs:
            masses = [q * a + p * b for a, b in zip([*masses, 0], [0, *masses], strict=True)]
        super().__init__(masses)
        self.pairs = pairs

    def variance(self):
        return mp.fsum(q * p for q, p in self.pairs)


class Histogram(Law):
    def __init__(self, weights, edges):
        self.shares, self.bins = Categorical(weights), list(itertools.pairwise(edges))

    @functools.cached_property
    def parts(self):
        return [(self.shares.prob(k), a, b) for k, (a, b) in enumerate(self.bins)]

    def log_prob(self, x):
        holding = [k for k, (p, a, b) in enumerate(self.parts) if p and a <= x <= b]
        if not holding:
            return -mp.inf
        a, b = self.bins[holding[-1]]
        return self.shares.log_prob(holding[-1]) - mp.log(b - a)

    def tails(self, x):
        inside = [(p / (b - a), a, min(max(x, a), b), b) for p, a, b in self.parts]
        return (
            mp.fsum(height * (y - a) for height, a, y, _ in inside),
            mp.fsum(height * (b - y) for height, _, y, b in inside),
        )

    def mean(self):
        return mp.fsum(p * (a + b) / 2 for p, a, b in self.parts)

    def variance(self):
        pairs = itertools.combinations(self.parts, 2)
        between = mp.fsum(p * q * (a + b - c - d) ** 2 / 4 for (p, a, b), (q, c, d) in pairs)
        return between + mp.fsum(p * (b - a) ** 2 / 12 for p, a, b in self.parts)

    def entropy(self):
        return self.shares.entropy() + mp.fsum(p * mp.log(b - a) for p, a, b in self.parts)


class Empirical(Law):
    def __init__(self, values, weights):
        self.points = sorted(set(values))
        pairs = list(zip(values, weights, strict=True))
        self.ranks = Categorical([mp.fsum(w for v, w in pairs if v == x) for x in self.points])

    def log_prob(self, x):
        return self.ranks.log_prob(self.points.index(x)) if x in self.points else -mp.inf

    def tails(self, x):
        return self.ranks.tails(sum(point <= x for point in self.points) - 1)

    def mean(self):
        return self.ranks._expect(self.points.__getitem__)

    def variance(self):
        expect, x = self.ranks._expect, self.points
        return expect(lambda j: expect(lambda k: (x[j] - x[k]) ** 2)) / 2

    def entropy(self):
        return self.ranks.entropy()
