"""Engines turn a function of one element into loops over arrays. They never name a family."""
