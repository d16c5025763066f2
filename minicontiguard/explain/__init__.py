"""Which parts of a text made its score."""

from minicontiguard.explain.explainer import Explainer, Explanation

__all__ = ["Explainer", "Explanation"]
