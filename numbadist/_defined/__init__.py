"""Families that are defined by formulas in plain NumPy. docs/defining.md is their manual."""
