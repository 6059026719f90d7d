"""An unbinned fit of a mass peak over a falling background, with the error on the signal's yield.

The signal is a Crystal Ball and the background an exponential, each cut to the range of the fit.
"""

import numpy as np

import numbadist as nd

LOW, HIGH = 5000.0, 5600.0  # MeV
SIGNAL, BACKGROUND = 3000, 20_000  # the expected numbers of events
TAIL = {"components.0.d.beta": 1.5, "components.0.d.m": 4.0}  # as known from simulation


def model(mass, width, slope, signal_share):
    peak = nd.CrystalBall(mass, width, *TAIL.values())
    parts = [nd.Truncated(peak, LOW, HIGH), nd.TruncatedExponential(slope, LOW, HIGH)]
    return nd.Mixture(parts, [signal_share, 1 - signal_share])


def signal_yield(masses):
    """The extended likelihood is the shape's, times a Poisson law for the number of events."""
    fit = nd.fit(model(5250.0, 30.0, 0.0, 0.5), masses, fixed=TAIL)
    count, share, error = len(masses), fit.params["weights"][0], fit.stderr["weights"][0]
    return fit, count * share, np.hypot(count * error, np.sqrt(count) * share)


if __name__ == "__main__":
    rng, total = nd.default_rng(0), SIGNAL + BACKGROUND
    masses = model(5279.0, 18.0, 0.002, SIGNAL / total).sample(rng.poisson(total), rng=rng)
    fit, found, error = signal_yield(masses)
    print(fit.summary())
    print(f"\nSignal yield: {found:.0f} +- {error:.0f} (expected {SIGNAL})")
