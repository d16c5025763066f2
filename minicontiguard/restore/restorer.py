"""The restorer: the likeliest reading of a whole text, and learning from a domain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from minicontiguard.restore import pairs
from minicontiguard.restore.channel import Channel
from minicontiguard.restore.decoder import decode
from minicontiguard.restore.glyphs import fold, tidy, unmarked
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.readings import Interpreter

CHUNK = re.compile(r"\S+")
MAX_SELF_TAUGHT = 1500  # texts without an original that one domain teaches from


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
        for covers, reading in decode([fold(unmarked(match[0])) for match in matches], self.interpreter):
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


def recased(meant: str, written: str) -> str:
    if written.isupper() and sum(map(str.isalpha, written)) > 1:
        return meant.upper()
    return meant.capitalize() if written[:1].isupper() else meant
