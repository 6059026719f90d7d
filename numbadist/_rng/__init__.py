"""Random bits: the generator, the layout of streams, and bits to floats."""
