"""Families whose draws are vectors or matrices."""
