"""Reading through disguised text, offline: what the paper asks an LLM for as the "possible meaning".

The normaliser here undoes what needs no guess. What is left unknown goes to the speller, which is learnt.
"""

from minicontiguard.restore.restoration import Edit, Restoration
from minicontiguard.restore.restorer import Restorer

__all__ = ["Edit", "Restoration", "Restorer"]
