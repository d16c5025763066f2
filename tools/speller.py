"""Teach a new speller from random edits of words, and write it to weights/, where every new model starts from it.

    python -m tools.speller    # about 13 minutes on one core

The words are those of the default encoder and of our own corpus, so it has seen no data set.
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from minicontiguard.config import Config
from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.folder.manifest import SPELLER
from minicontiguard.folder.tensors import pack_speller
from minicontiguard.methods.base import by_label
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.speller import Speller
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.records import Dataset
from minicontiguard.restore.characters import Characters
from minicontiguard.restore.counting import counted
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.settings import RestorerSettings
from minicontiguard.restore.state import new_state
from minicontiguard.runs import spelling
from minicontiguard.system.files import weights_dir, write_atomic
from minicontiguard.system.terminal import say
from minicontiguard.train import fit_speller

SENTENCES = 30_000  # of our own, whose words are counted
OFFENDING_ODDS = 3  # of a word being in a toxic sentence
CENSORED, ORDINARY = 60_000, 100_000  # edits of the words that offend, and of any
CONTRASTIVE_RATE = 1e-2
LEXICON_RATES = (3e-3, 2e-3, 1e-3)  # before each of these rounds, the keys are made anew


def word_counts(state: Mapping[str, Any], rng: random.Random) -> list[Counter[str]]:
    """Of our harmless sentences, and of our toxic ones."""
    sentences = Counterfactuals(Dataset([], [])).draw(SENTENCES, [], rng)
    characters = Characters(state["characters"], RestorerSettings().punctuation)
    return [counted([example.text for example in pool], characters) for pool in by_label(sentences)]


def censored(harmless: Counter[str], toxic: Counter[str], rng: random.Random) -> list[spelling.SpellingQuestion]:
    """People put symbols in the words that offend, so "f**k" is seldom "folk". Any word may have a slip of letters."""
    offending = [word for word in toxic if toxic[word] > OFFENDING_ODDS * (harmless[word] + 1)]
    words = rng.choices(offending, [toxic[word] for word in offending], k=CENSORED)
    questions = (spelling.misspelling(word, rng) for word in words)
    return [question for question in questions if not question.spelling.isalpha()]


def pretrained(steps: int, rng: random.Random) -> Speller:
    state = new_state(load_tokenizer(encoder_folder(Config.encoder)))
    harmless, toxic = word_counts(state, rng)
    costs = Lexicon(state["prior"], harmless + toxic, {}, RestorerSettings(candidates=len(state["prior"]))).candidates()

    torch.manual_seed(rng.getrandbits(32))
    weights = {name: weight.requires_grad_() for name, weight in spelling.new_weights().items()}
    say(f"Contrasting the edits of {len(costs):,} words.")
    fit_speller(weights, spelling.contrastive_losses(weights, costs, rng), steps, CONTRASTIVE_RATE)
    for rate in LEXICON_RATES:
        say("Choosing among them all.")
        speller = Speller.without_words(spelling.stored(weights)).with_words(costs)
        ordinary = rng.choices(list(costs), [math.exp(-cost) for cost in costs.values()], k=ORDINARY)
        real = censored(harmless, toxic, rng) + [spelling.misspelling(word, rng) for word in ordinary]
        real = [question for question in real if question.spelling.lower() not in costs]
        fit_speller(weights, spelling.lexicon_losses(weights, speller, real, rng), steps // len(LEXICON_RATES), rate)
    return Speller.without_words(spelling.stored(weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=2100, help="of each of the two stages (default: %(default)s)")
    parser.add_argument("--out", type=Path, default=weights_dir() / SPELLER)
    options = parser.parse_args()
    rng = random.Random(0)
    write_atomic(options.out, pack_speller(pretrained(options.steps, rng)))


if __name__ == "__main__":
    main()
