"""Run scalar functions in Python, on whole NumPy arrays, with the bits that their kernels give."""
