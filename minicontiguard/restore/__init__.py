"""Reading through disguised text, offline: what the paper asks an LLM for as the "possible meaning"."""

from minicontiguard.restore.defaults import upgraded
from minicontiguard.restore.restoration import Edit, Restoration
from minicontiguard.restore.restorer import Restorer

__all__ = ["Edit", "Restoration", "Restorer", "upgraded"]
