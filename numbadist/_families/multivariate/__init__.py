"""Families whose draws are vectors or matrices."""

__all__: list[str] = []
