"""Hamiltonian Monte Carlo on the eight schools model, wholly under `@njit`, checked by quadrature.

    mu ~ Normal(0, 5)      tau ~ HalfCauchy(5)      z[j] ~ Normal(0, 1)
    y[j] ~ Normal(mu + tau·z[j], sigma[j])

The sampler moves q = (mu, log tau, z), which has no constraints.
"""

import numba
import numpy as np

import numbadist as nd

Y = np.array([28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0])
SIGMA = np.array([15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0])
MU_PRIOR, TAU_PRIOR, UNIT = nd.Normal(0, 5), nd.HalfCauchy(5), nd.Normal(0, 1)
TO_SCALE = nd.biject_to(TAU_PRIOR.support)


@numba.njit
def log_posterior(q, y, sigma):
    """The log density of q, up to a constant, and its gradient."""
    mu, z, gradient = q[0], q[2:], np.empty(q.size)
    tau, log_det, pullback = TO_SCALE.vjp(q[1])

    total, by = nd.Normal(mu + tau * z, sigma).log_likelihood_and_grad(y)
    total += MU_PRIOR.log_prob(mu) + TAU_PRIOR.log_prob(tau) + UNIT.log_likelihood(z)

    by_mu, by_tau = MU_PRIOR.grad_log_prob(mu).value, TAU_PRIOR.grad_log_prob(tau).value
    for j in range(z.size):
        by_mu, by_tau = by_mu + by.loc[j], by_tau + by.loc[j] * z[j]
        gradient[2 + j] = UNIT.grad_log_prob(z[j]).value + tau * by.loc[j]
    gradient[0] = by_mu
    gradient[1] = pullback(by_tau, 1.0).value
    return total + log_det, gradient


@numba.njit
def hmc(y, sigma, count, state):
    """Draws of (mu, tau). The steps vary in size, so that no orbit repeats."""
    q, draws = np.zeros(2 + y.size), np.empty((count, 2))
    momenta = nd.Normal(np.zeros(q.size), 1)
    density, gradient = log_posterior(q, y, sigma)
    for i in range(count):
        p, step = momenta.sample(state), nd.Uniform(0.1, 0.4).sample(state)
        before = density + UNIT.log_likelihood(p)
        new_q, new_density, new_gradient = q, density, gradient
        for _ in range(20):
            p = p + 0.5 * step * new_gradient
            new_q = new_q + step * p
            new_density, new_gradient = log_posterior(new_q, y, sigma)
            p = p + 0.5 * step * new_gradient
        after = new_density + UNIT.log_likelihood(p)
        # A path that diverges has a density of NaN or -inf, so it is refused.
        if nd.Exponential(1).sample(state) > before - after:
            q, density, gradient = new_q, new_density, new_gradient
        draws[i, 0], draws[i, 1] = q[0], TO_SCALE(q[1])
    return draws


def means_by_quadrature(y, sigma):
    """With z integrated out, y[j] is Normal(mu, √(tau² + sigma[j]²)), which leaves a plane."""
    mu, tau = np.meshgrid(np.linspace(-25, 35, 121), np.exp(np.linspace(-14, 7, 211)))
    marginal = nd.Normal(mu[..., None], np.hypot(tau[..., None], sigma)).log_prob(y).sum(axis=-1)
    mass = tau * np.exp(marginal + MU_PRIOR.log_prob(mu) + TAU_PRIOR.log_prob(tau))
    return np.average(mu, weights=mass), np.average(tau, weights=mass)


if __name__ == "__main__":
    draws = hmc(Y, SIGMA, 41_000, nd.default_rng(0).states(1)[0])[1000:]
    batches = draws.reshape(40, -1, 2).mean(axis=1)
    errors, exact = batches.std(axis=0, ddof=1) / np.sqrt(40), means_by_quadrature(Y, SIGMA)
    for name, mean, error, truth in zip(("mu", "tau"), draws.mean(0), errors, exact, strict=True):
        print(f"mean of {name} by HMC: {mean:.3f}")
        print(f"its standard error: {error:.3f}")
        print(f"by quadrature: {truth:.3f}")
