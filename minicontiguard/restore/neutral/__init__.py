"""A restorer for many languages. It undoes what is the same in all of them, and judges by a Unigram vocabulary."""

from minicontiguard.restore.neutral.defaults import KIND
from minicontiguard.restore.neutral.restorer import NeutralRestorer

__all__ = ["KIND", "NeutralRestorer"]
