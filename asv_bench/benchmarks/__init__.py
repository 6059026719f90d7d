"""Benchmarks for asv. `races.py` and `startup.py` also feed ../compare.py."""
