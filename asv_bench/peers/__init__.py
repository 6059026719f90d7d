"""Races over the whole catalogue. Each module's `races()` maps a title to a maker of a Race."""
