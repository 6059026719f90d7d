"""The CPU engine: one driver walks the operands in tiles, and calls a small loop per stage."""
