"""Families on the integers."""
