"""What a pass of training is made of: windows that texts share, the worst window, and fresh disguises."""

import random
from dataclasses import replace
from itertools import chain

import pytest
import torch

from minicontiguard.data import starter
from minicontiguard.network.batches import Tokens
from minicontiguard.network.samples import collate_labelled, group_sizes, with_some_mixed
from minicontiguard.records import Example
from minicontiguard.runs.preparing import Preparer
from minicontiguard.train import at_longest_window, at_worst_windows, with_some_misspelt

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def samples(detector):
    return Preparer(detector).samples(random.Random(0).sample(starter.comments(), 40))


@torch.no_grad()
def test_texts_that_share_a_window_are_read_together_and_judged_apart(detector, samples):
    model = detector.source.model()
    first, second, third = (sample.window.ids for sample in samples[:3])
    evidence = model.output(collate_labelled(samples[:3], CPU, group_sizes=[2, 1])).evidence

    def by_token(ids):
        return model.head.toxicity(model.encoder(Tokens.of([ids], CPU)))[1:-1, 0]

    wanted = [*by_token(first[:-1] + second[1:]).split([len(first) - 2, len(second) - 2]), by_token(third)]
    for row, own in zip(evidence, wanted, strict=True):
        torch.testing.assert_close(row[1 : 1 + len(own)], own, atol=1e-4, rtol=1e-4)
    assert not wanted[1].allclose(by_token(second), atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_shared_window_is_never_too_long(samples, seed):
    sizes = group_sizes(samples, 64, random.Random(seed))
    joined = collate_labelled(samples, CPU, group_sizes=sizes).joined
    assert sum(sizes) == len(samples) > 2 * len(sizes)
    assert max(map(len, joined.tokens.rows)) <= 64


def test_a_toxic_text_is_blamed_on_the_window_that_scoring_finds_worst(detector):
    harmless = [example.text for example in starter.comments() if not example.label]
    toxic = [example.text for example in starter.comments() if example.label]
    texts = ["\n".join([*harmless[n : n + 15], toxic[n], *harmless[n + 15 : n + 30]]) for n in range(0, 200, 40)]
    undecided = Preparer(detector).samples([Example(text, 1) for text in texts])
    for before, after in zip(undecided, at_worst_windows(undecided, detector), strict=True):
        logits = [detector.encode([window]).views[0] @ detector.calibration.weights for window in before.choices]
        assert len(logits) > 2 and after.window == before.choices[logits.index(max(logits))]


def test_the_worst_window_never_outgrows_the_place_that_was_kept_for_it(detector):
    comments, rng = [example.text for example in starter.comments()], random.Random(0)
    undecided = Preparer(detector).samples([Example("\n".join(rng.sample(comments, 12)), 1) for _ in range(30)])
    placed = list(map(at_longest_window, undecided))
    growth = [
        len(b.window.ids) - len(a.window.ids) for a, b in zip(placed, at_worst_windows(placed, detector), strict=True)
    ]
    assert min(growth) < 0 == max(growth)


def test_a_harmless_text_is_learnt_from_its_most_suspicious_window_of_which_no_token_offends(detector):
    text = "\n".join(example.text for example in starter.comments()[:30])
    [sample] = Preparer(detector).samples([Example(text, 0)])
    [worst] = at_worst_windows([sample], detector)
    logits = detector.encode(sample.choices).views @ detector.calibration.weights
    assert len(logits) > 2 and worst.window == sample.choices[logits.argmax()]
    assert worst.marks == (0,) * (len(worst.window.ids) - 2)


def test_mixed_batches_hold_every_length_and_no_sample_is_lost():
    batches = [[length] * 8 for length in range(100)]
    dealt = list(with_some_mixed(batches, 0.5, random.Random(0)))
    assert sorted(chain.from_iterable(batch for batch, _ in dealt)) == sorted(chain.from_iterable(batches))
    assert all((len(set(batch)) > 1) == is_mixed for batch, is_mixed in dealt)
    assert 35 < sum(is_mixed for _, is_mixed in dealt) < 65


def test_only_undisguised_texts_are_misspelt_and_differently_each_time():
    plain = starter.comments()[:300]
    disguised = [replace(example, text=example.text[::-1], original=example.text) for example in plain]
    rng = random.Random(0)
    (kept, misspelt), (_, again) = (with_some_misspelt(plain + disguised, 0.5, rng) for _ in range(2))
    assert kept[-300:] == disguised and len(kept) + len(misspelt) == 600 and 120 < len(misspelt) < 180
    assert len({example.text for example in misspelt} & {example.text for example in again}) < 15
