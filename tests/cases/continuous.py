"""Continuous families with shape parameters or bounds."""

CASES = []
