"""A toxicity detector that keeps learning as abuse finds new disguises."""

from minicontiguard.detector import Detector
from minicontiguard.errors import UserError

__all__ = ["Detector", "UserError", "__version__"]
__version__ = "0.2.0"
