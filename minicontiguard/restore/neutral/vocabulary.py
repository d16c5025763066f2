"""How likely a word is in any of a tokenizer's languages, by the log-probabilities of its Unigram pieces."""

import json
import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from tokenizers import Tokenizer

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.neutral.settings import NeutralSettings

START = "▁"  # of a word, in a piece


class Vocabulary:
    """It takes no notice of case. Immutable, but for a bounded cache."""

    def __init__(self, tokenizer: Tokenizer, settings: NeutralSettings) -> None:
        self.tokenizer, self.settings = tokenizer, settings
        self.costs = Cache(self.word_cost)

    @cached_property
    def pieces(self) -> dict[str, float]:
        """The cost of each, in lower case. A special token has no probability."""
        scored = json.loads(self.tokenizer.to_str())["model"]["vocab"]
        likeliest_last = sorted(scored, key=lambda entry: entry[1])
        return {piece.lower(): -score for piece, score in likeliest_last if score < 0}

    def has_word(self, word: str) -> bool:
        return START + word.lower() in self.pieces

    def cost(self, word: str) -> float:
        return self.costs[word]

    def word_cost(self, word: str) -> float:
        written = START + word.lower()
        return self.pieces.get(written) or self.run_cost(written)

    def run_cost(self, written: str) -> float:
        """Of the likeliest way to part some characters into pieces, by Viterbi's algorithm."""
        pieces, settings = self.pieces, self.settings
        best = [0.0]
        for end in range(1, len(written) + 1):
            least = best[-1] + settings.unknown_cost
            for start in range(max(0, end - settings.longest_piece), end):
                if (cost := pieces.get(written[start:end])) and best[start] + cost < least:
                    least = best[start] + cost
            best.append(least)
        return best[-1]

    def strangeness(self, word: str) -> float:
        """The log odds of a word being random letters."""
        settings, wider = self.settings, len(word) - len(word.encode("ascii", "ignore"))
        as_noise = settings.noise_cost + settings.noise_letter_cost * len(word) + settings.wider_letter_cost * wider
        return self.cost(word) - as_noise

    def credited_cost(self, word: str) -> float:
        """For choosing between readings of different lengths."""
        return self.cost(word) - self.settings.letter_credit * len(word)

    def likeliest(self, choices: Sequence[Sequence[str]]) -> str:
        """A word that has one of the choices in each place. Each place in turn takes what suits the others best."""
        chosen, context = [options[0] for options in choices], self.settings.word_context
        for place, options in enumerate(choices):
            if len(options) > 1:
                before, after = "".join(chosen[:place]), "".join(chosen[place + 1 :])
                before, after = before[-context:], after[:context]
                _, chosen[place] = min((self.credited_cost(before + option + after), option) for option in options)
        return "".join(chosen)

    def word_break(self, letters: str) -> list[str]:
        """Letters without their spaces, as the likeliest words. As `run_cost`, but any piece may start a word."""
        pieces, settings = self.pieces, self.settings
        best, last_pieces = [0.0], [(0, False)]
        for end in range(1, len(letters) + 1):
            options = [(best[-1] + settings.unknown_cost, end - 1, False)]
            for start in range(max(0, end - settings.longest_piece), end):
                piece = letters[start:end].lower()
                as_first = pieces.get(START + piece, math.inf) + (settings.gap_cost if start else 0.0)
                as_later = pieces.get(piece, math.inf) if start else math.inf
                options.append((best[start] + min(as_first, as_later), start, as_first < as_later))
            cost, start, is_first = min(options)
            best.append(cost)
            last_pieces.append((start, is_first))

        words, end, word_end = [], len(letters), len(letters)
        while end:
            end, is_first = last_pieces[end]
            if is_first or not end:
                words.append(letters[end:word_end])
                word_end = end
        return words[::-1]

    def split(self, run: str) -> list[str]:
        """Characters of a script without spaces, parted where the tokenizer parts them."""
        starts = {start for start, _ in self.tokenizer.encode(run, add_special_tokens=False).offsets}
        return [run[start:end] for start, end in pairwise(sorted({0, *starts, len(run)}))]

    def token_count(self, word: str) -> int:
        """In the case that it is written in."""
        return len(self.tokenizer.encode(word, add_special_tokens=False))
