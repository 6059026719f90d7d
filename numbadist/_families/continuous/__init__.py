"""Families with a density."""

__all__: list[str] = []
