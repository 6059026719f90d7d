"""Joint cdfs, conditional laws, copulas and singular laws on CUDA agree with the CPU."""

import numpy as np
import pytest

import numbadist as nd
from tests.cuda.test_cuda_compile import compile_launched
from tests.cuda.test_cuda_parity import assert_same

pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.matrix]
R = 0.6 * np.eye(4) + 0.4
MARGINALS = [nd.Normal(1.0, 2.0), nd.Exponential(0.5)]
LIMITS = np.array([[-3.0, -2.0, -2.0, -1.0], [0.0, 1.0, np.inf, 0.5], [0.0, np.inf, np.inf, 1.0]])


def elliptical(device):
    for d in (
        nd.MultivariateNormal(np.ones(4), R),
        nd.MultivariateStudentT(9.0, np.ones(4), np.linalg.cholesky(R)),
        nd.LowRankMultivariateNormal(np.ones(4), R[:, :2], [0.0, 1.0, 2.0, 1.0]),
    ):
        d = d.to(device)
        yield from (d.cdf(LIMITS), d.sample(3, rng=0), d.grad_log_prob(LIMITS[0])["loc"])
        for part in d.marginal(1), d.marginal([2, 0]), d.conditional([3], [[0.5], [1.0]]):
            yield from (part.mean, part.stddev)
    yield nd.Wishart([2, 5], R, device=device).sample(3, rng=0)


def copulas(device):
    x = np.array([[0.3, 1.0], [-90.0, 4e3]])
    for d in nd.GaussianCopula(MARGINALS, R[:2, :2]), nd.StudentTCopula(MARGINALS, 4.0, R[:2, :2]):
        d = d.to(device)
        z, pullback = d.rsample_vjp(3, rng=0)
        yield from (z, d.log_prob(x), d.cdf(x), d.entropy(), d.mean, d.marginal([1]).mean)
        for gradient in (pullback(1.0), d.log_likelihood_and_grad(x)[1], d.grad_entropy()):
            yield from gradient.values()


@pytest.mark.parametrize("results", [elliptical, copulas])
def test_they_agree(results):
    for found, expected in zip(results("cuda"), results("cpu"), strict=True):
        assert_same(found, expected)


def test_their_kernels_compile(stand_in, compiler):
    list(elliptical("cuda")), list(copulas("cuda"))
    own = [name for name in stand_in.launched if "orthant" in name or "copula" in name]
    stand_in.launched[:] = {name.split(".n.")[0]: name for name in own}.values()
    names = " ".join(name for name, _ in compile_launched(stand_in, compiler))
    for part in ("small_orthant", "_lattice_sum", "student_score", "normal_score"):
        assert part in names
