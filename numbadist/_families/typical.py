"""What the typical laws of vectors and matrices, which benchmarks time, are made from."""

import numpy as np

SIZE = 5
WEIGHTS = np.linspace(1.0, 3.0, SIZE)
SHARES, COVARIANCE = WEIGHTS / WEIGHTS.sum(), np.eye(SIZE) + 0.3
