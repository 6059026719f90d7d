"""Transforms inside users' compiled code."""

from numbadist._in_kernel.transforms import constructor, methods, passing  # noqa: F401
