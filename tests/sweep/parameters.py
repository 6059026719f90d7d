"""The parameters that the sweep visits: log-spaced, from 1e-6 to 1e9 where a family allows."""

import numpy as np

from tests.families.multivariate.cases import SIZE, factor

WIDE, ORDINARY = (1e-6, 1e9), (1e-2, 1e3)


class Picker:
    """Draws numbers whose magnitudes are log-uniform over `span`, or at its two ends."""

    def __init__(self, rng, span, at_corner=False):
        self.rng, self.span, self.at_corner = rng, span, at_corner

    def positive(self, most=np.inf, least=0.0, size=None):
        low, high = np.log([max(self.span[0], least), min(self.span[1], most)])
        place = self.rng.integers(2, size=size) if self.at_corner else self.rng.random(size)
        return np.exp(low + place * (high - low))

    def signed(self, most=np.inf, size=None):
        return self.rng.choice([-1.0, 1.0], size) * self.positive(most, size=size)

    def location(self, most=np.inf, size=None):
        """Often 0, since any other location blurs the values that lie near it."""
        return self.signed(most, size) * (self.rng.random() < 0.6)

    def count(self, most=2.0**53, size=None):
        return np.rint(self.positive(most, 1.0, size)).astype(np.int64)

    def chance(self):
        odds = self.positive() ** self.rng.choice([-1, 1])
        return odds / (1 + odds)


def _interval(pick):
    low = pick.location()
    return {"low": low, "high": low + pick.positive()}


def _triangle(pick):
    ends = _interval(pick)
    return ends | {"peak": ends["low"] + pick.chance() * (ends["high"] - ends["low"])}


def _truncation(pick):
    ends = _interval(pick)
    open_end = [{}, {}, {"low": -np.inf}, {"high": np.inf}][pick.rng.integers(4)]
    return ends | open_end


def _integers(pick):
    low = pick.count() * pick.rng.integers(-1, 2)
    return {"low": low, "high": low + pick.count()}


def _urn(pick):
    good, bad, taken = pick.count(), pick.count(), pick.count()
    return {"good": good, "bad": bad, "total_count": [taken, good + bad - taken][good % 2]}


def _ellipsoid(pick):
    """Each axis has a scale of its own."""
    lower = pick.positive(size=(SIZE, 1)) * factor(pick.rng, (SIZE, SIZE))
    square = np.tril(lower @ lower.T) + np.tril(lower @ lower.T, -1).T
    spreads = {"scale_tril": lower, "covariance_matrix": square, "precision_matrix": square}
    return {"loc": pick.location(size=SIZE)} | spreads


def _weights(pick):
    return {"probs": pick.positive(size=SIZE), "logits": pick.signed(30.0, size=SIZE)}


def _trials(pick):
    """Half lie close together, so that the law has a bulk between its tails."""
    centre, spread = pick.signed(30.0), pick.positive(3.0)
    logits = np.r_[pick.signed(size=12), centre + spread * pick.rng.normal(size=12)]
    return {"probs": 1 / (1 + np.exp(-np.clip(logits, -80, 15))), "logits": logits}


def _points(pick):
    """Whole values, which the reference does not nudge. The last is a tie."""
    values = pick.count(2.0**24, size=5) * pick.rng.choice([-1, 1], 5)
    return {"values": np.r_[values, values[0]], "weights": pick.positive(size=6)}


def _bins(pick):
    return {"weights": pick.positive(size=5), "edges": np.sort(pick.signed(size=6))}


_BY_NAME = {
    "loc": Picker.location,
    "probs": Picker.chance,
    "logits": lambda pick: pick.signed(700.0),  # beyond which a chance is not a float
    "total_count": Picker.count,
    "power": lambda pick: 1 + pick.positive(1e3),
}
_BY_FAMILY = {
    "Uniform": _interval,
    "Triangular": _triangle,
    "TruncatedNormal": _truncation,
    "DiscreteUniform": _integers,
    "Hypergeometric": _urn,
    "LogNormal": lambda pick: {"loc": pick.location(700.0)},
    "ComplexNormal": lambda pick: {"loc": complex(*pick.location(size=2))},
    "InverseGaussian": lambda pick: {"loc": pick.positive()},
    "NegativeBinomial2": lambda pick: {"loc": pick.positive()},
    "NegativeBinomial": lambda pick: {"total_count": pick.positive()},
    "GeneralizedPareto": lambda pick: {"concentration": pick.signed()},
    "GeneralizedExtremeValue": lambda pick: {"concentration": pick.signed()},
    "Bernoulli": lambda pick: {"logits": pick.signed()},
    "ContinuousBernoulli": lambda pick: {"logits": pick.signed()},
    "Categorical": lambda pick: {"probs": pick.positive(size=4), "logits": pick.signed(size=4)},
    "PoissonBinomial": _trials,
    "Histogram": _bins,
    "Empirical": _points,
    "Dirichlet": lambda pick: {"concentration": pick.positive(size=SIZE)},
    "MultivariateNormal": _ellipsoid,
    "MultivariateStudentT": _ellipsoid,
    "Wishart": lambda pick: _ellipsoid(pick) | {"df": SIZE - 1 + pick.positive()},
    "InverseWishart": lambda pick: _ellipsoid(pick) | {"df": SIZE - 1 + pick.positive(least=0.5)},
    "MatrixNormal": lambda pick: {
        "loc": pick.location(size=(2, SIZE)),
        "row_covariance_matrix": _ellipsoid(pick)["covariance_matrix"][:2, :2],
        "column_covariance_matrix": _ellipsoid(pick)["covariance_matrix"],
    },
    "VonMisesFisher": lambda pick: {"loc": pick.signed(size=SIZE)},
    "ExpRelaxedCategorical": _weights,
    "LowRankMultivariateNormal": lambda pick: {
        "loc": pick.location(size=SIZE),
        "cov_factor": pick.signed(size=(SIZE, 1)) * pick.rng.normal(size=(SIZE, 2)),
        "cov_diag": pick.positive(size=SIZE),
    },
    "LogisticNormal": lambda pick: {
        "loc": pick.location(size=SIZE),
        "scale": pick.positive(size=SIZE),
    },
    "RelaxedOneHotCategorical": _weights,
    "Multinomial": _weights,
    "OneHotCategorical": _weights,
    "OneHotCategoricalStraightThrough": _weights,
    "DirichletMultinomial": lambda pick: {"concentration": pick.positive(size=SIZE)},
    "MultivariateHypergeometric": lambda pick: {"colors": pick.count(size=SIZE)},
}


def picked(family, names, pick):
    """They may break a rule that ties two together, so the caller tries again."""
    special = _BY_FAMILY.get(family.__name__, lambda pick: {})(pick)
    return {
        name: special[name] if name in special else _BY_NAME.get(name, Picker.positive)(pick)
        for name in names
    }
