"""Benchmarks for asv. The same cases feed ../compare.py and ../on_gpu.py."""
