"""The restorer: the likeliest reading of a whole text, and learning from a domain."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from minicontiguard.restore import pairs
from minicontiguard.restore.channel import JUNK, SPLIT, USUAL_COST, Channel, Reading, edge_cost
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.glyphs import fold, tidy, unmarked
from minicontiguard.restore.lexicon import LONGEST, Lexicon
from minicontiguard.restore.readings import COMMON, Interpreter

CHUNK = re.compile(r"\S+")
PASSAGE = 60  # chunks that share their habits: few enough that padding cannot wash a habit out
SPACE_COST = 1.5  # of a space inside a word
MAX_SELF_TAUGHT = 1500  # texts without an original that one domain teaches from

Choices = list[tuple[int, Reading]]  # each reading with the number of chunks that it covers


class Edit(NamedTuple):
    start: int  # in the original
    end: int
    text: str  # what stands there in the restored text


@dataclass(frozen=True)
class Restoration:
    text: str
    edits: list[Edit]  # in order; everything between them is as it was

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """The span of the original that `text[start:end]` came from. Part of an edit maps to the whole of it."""
        first, last, shift = start, end, 0
        for edit in self.edits:
            begins = edit.start + shift
            ends = begins + len(edit.text)
            shift = ends - edit.end
            first = start - shift if start >= ends else edit.start if start >= begins else first
            last = max(end - shift, edit.end) if end > begins else last
        return first, last


class Path(NamedTuple):
    """A reading of the text up to some chunk, as a linked list."""

    price: float
    before: "Path | None"
    covers: int
    reading: Reading | None


class Restorer:
    def __init__(self, lexicon: Lexicon, channel: Channel, slang: Mapping[str, str]) -> None:
        self.interpreter = Interpreter(lexicon, channel, slang)

    @classmethod
    def from_vocabulary(cls, vocabulary: Mapping[str, int]) -> "Restorer":
        """A restorer that has seen no data: it knows an encoder's words, Unicode and the spellings it was given."""
        return cls(Lexicon.from_vocabulary(vocabulary), Channel.untrained(), {})

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Restorer":
        return cls(
            Lexicon(state["prior"], state["counts"], state["pairs"]), Channel(state["spellings"]), state["slang"]
        )

    def state(self) -> dict[str, Any]:
        lexicon, channel, slang = self.interpreter.lexicon, self.interpreter.channel, self.interpreter.slang
        counts, word_pairs = (
            dict(sorted(lexicon.counts.items())),
            dict(sorted(lexicon.pairs.items())),
        )  # in no text's order
        return {
            "prior": lexicon.prior,
            "counts": counts,
            "pairs": word_pairs,
            "spellings": channel.spellings,
            "slang": slang,
        }

    def restore(self, text: str) -> Restoration:
        matches = list(CHUNK.finditer(text))
        edits, parts, done, first = [], [], 0, 0
        for covers, reading in self.decode([fold(unmarked(match[0])) for match in matches]):
            start, end = matches[first].start(), matches[first + covers - 1].end()
            first += covers
            written = text[start:end]
            english = any(word in self.interpreter.lexicon.costs for word in reading.words)
            meant = tidy(unmarked(written) if reading.text is None else recased(reading.text, fold(written)), english)
            if meant != written:
                edits.append(Edit(start, end, meant))
                parts += [text[done:start], meant]
                done = end
        return Restoration("".join([*parts, text[done:]]), edits)

    def decode(self, folded: Sequence[str]) -> Choices:
        """Two passes: the first finds each passage's habits, and the second reads it in their light."""
        interpreter = self.interpreter
        chunks = [interpreter.chunk(chunk) for chunk in folded]
        lattice: list[Choices] = [
            [*((1, reading) for reading in interpreter.readings(folded[n], 0)), *self.mergers(chunks, n)]
            for n in range(len(chunks))
        ]
        first = self.cheapest_path(lattice, [0] * len(chunks))
        habits = habits_along(first)
        if not any(habits):
            return first
        for n, choices in enumerate(lattice):
            tricks = choices[0][1].tricks
            if habits[n] and (not tricks or tricks & ~habits[n]):  # else the habits already explain it
                again = interpreter.readings(folded[n], habits[n])
                lattice[n] = [*((1, reading) for reading in again), *(choice for choice in choices if choice[0] > 1)]
        return self.cheapest_path(lattice, habits)

    def mergers(self, chunks: Sequence[Chunk], first: int) -> Iterator[tuple[int, Reading]]:
        """Words that begin in one chunk and were split over the next ones."""
        lexicon, head = self.interpreter.lexicon, chunks[first]
        starts = [(bare.text or "", bare.cost, bare.tricks) for bare in head.bare if head.written]
        for last in range(first + 1, min(first + 2 * LONGEST, len(chunks))):
            tail = chunks[last]
            junk = len(chunks[last - 1].closing + tail.opening)
            gap_cost, gap_tricks = SPACE_COST + junk * USUAL_COST[JUNK], SPLIT | (JUNK if junk else 0)
            starts = [
                (letters, cost + gap_cost + bare.cost, tricks | gap_tricks | bare.tricks)
                for start, cost, tricks in starts
                for bare in tail.bare
                if lexicon.begins_a_word(letters := start + (bare.text or ""))
            ]
            if not starts:
                return
            innocent = head.ordinary and tail.ordinary and min(head.literal.cost, tail.literal.cost) < COMMON
            if not tail.written or (last == first + 1 and innocent):  # "the pen is red"
                continue
            for word, cost, tricks in starts:
                if word in lexicon.costs:
                    cost += lexicon.costs[word] + edge_cost(head.opening, tail.closing)
                    yield last - first + 1, Reading(head.opening + word + tail.closing, (word,), cost, tricks)

    def cheapest_path(self, lattice: Sequence[Choices], habits: Sequence[int]) -> Choices:
        """Viterbi's algorithm, with the last word as the state."""
        if all(len(choices) == 1 for choices in lattice):
            return [choices[0] for choices in lattice]
        context_cost = self.interpreter.lexicon.context_cost
        paths: list[dict[str, Path]] = [{"": Path(0.0, None, 0, None)}, *({} for _ in lattice)]
        for n, choices in enumerate(lattice):
            for covers, reading in choices:
                price, arriving = reading.price(habits[n]), paths[n + covers]
                first, last = (reading.words[0], reading.words[-1]) if reading.words else ("", "")
                for before, path in paths[n].items():
                    total = path.price + price + context_cost(before, first)
                    if last not in arriving or total < arriving[last].price:
                        arriving[last] = Path(total, path, covers, reading)
        path, chosen = min(paths[-1].values(), key=lambda path: path.price), []
        while path.before and path.reading:
            chosen.append((path.covers, path.reading))
            path = path.before
        return chosen[::-1]

    def learn(self, texts: Sequence[tuple[str, str | None]]) -> None:
        """Learn words, spellings and slang from one domain's texts, each with its original or None.

        Where there is no original, the restorer's own reading stands in for it: a step of hard EM.
        """
        taught = [(text, original) for text, original in texts if original is not None]
        untaught = [text for text, original in texts if original is None][:MAX_SELF_TAUGHT]
        guessed = [(text, self.restore(text).text) for text in untaught]

        old = self.interpreter
        lexicon = old.lexicon.extended(" ".join(map(fold, meant.split())) for _, meant in taught + guessed)
        channel = old.channel.extended(pairs.words(taught + guessed))
        slang = pairs.slang(taught)
        self.interpreter = Interpreter(lexicon, channel, {**old.slang, **slang})


def habits_along(path: Choices) -> list[int]:
    """For each chunk, the tricks that its passage uses more often than chance would explain."""
    tricks = [reading.tricks for covers, reading in path for _ in range(covers)]
    habits: list[int] = []
    passages = -(-len(tricks) // PASSAGE)
    for n in range(passages):
        passage = tricks[len(tricks) * n // passages : len(tricks) * (n + 1) // passages]
        uses = Counter(1 << bit for used in passage if used for bit in range(used.bit_length()) if used >> bit & 1)
        often = 1 if len(passage) <= 5 else max(2, len(passage) / 15)
        habits += [sum(trick for trick, count in uses.items() if count >= often)] * len(passage)
    return habits


def recased(meant: str, written: str) -> str:
    if written.isupper() and sum(map(str.isalpha, written)) > 1:
        return meant.upper()
    return meant.capitalize() if written[:1].isupper() else meant
