"""Reading through disguised text, offline: what the paper asks an LLM for as the "possible meaning"."""

from collections.abc import Mapping
from typing import Any

from tokenizers import Tokenizer

from minicontiguard.restore.defaults import upgraded
from minicontiguard.restore.neutral import KIND, NeutralRestorer
from minicontiguard.restore.restoration import Edit, Restoration
from minicontiguard.restore.restorer import Restorer

__all__ = ["AnyRestorer", "Edit", "NeutralRestorer", "Restoration", "Restorer", "load_restorer", "upgraded"]

AnyRestorer = Restorer | NeutralRestorer


def load_restorer(state: Mapping[str, Any], tokenizer: Tokenizer) -> AnyRestorer:
    """The restorer of a saved state. That of the English one names no kind."""
    return NeutralRestorer(state, tokenizer) if state.get("kind") == KIND else Restorer(state)
