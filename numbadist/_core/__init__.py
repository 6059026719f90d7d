"""Distribution, and the declarations from which it builds operations for the engines."""
