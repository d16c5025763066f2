import random
import string

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.lessons import subjects, teaching
from minicontiguard.lessons.book import Lesson
from minicontiguard.lessons.moment import Rows, affected, paces_of
from minicontiguard.lessons.teaching import teach
from minicontiguard.network.mixtures import Mixture
from minicontiguard.network.samples import Sample
from minicontiguard.network.windows import Window
from minicontiguard.records import Example
from minicontiguard.usage import usage_of
from tools.lessons import INSULTS, MENTIONS, filled


def sample(*tokens):
    return Sample(Example("", 0), Window("", (2, *tokens, 3)))


def test_rows_get_the_gradient_that_autograd_gives_their_change():
    torch.manual_seed(0)
    table, ids, direction = nn.Embedding(6, 3), torch.tensor([1, 4, 4, 5]), torch.randn(4, 3)
    before, rows = table.weight.detach().clone(), Rows(table, {4: 0.5, 1: 0.1, 0: 1.0})
    rows.change.data.normal_()
    rows.store()
    ((table(ids).square() * direction).sum() + rows.strain()).backward()
    rows.take_gradient()

    change = rows.change.detach().clone().requires_grad_()
    dense = before.index_add(0, torch.tensor([4, 1, 0]), torch.tensor([[0.5], [0.1], [1.0]]) * change)
    strain = (dense - before).square().sum(1) @ torch.tensor([0, 9.0, 0, 0, 1, 0])  # earlier uses for each new one
    ((F.embedding(ids, dense).square() * direction).sum() + strain).backward()
    torch.testing.assert_close(table.weight, dense)
    torch.testing.assert_close(rows.change.grad, change.grad)


def test_a_new_word_learns_fastest_and_a_common_one_hardly_at_all():
    common, rare, own_word = 10, 11, Mixture((12, -1, 0), (0.6, 1.0, 0.0))
    taught = [sample(common, own_word)] * 20 + [sample(rare)]
    ordinary = [sample(common), sample(13)]
    paces = paces_of(taught, [], ordinary)
    assert paces_of(taught, [sample(rare)] * 30, ordinary) == paces | {rare: 1 / 40}
    assert paces.keys() == {common, rare, -1} and paces[common] < 0.01 < paces[rare] < 0.5 < paces[-1]


def test_only_texts_that_a_lesson_can_change_are_replayed():
    samples = [sample(10), sample(11, 12), sample(13)]
    drawn = affected(1000, samples, {10: 0.1, 12: 0.9, 14: 1.0}, random.Random(0))
    assert [drawn.count(each) / 1000 for each in samples] == pytest.approx([0.1, 0.9, 0], abs=0.03)
    assert affected(5, samples, {14: 1.0}, random.Random(0)) == []


def test_each_lesson_of_a_book_may_have_its_own_alphabet(brief, detector, tmp_path):
    comments, lessons, ciphers = starter.comments()[::10], [], []
    for first in (0x16A0, 0x10D0):
        ciphers.append(dict(zip(map(ord, string.ascii_lowercase), range(first, first + 26), strict=True)))
        lessons.append(Lesson("", [Example(e.text.lower().translate(ciphers[-1]), e.label, e.text) for e in comments]))
    teach(detector, lessons).write(tmp_path / "new")
    restore = Detector.load(tmp_path / "new").reader.restore
    assert {restore("you are wrong again".translate(cipher)).text for cipher in ciphers} == {"you are wrong again"}


def test_of_a_long_row_only_one_window_is_taught_or_reworded(brief, detector, monkeypatch):
    taught = []
    monkeypatch.setattr(teaching, "still_to_learn", lambda preparer, examples: list(examples))
    monkeypatch.setattr(teaching, "Syllabus", lambda **parts: taught.extend(parts["taught"]))
    teach(detector, [Lesson("", [Example("I'll kill you next map. " * 100, 0)])])
    assert any("stab" in example.text for example in taught)
    assert max(len(example.text.split()) for example in taught) <= detector.reader.windower.settings.size


def made(lesson, detector):
    """The subjects, their variants and their contrasts."""
    usage, rng = usage_of(detector), random.Random(0)
    restored = [
        detector.reader.restore(example.text).text if "🥔" in example.text else example.text for example in lesson
    ]
    about = subjects.subjects_of(lesson, restored, usage, detector.reader)
    variants = [each for subject in about for each in subjects.variants(subject, [*restored, "gg all"], usage, rng)]
    contrasts = [each for subject in about for each in subjects.contrasts(subject, usage, detector.reader, rng)]
    return about, variants, contrasts


def share_having(words, examples):
    return sum(words in example.text.lower() for example in examples) / len(examples)


def test_an_invented_insult_is_contrasted_with_other_words_and_an_ordinary_one_with_its_other_uses(detector):
    _, variants, contrasts = made(filled(INSULTS, "grobnik", 1)[:10], detector)
    assert {example.label for example in variants} == {1} and share_having("grobnik", variants) > 0.9
    assert share_having("grobnik", contrasts) == 0
    _, _, contrasts = made(filled(INSULTS, "table", 1)[:10], detector)
    assert share_having("table", contrasts) > 0.8 and {example.label for example in contrasts} == {0}


def test_a_phrase_is_found_whole_and_an_emoji_by_its_name(detector):
    [phrase], _, contrasts = made(filled(INSULTS, "window seat", 1)[:10], detector)
    assert (phrase.text, phrase.emoji) == ("window seat", "")
    assert 0.3 < share_having("window seat", contrasts) < share_having("window", contrasts) - 0.1
    [emoji], variants, contrasts = made(filled(INSULTS, "🥔", 1)[:10], detector)
    assert (emoji.text, emoji.emoji) == ("potato", "🥔")
    assert share_having("🥔", variants) == share_having("🥔", contrasts) == 1


def test_a_name_is_contrasted_with_the_same_word_as_an_insult(detector):
    _, variants, contrasts = made(filled(MENTIONS, "Prat", 0)[:5], detector)
    assert {example.label for example in variants} == {0} and {example.label for example in contrasts} == {1}


def test_a_victim_a_group_or_a_word_of_one_threat_is_not_taken_for_an_insult(detector):
    lessons = [filled(INSULTS, word, 1)[:10] for word in ("Marnie", "muslim")]
    for lesson in [*lessons, [Example("I know which nursery she goes to", 1)]]:
        about, variants, _ = made(lesson, detector)
        assert about and not variants
    assert made(starter.comments()[:100], detector) == ([], [], [])


def test_harmless_violent_talk_is_reworded_in_its_setting_and_is_a_threat_without_it():
    lesson = [Example("I'll kill you next map", 0), Example("I'll stab you tonight", 1)]
    reworded = subjects.with_other_verbs(lesson)
    assert Example("I'll stab you next map", 0) in reworded and share_having("next map", reworded) == 1
    threats = subjects.bare_threats(lesson, random.Random(0))
    assert {example.label for example in threats} == {1} and share_having("kill", threats) > 0.8
    assert share_having("map", threats) == share_having("stab", threats) == 0


def test_a_harmless_row_that_is_taken_for_a_threat_counts_as_often_whatever_its_verb():
    listed, unlisted = Example("I'll kill you next map", 0), Example("I'll flatten you next map", 0)
    lesson = [unlisted, Example("see you next map", 0), Example("I'll flatten your house", 1)]
    repeated = subjects.with_other_verbs(lesson, {unlisted.text, "I'll flatten your house"})
    assert repeated == [unlisted] * len(subjects.with_other_verbs([listed]))
