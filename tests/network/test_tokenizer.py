import json

import pytest
import transformers
from tokenizers import Tokenizer, models, processors

from minicontiguard import UserError
from minicontiguard.network.tokenizer import load_tokenizer

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<s>", "</s>", "<unk>"]
WORDS = ["a", "cafe", "café", "Cafe", "Café", "你", "好", "##好"]


def vocabulary_with(folder, settings):
    (folder / "vocab.txt").write_text("\n".join(SPECIAL + WORDS), encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"do_lower_case": False},
        {"strip_accents": False},
        {"do_lower_case": False, "strip_accents": True},
        {"tokenize_chinese_chars": False},
        {"cls_token": "<s>", "sep_token": "</s>", "unk_token": {"content": "<unk>", "__type": "AddedToken"}},
    ],
)
def test_a_vocabulary_follows_its_config_as_in_transformers(tmp_path, settings):
    folder, text = vocabulary_with(tmp_path, settings), "Café 你好 unknown"
    assert load_tokenizer(folder).encode(text).ids == transformers.BertTokenizer.from_pretrained(folder)(text).input_ids


@pytest.mark.parametrize("settings", [{"tokenizer_class": "BertJapaneseTokenizer"}, {"do_basic_tokenize": False}])
def test_a_vocabulary_that_needs_other_word_splitting_is_refused(tmp_path, settings):
    with pytest.raises(UserError, match="splits words"):
        load_tokenizer(vocabulary_with(tmp_path, settings))


@pytest.mark.parametrize(("template", "usable"), [("<s> $A </s>", True), ("$A </s>", False), ("$A </s> <s>", False)])
def test_any_start_and_end_tokens_will_do(tmp_path, template, usable):
    tokenizer = Tokenizer(models.Unigram([("<s>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), ("a", -1.0)], unk_id=2))
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 0), ("</s>", 1)])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    if usable:
        assert load_tokenizer(tmp_path).encode("a").ids == [0, 3, 1]
    else:
        with pytest.raises(UserError, match="between two tokens"):
            load_tokenizer(tmp_path)
