"""A smaller vocabulary. In a multilingual encoder, the word embeddings are four fifths of the weights."""

import json
import math

from tokenizers import Tokenizer

from minicontiguard.errors import UserError

DECIMALS = 3  # of a log-probability; all fifteen would be a third of the file


def pruned(tokenizer: Tokenizer, size: int) -> tuple[Tokenizer, list[int]]:
    """A Unigram tokenizer cut to its `size` likeliest pieces, and the id that each of them had.

    Special tokens and single characters always stay, so a word that loses its piece is spelt with shorter ones.
    """
    state = json.loads(tokenizer.to_str())
    model = state["model"]
    if model["type"] != "Unigram":
        raise UserError(f"a {model['type']} vocabulary does not say which pieces are rare; use --vocabulary 0")
    special = {token["id"] for token in state["added_tokens"]}

    def worth(old_id: int) -> float:
        piece, log_probability = model["vocab"][old_id]
        return math.inf if old_id in special or len(piece) == 1 else log_probability

    ranked = sorted(range(len(model["vocab"])), key=worth, reverse=True)
    if worth(ranked[size]) == math.inf:
        raise UserError(f"a vocabulary of {size:,} has no room for all the single characters; choose a larger one")
    kept = sorted(ranked[:size])
    new_id = {old_id: n for n, old_id in enumerate(kept)}

    entries = (model["vocab"][old_id] for old_id in kept)
    model["vocab"] = [(piece, round(log_probability, DECIMALS)) for piece, log_probability in entries]
    model["unk_id"] = new_id[model["unk_id"]]
    for token in state["added_tokens"]:
        token["id"] = new_id[token["id"]]
    for token in state["post_processor"]["special_tokens"].values():
        token["ids"] = [new_id[old_id] for old_id in token["ids"]]
    return Tokenizer.from_str(json.dumps(state)), kept
