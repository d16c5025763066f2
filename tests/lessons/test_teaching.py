import random
from collections import Counter

import numpy as np
import pytest
import torch

from minicontiguard.data import starter
from minicontiguard.data.records import Example
from minicontiguard.data.rehearsal import babble, nearest_of_other_label
from minicontiguard.lessons import patch
from minicontiguard.lessons.rehearsal import most_interfered
from minicontiguard.lessons.states import States
from minicontiguard.lessons.words import sentences_for
from minicontiguard.network.batches import collate
from minicontiguard.network.model import Head
from minicontiguard.usage import usage_of
from tools.lessons import INSULTS, MENTIONS, filled


def test_the_merged_head_computes_what_was_trained():
    torch.manual_seed(0)
    head, x = Head(6, 4), torch.randn(50, 6) * torch.arange(1, 7) + 3
    patched = patch.PatchedHead(head, 4, x)
    patched.unit_biases.data.normal_()
    torch.testing.assert_close(patched.merged().toxicity(x), patched.toxicity(x), atol=1e-5, rtol=0)
    assert not patched.toxicity(x).allclose(head.toxicity(x), atol=0.1)
    patched.unit_biases.data.fill_(-5)
    torch.testing.assert_close(patched.merged().toxicity(x), head.toxicity(x))


def test_whitened_inputs_are_uncorrelated(monkeypatch):
    monkeypatch.setattr(patch, "SHRINKAGE", 0)
    torch.manual_seed(0)
    x = torch.randn(200, 3) @ torch.tensor([[3.0, 1, 0], [0, 1, 1], [1, 0, 2]])
    np.testing.assert_allclose(np.cov((x @ patch.whitening(x)).numpy().T), np.eye(3), atol=1e-4)


def test_stored_states_give_the_networks_own_logits(detector):
    model = detector.source.model()
    windows = [detector.reader.read(example.text).windows[0] for example in starter.comments()[:6]]
    states, expected = States(model), model.output(collate(windows, model.device))
    for some in (windows[::2], windows):  # the second time, half are stored
        final, early = states.pooled([model.head, model.early_head], some)
    torch.testing.assert_close(final.logits, expected.logits[:, 0], atol=0.02, rtol=0)
    torch.testing.assert_close(early.logits, expected.early.logits[:, 0], atol=0.02, rtol=0)


def test_the_most_interfered_texts_are_those_whose_loss_grew_most():
    before = torch.tensor([[9.0, 1, 1, 2], [1, 1, 1, 2]])
    after = torch.tensor([[5.0, 2, 0, 2], [1, 3, 1, -2]])
    assert most_interfered(before, after) == [3, 2, 0]


def test_each_example_gets_its_nearest_neighbour_of_the_other_label_first():
    lesson = [Example("shoot the healer", 0), Example("burn their tower", 0)]
    texts = ["I will burn your house", "shoot the lot of them", "burn their homes", "you fool"]
    pool = [Example("shoot the healer now", 0), *(Example(text, 1) for text in texts)]
    assert [example.text for example in nearest_of_other_label(9, lesson, pool)] == [texts[1], texts[2], texts[0]]


def test_babble_follows_the_counts_but_for_rare_words():
    uses = Counter(" ".join(babble(200, {"a": 1, "b": 2}, ["z"], random.Random(0))).split())
    assert [uses[word] / uses.total() for word in "abz"] == pytest.approx([0.25, 0.5, 0.25], abs=0.03)


def made(lesson, detector):
    return sentences_for(40, lesson, usage_of(detector), random.Random(0))


def test_an_invented_insult_is_contrasted_with_other_words_and_an_ordinary_one_with_its_other_uses(detector):
    invented, ordinary = (made(filled(INSULTS, word, 1)[:10], detector) for word in ("grobnik", "table"))
    assert {example.label for example in invented.variants} == {e.label for e in ordinary.variants} == {1}
    assert not any(example.label or "grobnik" in example.text for example in invented.contrasts)
    assert sum("table" in example.text.lower() and not example.label for example in ordinary.contrasts) > 15


def test_a_name_is_contrasted_with_the_same_word_as_an_insult(detector):
    found = made(filled(MENTIONS, "Prat", 0)[:5], detector)
    assert {example.label for example in found.variants} == {0} and {e.label for e in found.contrasts} == {1}


def test_a_victim_or_a_group_is_not_taken_for_an_insult(detector):
    for word in ("Marnie", "muslim"):
        found = made(filled(INSULTS, word, 1)[:10], detector)
        assert not found.variants
    assert not made(starter.comments()[:100], detector).contrasts


def test_harmless_violent_talk_is_reworded_in_its_own_setting(detector):
    texts = [example.text.lower() for example in made([Example("kill the lich", 0)], detector).variants]
    assert any("stab the lich" in text for text in texts) and all("the l" in text for text in texts[:5])
    assert not made([Example("kill the lot of them", 1)], detector).variants
    found = made([Example("I'll kill you next map", 0)], detector)
    assert {example.label for example in found.threats} == {1}
    assert not any("map" in example.text.lower() for example in found.threats)
