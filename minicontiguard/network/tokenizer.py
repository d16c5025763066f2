"""A checkpoint's tokenizer, set up once so that threads can share it, and pruned if need be."""

import json
import math
from pathlib import Path

from tokenizers import BertWordPieceTokenizer, Tokenizer

from minicontiguard.errors import UserError
from minicontiguard.system.files import read_json

SPECIAL_TOKENS = ("unk_token", "sep_token", "cls_token", "pad_token", "mask_token")

DECIMALS = 3  # of a log-probability; all fifteen would be a third of the file


def load_tokenizer(folder: Path) -> Tokenizer:
    """From `tokenizer.json`, or else `vocab.txt`. It neither cuts nor pads, and "[SEP]" in a text is just text."""
    whole, vocabulary = folder / "tokenizer.json", folder / "vocab.txt"
    if not whole.exists() and not vocabulary.exists():
        raise UserError(f"{folder} has neither tokenizer.json nor vocab.txt; copy the tokenizer there")
    try:
        tokenizer = Tokenizer.from_file(str(whole)) if whole.exists() else _word_piece(vocabulary)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        around_a_word = tokenizer.encode("a").special_tokens_mask
    except UserError:
        raise
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"the tokenizer in {folder} is corrupt ({error}); fetch or copy it again") from None
    if sum(around_a_word) != 2 or not (around_a_word[0] and around_a_word[-1]):
        raise UserError(
            f"the tokenizer in {folder} does not put a text between two tokens such as [CLS] and [SEP]; "
            "choose a BERT checkpoint"
        )
    return tokenizer


def _word_piece(vocabulary: Path) -> Tokenizer:
    """BERT's own tokenizer, with the settings that transformers reads from `tokenizer_config.json`."""
    path = vocabulary.with_name("tokenizer_config.json")
    settings = read_json(path) if path.exists() else {}
    kind = settings.get("tokenizer_class") or "BertTokenizer"
    if kind.startswith("BertJapanese") or settings.get("do_basic_tokenize") is False:
        raise UserError(f"{path} splits words in a way of its own; choose a checkpoint that has a tokenizer.json")
    # A token is a string, or an object with the string as its content.
    given = {name: settings[name] for name in SPECIAL_TOKENS if settings.get(name)}
    special = {name: token if isinstance(token, str) else token["content"] for name, token in given.items()}
    word_piece = BertWordPieceTokenizer(
        str(vocabulary),
        lowercase=settings.get("do_lower_case", True),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        **special,
    )
    return Tokenizer.from_str(word_piece.to_str())


# A smaller vocabulary. In a multilingual encoder, the word embeddings are four fifths of the weights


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
