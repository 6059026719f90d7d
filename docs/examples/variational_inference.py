"""Variational inference with no autograd, on a model whose exact posterior is known.

Counts are Poisson, and their rate has a gamma prior. The evidence lower bound of a gamma law q is

    E log p(counts | rate) - KL(q ‖ prior), with the rate drawn from q.

The first term is differentiated through draws of the rate, and the second in closed form.
"""

import numpy as np

import numbadist as nd

STEPS, DRAWS = 100, 1000

rng = nd.default_rng(0)
prior = nd.Gamma(concentration=2.0, rate=0.5)
counts = nd.Poisson(3.0).sample(20, rng=rng)


def bound_gradient(q):
    """In q's concentration and rate."""
    rates, pullback = q.rsample_vjp(DRAWS, rng=rng)
    _, by_rates = nd.Poisson(rates).log_likelihood_and_grad(counts[:, None])
    by_likelihood = pullback(by_rates["rate"] / DRAWS)
    by_divergence, _ = nd.grad_kl_divergence(q, prior)
    return np.array([by_likelihood[name] - by_divergence[name] for name in q.params])


# Steps along the natural gradient. Their lengths average the noise of the draws away.
params = np.array([prior.concentration, prior.rate])
for step in range(STEPS):
    q = nd.Gamma(*params)
    params += np.linalg.solve(q.fisher_information(), bound_gradient(q)) * 2 / (step + 4)

q = nd.Gamma(*params)
posterior = nd.Gamma(prior.concentration + counts.sum(), prior.rate + counts.size)
gap = nd.kl_divergence(q, posterior)
for name in q.params:
    print(f"fitted {name}: {q.params[name]:.3f}")
    print(f"exact {name}: {posterior.params[name]:.3f}")
print(f"divergence from the posterior: {gap:.2e}")
assert gap < 1e-3, "the fit is not the posterior"
