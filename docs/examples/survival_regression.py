"""A Weibull regression for lifetimes that are censored on the right and enter the study late.

A unit's scale is the exponential of a linear function of its covariates, which are in their own
units. All the units share one concentration.
"""

import numpy as np
import pandas as pd

import numbadist as nd

COEFFICIENTS = np.array([3.0, 0.6, -0.002])  # of the intercept, the treatment and the load
CONCENTRATION = 1.5


def simulate(count, rng):
    units = pd.DataFrame(
        {"treated": rng.integers(0, 2, count), "load in kg": rng.normal(500.0, 200.0, count)}
    )
    scale = np.exp(COEFFICIENTS[0] + units.to_numpy() @ COEFFICIENTS[1:])
    life = nd.Weibull(scale, CONCENTRATION).sample(rng=rng)
    entry = rng.uniform(0.0, 2.0, count)
    end = entry + rng.uniform(2.0, 20.0, count)
    units = units.assign(entry=entry, time=np.minimum(life, end), survived=life > end)
    return units[life > entry]  # a unit that failed before its entry is never heard of


def regress(units):
    return nd.Weibull.fit(
        units["time"],
        censoring=units["survived"],
        truncation=(units["entry"], None),
        scale=nd.Linear(units[["treated", "load in kg"]]),
    )


if __name__ == "__main__":
    fit = regress(simulate(5000, nd.default_rng(0)))
    print(fit.summary())
    medians = fit.predict(scale=pd.DataFrame({"treated": [0, 1], "load in kg": 500})).icdf(0.5)
    print(f"\nMedian life at 500 kg: {medians[0]:.2f} untreated, and {medians[1]:.2f} treated")
    low, high = fit.confidence_interval("scale")
    print(f"Treatment multiplies it by {np.exp(low[1]):.2f} to {np.exp(high[1]):.2f} (95%)")
