import re
import shutil

import pytest
import torch
import transformers

from minicontiguard.data import domains
from minicontiguard.records import Example
from tools.compare import __main__ as compare
from tools.compare import checks, paddings
from tools.compare.detoxify import CachedDetoxify
from tools.compare.figures import Scores, character_f1


@pytest.fixture
def peer(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(encoder, tmp_path / "peer")
    torch.manual_seed(0)
    transformers.BertForSequenceClassification.from_pretrained(encoder).save_pretrained(folder)
    return folder


def test_character_f1_follows_semeval():
    assert character_f1([(0, 4)], [(2, 8)]) == pytest.approx(2 * (2 / 4) * (2 / 6) / (2 / 4 + 2 / 6))
    assert (character_f1([], []), character_f1([(0, 1)], []), character_f1([], [(0, 1)])) == (1, 0, 0)


def test_recall_is_taken_where_one_harmless_message_in_a_hundred_is_flagged():
    scores = Scores(lambda texts: [float(text) for text in texts], [Example(str(n / 1000), 0) for n in range(200)])
    toxic = [Example(text, 1) for text in ("0.1", "0.197", "0.198", "0.9")]
    assert scores.figure(checks.RECALL_AT_CHAT_RATE, toxic) == 0.5
    assert scores.figure(checks.RECALL, toxic) == 0.25


def test_the_sample_is_the_same_whatever_the_order():
    examples = [Example(str(n), int(n < 10)) for n in range(100)]
    one, other = (checks.single("set", (), rows, per_label=5).sample().examples for rows in (examples, examples[::-1]))
    assert one == other and [example.label for example in one] == [0] * 5 + [1] * 5


def test_cached_scores_are_those_of_transformers_and_need_no_network_again(peer):
    texts = ["you", "you are a very good friend to me", "thanks a lot", "you"]
    model = transformers.BertForSequenceClassification.from_pretrained(peer)
    tokenizer = transformers.AutoTokenizer.from_pretrained(peer)
    expected = [model(**tokenizer(text, return_tensors="pt")).logits[0, 0].sigmoid().item() for text in texts]
    assert CachedDetoxify(peer)(texts) == pytest.approx(expected, abs=1e-6)
    again = CachedDetoxify(peer)
    again.network = None
    assert again(texts) == pytest.approx(expected, abs=1e-6)


def test_every_row_is_printed_for_both_detectors(run, peer, tmp_path, monkeypatch, capsys):
    comments = domains.load_test("starter", ["swap"]).domains[0].test
    chat = [Example(f"hello {n}", 0) for n in range(50)]
    platforms = dict.fromkeys(checks.OPEN_SETS, comments[:20]) | dict.fromkeys(checks.CHAT_SETS, chat)
    monkeypatch.setattr(compare, "load", lambda source, *_: platforms if source == "open" else {"swap": comments})
    monkeypatch.setattr(checks, "LONG_TEXTS", 1)
    monkeypatch.setattr(checks, "PER_EVASION", 2)
    (tmp_path / "kinds.tsv").write_text('kind\ttext\tlabel\nquote\t"hi\t0\nrude\tyou fool\t1\n')

    compare.main(["--model", str(run / "model"), "--detoxify", str(peer), "--kinds", str(tmp_path / "kinds.tsv")])
    header, *rows, spans, padding, friendly, at_someone = capsys.readouterr().out.split("\n\n")[0].splitlines()
    assert header.split()[1:] == ["texts", "ours", "sample", "ours", "Detoxify"] and len(rows) == 16
    assert all(0 <= float(row.split()[column]) <= 100 for row in rows for column in (-4, -2, -1))
    assert rows[-1].split()[:3] == ["kinds.tsv:", "accuracy", "2"] and spans.startswith("toxic_spans: character F1")
    assert "worst padding" in padding and all(row.startswith("--allow-swearing") for row in (friendly, at_someone))


def test_padding_is_measured_on_the_abuse_that_was_confidently_flagged():
    def scorer(texts):
        """Sure of a clown and a fool, but numbers hide the fool. It is unsure of a goose, which anything hides."""
        hidden = [text.count(" ") if "goose" in text else "fool" in text and re.search(r"\d", text) for text in texts]
        return [0.1 if gone else 0.6 if "goose" in text else 0.95 for text, gone in zip(texts, hidden, strict=True)]

    kept = paddings.kept_flagged(scorer, ["clown", "fool", "goose"], ["hello"], ["It rained."])
    assert kept.pop("numbers") == 0.5 and len(kept) == 5 and set(kept.values()) == {1}
