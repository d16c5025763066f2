"""A toxicity detector that keeps learning as abuse finds new disguises."""

__version__ = "0.1.0"
