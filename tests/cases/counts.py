"""Families of counts."""

CASES = []
