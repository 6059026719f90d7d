"""Scalar mathematics that compiles for every target."""
