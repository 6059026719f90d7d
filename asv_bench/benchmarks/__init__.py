"""Benchmarks for asv. The same cases feed ../compare.py and ../gpu_throughput.py."""
