import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from minicontiguard.errors import UserError
from minicontiguard.network.bert import load_bert
from minicontiguard.network.tokenizer import load_tokenizer, pruned

WORDS = [("▁raro", -12.0), ("▁casa", -5.0), ("▁дом", -9.0), ("▁ra", -6.0), ("ro", -7.0)]
CHARACTERS = [(character, -20.0) for character in "▁acorsдом"]


@pytest.fixture
def tokenizer():
    """The special tokens come last, so that pruning changes their ids."""
    special = ["<unk>", "<s>", "</s>"]
    pieces = WORDS + CHARACTERS + [(token, 0.0) for token in special]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=len(pieces) - 3))
    tokenizer.add_special_tokens(special)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    around = [(token, tokenizer.token_to_id(token)) for token in special[1:]]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=around)
    return tokenizer


def test_the_rarest_words_go_and_are_spelt_with_shorter_pieces(tokenizer):
    smaller, kept = pruned(tokenizer, tokenizer.get_vocab_size() - 2)
    encoding = smaller.encode("casa raro дом ?")
    pieces = ["<s>", "▁casa", "▁ra", "ro", "▁", "д", "о", "м", "▁", "<unk>", "</s>"]
    assert [smaller.id_to_token(n) for n in encoding.ids] == pieces
    assert [tokenizer.id_to_token(kept[n]) for n in encoding.ids] == pieces
    assert smaller.get_vocab_size() == len(kept) == tokenizer.get_vocab_size() - 2


def test_what_cannot_be_pruned_is_refused(tokenizer, encoder):
    with pytest.raises(UserError, match="no room for all the single characters"):
        pruned(tokenizer, len(CHARACTERS))
    with pytest.raises(UserError, match="WordPiece vocabulary does not say"):
        pruned(load_tokenizer(encoder), 100)


def test_the_kept_words_keep_their_embeddings(encoder):
    bert = load_bert(encoder)
    before = bert.words(torch.tensor([3, 7, 50]))
    bert.keep_words([3, 7, 50])
    assert bert.words(torch.arange(3)).equal(before) and bert.config.vocab_size == 3
