"""Races that need the `bench` extra. Each module's `races()` maps a title to a maker of a Race."""
