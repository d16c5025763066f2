import math
import re
from collections import Counter

import pytest
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.data.counterfactuals import foreign_lines
from minicontiguard.data.frames import unmark
from minicontiguard.folder.saved import new_restorer

LANGUAGES = ["el", "en", "es", "fa", "hi", "ja", "ko", "ru", "th", "tr", "vi", "zh"]
MORE_WORDS = "idiota merda сука пошел μαλάκας cool copii copiii schifffahrt puta ass mp3 sık 傻逼 😂 "


def sentences_in(language):
    return [unmark(line.text)[0] for line in foreign_lines([language])]


@pytest.fixture(scope="session")
def sentences():
    return sentences_in


@pytest.fixture(scope="session")
def unigram():
    """Its pieces are the words of our own sentences, their characters, and the pairs of Chinese ones that recur."""
    texts = [example.text for example in starter.comments()] + [t for code in LANGUAGES for t in sentences_in(code)]
    text = " ".join([*texts, MORE_WORDS * 20])
    counts = Counter(
        "▁" + word for word in re.findall(r"(?:[^\W\u0e00-\u0e7f\u3000-\u9fff]|[\u0900-\u094d])+", text.lower())
    )
    counts += Counter({char: 1 + count // 20 for char, count in Counter(text + text.upper()).items()})
    pairs = Counter(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))
    counts += Counter({pair: count for pair, count in pairs.items() if count > 2})
    counts["▁"] = counts.pop(" ")
    total = counts.total()
    pieces = [(piece, math.log(count / total)) for piece, count in counts.most_common()]
    tokenizer = Tokenizer(models.Unigram([(name, 0.0) for name in ("<s>", "<pad>", "</s>", "<unk>")] + pieces, 3))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return tokenizer


@pytest.fixture(scope="session")
def neutral(unigram):
    return new_restorer(unigram, LANGUAGES)


@pytest.fixture(scope="session")
def polyglot(tmp_path_factory, unigram):
    """A detector made by the multilingual preset from a tiny random BERT."""
    import transformers

    encoder, run = tmp_path_factory.mktemp("unigram"), tmp_path_factory.mktemp("runs") / "polyglot"
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    config = transformers.BertConfig(vocab_size=unigram.get_vocab_size(), **shape)
    transformers.BertModel(config).save_pretrained(encoder)
    unigram.save(str(encoder / "tokenizer.json"))
    model = ["--encoder", str(encoder), "--layers", "2", "--exit-layer", "1", "--hidden", "16", "--window", "48"]
    rates = ["--learning-rate", "0.003", "--head-learning-rate", "0.01", "--tune-embeddings", "--min-steps", "0"]
    data = ["--languages", "en,es,ru,th,zh", "--domains", "swap", "--eval-sample", "30"]
    assert main(["train", "--preset", "multilingual", *model, *rates, *data, "--out", str(run)]) == 0
    return Detector.load(run)
