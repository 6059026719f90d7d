"""Laws to try through each bridge, and finite differences of the plain law to judge them by."""

import numpy as np

import numbadist as nd
from numbadist._core.declaration import typical_arguments
from numbadist._core.parametric import Parametric
from numbadist._registry import built_ins

FAMILIES = built_ins(Parametric)
TAILS = "cdf", "sf", "log_cdf", "log_sf"


class Lomax(nd.Family):
    """A user's family, whose support moves."""

    start = nd.Parameter()
    alpha = nd.Parameter(nd.constraints.positive, default=3.0)

    def _support(self):
        return self.start**3, np.inf

    def _log_prob(self, x):
        return np.log(self.alpha) - (self.alpha + 1) * np.log1p(x - self.start**3)

    def _log_sf(self, x):
        return -self.alpha * np.log1p(x - self.start**3)

    def _log_cdf(self, x):
        return np.log(-np.expm1(self._log_sf(x)))

    def _isf(self, p):
        return self.start**3 + np.expm1(-np.log(p) / self.alpha)

    def _icdf(self, p):
        return self.start**3 + np.expm1(-np.log1p(-p) / self.alpha)

    def _mean(self):
        return self.start**3 + 1 / (self.alpha - 1)


class Standard(nd.Family):
    """It has no parameter."""

    def _as_distribution(self):
        return nd.Normal(0.0, 1.0)


class Ramp(nd.Family):
    """Counts up to `top`."""

    top = nd.Parameter(nd.constraints.positive_integer)
    tilt = nd.Parameter(nd.constraints.positive)
    discrete = True

    def _support(self):
        return 0, self.top

    def _log_prob(self, k):
        return np.log1p(self.tilt * k) - np.log((self.top + 1) * (1 + self.tilt * self.top / 2))


class Step(nd.Family):
    """Its density jumps at a point that moves."""

    edge = nd.Parameter(nd.constraints.unit_interval)
    support = nd.constraints.unit_interval

    def _log_prob(self, x):
        return np.log(np.where(x < self.edge, 2.0, 1.0) / (1 + self.edge))


COVARIANCE = [[2.0, 0.3], [0.3, 1.0]]
CASES = {
    "Gamma": (nd.Gamma, {"concentration": [[2.5], [0.7]], "scale": [1.0, 2.0, 3.0]}),
    "Uniform": (nd.Uniform, {"low": -1.0, "high": [2.0, 3.0]}),
    "LogLogistic": (nd.LogLogistic, {"scale": 2.0, "concentration": 5.0}),
    "Lomax": (Lomax, {"start": 1.1, "alpha": [3.0, 4.0]}),
    "Binomial": (nd.Binomial, {"total_count": 7, "logits": [-0.4, 0.9]}),
    "Categorical": (nd.Categorical, {"probs": [[0.2, 0.5, 0.3], [2.0, 1.0, 4.0]]}),
    "Dirichlet": (nd.Dirichlet, {"concentration": [[1.5, 2.0, 4.0], [3.0, 1.0, 2.0]]}),
    "MultivariateNormal": (
        nd.MultivariateNormal,
        {"loc": [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]], "covariance_matrix": COVARIANCE},
    ),
    "ComplexNormal": (nd.ComplexNormal, {"loc": 1 + 2j, "scale": [1.0, 2.0]}),
}


def typical(name):
    return FAMILIES[name], typical_arguments(FAMILIES[name])


def split(family, arguments):
    """The real parameters as arrays, and the integers as they are."""
    law = family(**arguments)
    real = {n: np.array(law.params[n]) for n in law._form.real_names if n in arguments}
    return real, {name: value for name, value in arguments.items() if name not in real}


def direction(value, constraint, rng):
    """A way in which an array may move and stay in its set."""
    step = rng.uniform(0.5, 1.0, value.shape) * rng.choice([-1, 1], value.shape)
    kind = repr(constraint)
    if value.dtype.kind == "c":
        return step + 1j * rng.uniform(-1, 1, value.shape)
    if kind == "simplex":
        return value * (step - (value * step).sum(-1, keepdims=True) / value.sum(-1, keepdims=True))
    if kind in ("positive_definite", "corr_matrix"):
        diagonal = np.eye(value.shape[-1]) * (kind == "corr_matrix")
        return (step + step.swapaxes(-1, -2)) * (1 - diagonal)
    step = np.tril(step) if kind.endswith("cholesky") else step
    if kind in ("sphere", "corr_cholesky"):
        return step - value * (value * step).sum(-1, keepdims=True)
    return step * np.where(np.isfinite(value), np.minimum(abs(value) + 1e-3, 1), 0)


def member(law, name, *value):
    found = getattr(law, name)
    return found(*value) if callable(found) else found


def members(law):
    """The name of each member with a gradient, and its value if it takes one."""
    x = law.sample(2, rng=1)
    found = {"log_prob": (x,), "entropy": ()}
    if not law.event_shape and law._kind is not complex:
        levels = np.reshape([0.0345, 0.8123], (2,) + (1,) * len(law.batch_shape))
        found |= dict.fromkeys(TAILS, (x,)) | {"icdf": (levels,), "isf": (levels,)}
    return found


def check_slopes(family, arguments, name, value, value_and_gradients, rtol=2e-5):
    """`value_and_gradients(real, integers, value, upstream)` is that of Σ upstream·member."""
    (real, integers), rng = split(family, arguments), np.random.default_rng(0)
    law = family(**arguments)
    inputs, constraints = dict(real), dict(family.arg_constraints)
    if name in ("icdf", "isf") or (value and not law.support.is_discrete):
        inputs["value"] = value[0]
        constraints["value"] = law.support if law.event_shape else None

    def plain(inputs):
        params = {key: inputs[key] for key in real}
        at = [inputs.get("value", x) for x in value]
        return member(family(**params, **integers, validate_args=False), name, *at)

    expected = plain(inputs)
    upstream = rng.uniform(-1, 2, expected.shape)
    fixed = () if "value" in inputs else value
    found, gradients = value_and_gradients(inputs, integers, fixed, upstream)
    np.testing.assert_allclose(found, expected, rtol=1e-12, strict=True)
    for key, array in inputs.items():
        step = direction(array, constraints[key], rng)
        ahead, behind = (plain(inputs | {key: array + h * step}) for h in (1e-6, -1e-6))
        moved = np.where(ahead == behind, 0, ahead) - np.where(ahead == behind, 0, behind)
        slope = (gradients[key].conj() * step).real.sum()
        assert gradients[key].shape == array.shape
        np.testing.assert_allclose(
            slope, (upstream * moved).sum() / 2e-6, rtol, 1e-6, False, f"{name} in {key}"
        )


def sweep(name, check_member):
    """Each member of a family's typical law, but for integrals that take a minute to compile."""
    family, arguments = typical(name)
    law = family(**arguments)
    wanted = members(law)
    if not (law.event_shape or law._PERIODIC or law._kind is complex):
        wanted |= {"mean": (), "variance": ()}
    if family is nd.Zipf:  # the sums for these gradients are too long, which is an error
        del wanted["mean"], wanted["variance"]
    for summary in {"entropy", "mean", "variance"} & set(wanted):
        try:
            is_dear = isinstance(law, nd.Family) and summary not in law._law.definition.given
            if is_dear or not np.isfinite(member(law, summary)):
                del wanted[summary]
        except NotImplementedError:
            del wanted[summary]
    for each, value in {} if law._LISTS_POINTS else wanted.items():  # all jump as its points move
        check_member(family, arguments, each, value)
