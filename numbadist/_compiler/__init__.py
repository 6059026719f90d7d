"""All that touches Numba's private interfaces or LLVM's text. Look here after an upgrade."""
