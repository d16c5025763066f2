"""Labelled comments: reading, splitting, disguising and batching them."""
