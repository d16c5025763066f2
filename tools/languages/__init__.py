"""Trains the identifier of languages."""
