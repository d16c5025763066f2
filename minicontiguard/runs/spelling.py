"""What the speller learns from, and its loss. `train.fit_speller` takes the steps.

A new speller first learns to put an edited word nearest its clean self, among other words of like length. From then on
the keys stay as they are, and it learns to choose among the whole lexicon, or to leave a spelling as it is written.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.data import edits
from minicontiguard.network.speller import (
    CHARACTERS,
    SURPLUSES,
    EncodedSpellings,
    Speller,
    Spellings,
    costs_and_lengths,
    encode,
)
from minicontiguard.records import Example
from minicontiguard.restore import Restorer
from minicontiguard.restore.learning import spellings

Weights = Mapping[str, Tensor]

HEADS, LETTERS, HIDDEN, VECTOR = 2, 28, 512, 64
CONTRASTED, BATCH = 1024, 256  # spellings in a step of each stage
REAL_PER_STEP = BATCH // 2
FLATTENING = (0.5, 0.6)  # in each stage, words are drawn by their frequency to this power
AS_WRITTEN_SHARE = 0.3  # of the random spellings, that are rare words or code
CODE_SHARE = 0.4  # of those
CAPITAL_SHARES = (0.1, 0.4)  # of misspelt words and of rare ones, that begin with a capital


class SpellingQuestion(NamedTuple):
    spelling: str
    word: str | None  # that it stands for; None if it is meant as written


def questions(restorer: Restorer, examples: Sequence[Example]) -> list[SpellingQuestion]:
    return [SpellingQuestion(*pair) for pair in spellings(restorer, [(each.text, each.original) for each in examples])]


def trainable(weights: Mapping[str, np.ndarray], device: torch.device) -> dict[str, Tensor]:
    """In one order, which is that of the sum in the gradient's norm."""
    return {name: torch.tensor(weights[name], device=device, requires_grad=True) for name in sorted(weights)}


def stored(weights: Weights) -> dict[str, np.ndarray]:
    """Rounded as a model folder has them, so that a resumed run goes on with the same."""
    return {name: weight.half().float().numpy(force=True) for name, weight in weights.items()}


def new_weights() -> dict[str, Tensor]:
    """A letter starts as itself, and any other character as a blend: wide in one head, narrow in the other."""
    letters = torch.full((CHARACTERS, HEADS, LETTERS), 1 / LETTERS)
    widths = torch.tensor([2.0, -2.0]).repeat(CHARACTERS, 1)
    rows = list(ascii_lowercase.encode())
    letters[rows] = torch.eye(LETTERS)[: len(rows), None]
    widths[rows] = 2.0
    inputs = HEADS * (LETTERS + 4) * LETTERS
    return {
        "letters": letters,
        "widths": widths,
        "decay": torch.tensor([1.0, 0.5]),
        "first": 0.1 * torch.randn(inputs, HIDDEN),
        "first_bias": torch.zeros(HIDDEN),
        "second": torch.randn(HIDDEN, VECTOR) / HIDDEN**0.5,
        "second_bias": torch.zeros(VECTOR),
        "surplus": torch.zeros(HIDDEN, len(SURPLUSES)),
        "as_written": torch.zeros(HIDDEN, 1),
        "as_written_bias": torch.tensor([10.0]),
        "capital": torch.zeros(1),
        "sharpness": torch.tensor([28.0]),
        "frequency": torch.tensor([0.8]),
    }


def contrastive_losses(weights: Weights, costs: Mapping[str, float], rng: random.Random) -> Iterator[Tensor]:
    """The first stage, without end. A step's keys are those of its own words."""
    words, chances = np.array(list(costs)), np.exp(-FLATTENING[0] * np.array(list(costs.values())))
    lengths, generator = np.char.str_len(words), np.random.default_rng(rng.getrandbits(32))
    while True:
        length = generator.choice(lengths, p=chances / chances.sum())
        alike = chances * 0.5 ** np.abs(lengths - length)
        drawn = generator.choice(words, min(CONTRASTED, len(words)), replace=False, p=alike / alike.sum()).tolist()
        keys = encoded(weights, drawn).vectors
        columns = torch.cat([keys.T, torch.from_numpy(costs_and_lengths(dict.fromkeys(drawn, 0.0)))])
        rare = generator.choice(words, round(AS_WRITTEN_SHARE * len(drawn) / 2)).tolist()
        questions = [misspelling(word, rng) for word in drawn] + [as_written(word, rng) for word in rare]
        yield loss(weights, questions, {word: n for n, word in enumerate(drawn)}, columns)


def lexicon_losses(
    weights: Weights, speller: Speller, real: Sequence[SpellingQuestion], rng: random.Random
) -> Iterator[Tensor]:
    """The second stage, without end. Half of a step is `real`, and the random half keeps it from forgetting."""
    columns = torch.as_tensor(speller.columns, device=weights["first"].device)
    numbers = {word: n for n, word in enumerate(speller.words)}
    chances = np.exp(-FLATTENING[1] * np.array(list(speller.costs.values()))).cumsum().tolist()
    while True:
        questions = rng.choices(real, k=REAL_PER_STEP) if real else []
        count = BATCH - len(questions)
        rare = round(AS_WRITTEN_SHARE * count)
        questions += [as_written(word, rng) for word in rng.choices(speller.words, k=rare)]
        misspelt = (misspelling(word, rng) for word in rng.choices(speller.words, cum_weights=chances, k=count - rare))
        questions += [question for question in misspelt if question.spelling.lower() not in numbers]
        yield loss(weights, questions, numbers, columns)


def misspelling(word: str, rng: random.Random) -> SpellingQuestion:
    spelling = edits.misspelt(word, rng)
    return SpellingQuestion(spelling.capitalize() if rng.random() < CAPITAL_SHARES[0] else spelling, word)


def as_written(word: str, rng: random.Random) -> SpellingQuestion:
    """A word of the lexicon stands in for one that it lacks, since `loss` hides its key."""
    spelling = edits.code(rng) if rng.random() < CODE_SHARE else word
    return SpellingQuestion(spelling.capitalize() if rng.random() < CAPITAL_SHARES[1] else spelling, None)


def loss(
    weights: Weights, questions: Sequence[SpellingQuestion], numbers: Mapping[str, int], columns: Tensor
) -> Tensor:
    """The cross-entropy over the words that have `columns`, and one more class, "as written"."""
    _, queries, as_written_logits = encoded(weights, [question.spelling for question in questions])
    logits = queries @ columns
    own_keys = [(row, numbers.get(q.spelling.lower())) for row, q in enumerate(questions) if q.word is None]
    hidden = torch.tensor([pair for pair in own_keys if pair[1] is not None], dtype=torch.long).reshape(-1, 2)
    logits[hidden[:, 0], hidden[:, 1]] = -torch.inf
    targets = [len(numbers) if question.word is None else numbers[question.word] for question in questions]
    return F.cross_entropy(torch.cat([logits, as_written_logits], 1), torch.tensor(targets, device=columns.device))


def encoded(weights: Weights, spellings: Sequence[str]) -> EncodedSpellings:
    device = weights["first"].device
    return encode(torch, weights, Spellings(*(torch.tensor(array, device=device) for array in Spellings.of(spellings))))
