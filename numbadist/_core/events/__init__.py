"""Distributions whose draws are vectors or matrices, called events.

A family is an `EventLaw`, which has the mathematics, and a `Multivariate`, which has the interface.
"""
