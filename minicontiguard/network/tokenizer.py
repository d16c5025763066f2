"""A checkpoint's WordPiece tokenizer, set up once so that threads can share it."""

from pathlib import Path

from tokenizers import BertWordPieceTokenizer, Tokenizer

from minicontiguard.errors import UserError
from minicontiguard.system.files import read_json


def load_tokenizer(folder: Path) -> Tokenizer:
    """From `tokenizer.json`, or else `vocab.txt`. It neither cuts nor pads, and "[SEP]" in a text is just text."""
    whole, vocabulary, settings = (folder / name for name in ("tokenizer.json", "vocab.txt", "tokenizer_config.json"))
    if not whole.exists() and not vocabulary.exists():
        raise UserError(f"{folder} has neither tokenizer.json nor vocab.txt; copy the tokenizer there")
    lowercase = read_json(settings).get("do_lower_case", True) if settings.exists() else True
    try:
        if whole.exists():
            tokenizer = Tokenizer.from_file(str(whole))
        else:
            tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(str(vocabulary), lowercase=lowercase).to_str())
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"the tokenizer in {folder} is corrupt ({error}); fetch or copy it again") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    if tokenizer.encode("").tokens != ["[CLS]", "[SEP]"]:
        raise UserError(f"the tokenizer in {folder} does not add [CLS] and [SEP]; choose a BERT checkpoint")
    return tokenizer
