"""Built-in families that are written on `Family`, as a user's are."""
