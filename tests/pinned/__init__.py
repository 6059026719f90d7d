"""Draws that must not change unless someone decides that they should.

`python -m tests.pinned [GROUP ...]` rewrites `draws.json`. Name any change in the changelog.
"""
