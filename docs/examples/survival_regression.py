"""A Weibull regression for right-censored lifetimes, with standard errors.

A unit's scale is exp(covariates @ coefficients), and all share one concentration. A unit that
failed adds its log density to the likelihood, and one that outlived the study its log survival.
"""

import numpy as np
from scipy import optimize

import numbadist as nd

NAMES = "intercept", "treatment", "load", "log concentration"
TRUTH = np.array([2.0, 0.6, -0.4, np.log(1.5)])


def lifetimes(theta, covariates):
    return nd.Weibull(np.exp(covariates @ theta[:-1]), np.exp(theta[-1]))


def simulate(units, rng):
    treated, load = nd.Bernoulli(0.5).sample(units, rng=rng), nd.Normal().sample(units, rng=rng)
    covariates = np.column_stack([np.ones(units), treated, load])
    life = lifetimes(TRUTH, covariates).sample(rng=rng)
    follow_up = nd.Uniform(2.0, 20.0).sample(units, rng=rng)
    return covariates, np.minimum(life, follow_up), life <= follow_up


def loss_and_gradient(theta, covariates, times, failed):
    """Minus the mean log-likelihood."""
    d = lifetimes(theta, covariates)
    terms = np.where(failed, d.log_prob(times), d.log_sf(times))
    if_failed, if_censored = d.grad_log_prob(times), d.grad_log_sf(times)
    # Each parameter is an exponential, so the chain rule multiplies its gradient by itself.
    by_log = {
        name: value * np.where(failed, if_failed[name], if_censored[name])
        for name, value in d.params.items()
    }
    gradient = np.append(by_log["scale"] @ covariates, by_log["concentration"].sum())
    return -terms.mean(), -gradient / len(times)


def regress(covariates, times, failed):
    """The estimates, and their covariance."""
    data = covariates, times, failed
    pooled = nd.Weibull.fit(times, censoring=~failed).params  # the model with no covariates
    start = np.zeros(covariates.shape[1] + 1)
    start[[0, -1]] = np.log([pooled["scale"], pooled["concentration"]])
    found = optimize.minimize(loss_and_gradient, start, data, jac=True, tol=1e-7)
    if not found.success:
        raise RuntimeError(found.message)
    # The observed information is the Jacobian of the analytic gradient.
    hessian = optimize.approx_fprime(found.x, lambda theta: loss_and_gradient(theta, *data)[1])
    return found.x, np.linalg.inv(len(times) * (hessian + hessian.T) / 2)


if __name__ == "__main__":
    estimates, covariance = regress(*simulate(5000, nd.default_rng(0)))
    errors = np.sqrt(np.diag(covariance))
    for name, estimate, error, truth in zip(NAMES, estimates, errors, TRUTH, strict=True):
        print(f"{name}: {estimate:.4f} +- {error:.4f} (true value {truth:.4f})")
