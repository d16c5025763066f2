"""Lines 8 to 17 of Algorithm 1 in the DynEscape paper: one attempt at disguising a comment."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from minicontiguard.data.build.comments import Comment
from minicontiguard.data.materials import Materials
from minicontiguard.data.perturb import RATES, WORD, parse_kinds, perturb


@dataclass(frozen=True, slots=True)
class Disguise:
    comment: Comment
    text: str
    share: float  # of the comment's words that were perturbed
    frame_seed: int  # decides the introduction or the distracting words


class Perturbator:
    def __init__(
        self, domain: str, selected: Collection[str], rate: float, materials: Materials, rng: random.Random
    ) -> None:
        self.selected, self.rate, self.materials, self.rng = selected, rate, materials, rng
        self.edits = "+".join(kind for kind in parse_kinds(domain) if kind in RATES)
        self.frames = "+".join(kind for kind in parse_kinds(domain) if kind not in RATES)

    def disguise(self, comment: Comment, like: Disguise | None = None) -> Disguise:
        """Perturb every selected word, and each other word with the chance `rate`.

        That disguises toxic comments more, since they have more selected words. Given `like`, the comment gets that
        one's frame and share of perturbed words instead, the selected words still coming first.
        """
        pieces = WORD.split(comment.text)
        words = pieces[1::2]
        editable = [i for i, word in enumerate(words) if self._edit(word) != word]  # `remove` cannot shorten "is"
        self.rng.shuffle(editable)
        selected = [i for i in editable if words[i].lower() in self.selected]
        others = [i for i in editable if words[i].lower() not in self.selected]
        if like:
            count = round(like.share * len(words))
        else:
            count = len(selected) + sum(self.rng.random() < self.rate for _ in others)
        chosen = set((selected + others)[: max(count, 1)])

        text = self._edit_runs(pieces, chosen)
        frame_seed = like.frame_seed if like else self.rng.getrandbits(64)
        if self.frames:
            text = perturb(text, self.frames, random.Random(frame_seed), materials=self.materials)
        return Disguise(comment, text, len(chosen) / len(words), frame_seed)

    def _edit_runs(self, pieces: list[str], chosen: set[int]) -> str:
        """Neighbours are edited together, so that `abbr` can shorten a phrase. Word i is `pieces[2 * i + 1]`."""

        def within_run(place: int) -> bool:
            """A chosen word, or the gap between two."""
            word_before, word_after = (place - 1) // 2, place // 2  # the same word where `place` is one
            return word_before in chosen and word_after in chosen

        parts = []
        for is_chosen, places in groupby(range(len(pieces)), within_run):
            run = "".join(pieces[place] for place in places)
            parts.append(self._edit(run) if is_chosen else run)
        return "".join(parts)

    def _edit(self, text: str) -> str:
        return perturb(text, self.edits, self.rng, rate=1, materials=self.materials) if self.edits else text
