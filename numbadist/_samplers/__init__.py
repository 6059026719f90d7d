"""Sampling algorithms that families share."""
