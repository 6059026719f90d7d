"""Our laws as those of torch, NumPyro and SciPy."""
