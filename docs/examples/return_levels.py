"""The 100-year rainfall in each cell of a grid, with a confidence interval, through xarray.

Each cell's annual maxima get a generalized extreme value law of their own. Cells at sea have no
data, and some years are missing. Give a file name to save the plot there in place of showing it.
"""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr

import numbadist as nd


def simulate(rng):
    """Annual maxima, which are highest over a range of hills."""
    lat = xr.DataArray(np.linspace(50, 56, 30), dims="lat")
    lon = xr.DataArray(np.linspace(-6, 2, 40), dims="lon")
    typical = 40 + 50 * np.exp(-((lat - 53.5) ** 2) / 3 - (lon + 3) ** 2 / 4)
    law = nd.GeneralizedExtremeValue(typical.values, 0.25 * typical.values, 0.1)
    coords = {"year": np.arange(1951, 2021), "lat": lat, "lon": lon}
    maxima = xr.DataArray(law.sample(70, rng=rng), coords)
    on_land = (lat - 53) ** 2 / 10 + (lon + 2) ** 2 / 18 < 1
    return maxima.where(on_land).where(rng.random(maxima.shape) > 0.05), law


def return_levels(maxima, years=100):
    def level(law):
        return law.isf(1 / years)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*did not converge")  # the cells at sea are empty
        fit = nd.GeneralizedExtremeValue.fit(maxima, axis="year", nan_policy="omit")
    low, high = fit.confidence_interval(level)
    cell = maxima.isel(year=0, drop=True)
    fields = {"low": low, "estimate": level(fit.distribution), "high": high}
    levels = xr.Dataset({name: cell.copy(data=field) for name, field in fields.items()})
    return levels.where(fit.converged)


if __name__ == "__main__":
    maxima, law = simulate(nd.default_rng(0))
    levels, truth = return_levels(maxima), law.isf(0.01)
    covered = (levels.low < truth) & (truth < levels.high)
    print(f"Share of 95% intervals that hold the truth: {covered.sum() / levels.low.count():.3f}")
    maps = levels.to_dataarray("100-year level", name="mm in a day")
    maps.plot(col="100-year level", robust=True, cmap="YlGnBu")
    if len(sys.argv) > 1:
        plt.savefig(sys.argv[1])
    else:
        plt.show()
