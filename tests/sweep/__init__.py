"""Every family against stored values from mpmath. docs/accuracy.md describes the method."""
