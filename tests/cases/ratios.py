"""The families made of sums and ratios of gamma variates."""

CASES = []
