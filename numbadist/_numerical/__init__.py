"""Integrals, sums and quantiles of any density, as scalar code that needs no memory of its own."""
