"""Which parts of a text made its score."""
