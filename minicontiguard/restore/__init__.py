"""Reading through disguised text, offline: what the paper asks an LLM for as the "possible meaning"."""

from minicontiguard.restore.restorer import Edit, Restoration, Restorer

__all__ = ["Edit", "Restoration", "Restorer"]
