"""The restorer: the likeliest reading of a whole text, and learning from a domain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from minicontiguard.restore import pairs
from minicontiguard.restore.alphabets import Alphabets, Table
from minicontiguard.restore.channel import Channel
from minicontiguard.restore.ciphers import with_new_tables
from minicontiguard.restore.decoder import decode
from minicontiguard.restore.glyphs import fold, tidy, unmarked
from minicontiguard.restore.lexicon import WORD, Lexicon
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
    def __init__(
        self, lexicon: Lexicon, channel: Channel, slang: Mapping[str, str], tables: Sequence[Table] = ()
    ) -> None:
        self.interpreter = Interpreter(lexicon, channel, slang)
        self.alphabets = Alphabets(tables, lexicon)

    @classmethod
    def from_vocabulary(cls, vocabulary: Mapping[str, int]) -> "Restorer":
        """A restorer that has seen no data: it knows an encoder's words, Unicode and the spellings it was given."""
        return cls(Lexicon.from_vocabulary(vocabulary), Channel.untrained(), {})

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Restorer":
        lexicon = Lexicon(state["prior"], state["counts"], state["pairs"])
        return cls(lexicon, Channel(state["spellings"]), state["slang"], state["alphabets"])

    def state(self) -> dict[str, Any]:
        lexicon, channel, slang = self.interpreter.lexicon, self.interpreter.channel, self.interpreter.slang
        return {
            "prior": lexicon.prior,
            "counts": dict(sorted(lexicon.counts.items())),  # in no text's order
            "pairs": dict(sorted(lexicon.pairs.items())),
            "spellings": channel.spellings,
            "slang": slang,
            "alphabets": list(self.alphabets.tables),
        }

    def restore(self, text: str) -> Restoration:
        matches = list(CHUNK.finditer(text))
        chunks = self.alphabets.read([match[0] for match in matches])
        edits, first = [], 0
        for covers, reading in decode([fold(unmarked(chunk)) for chunk in chunks], self.interpreter):
            start, end = matches[first].start(), matches[first + covers - 1].end()
            written = chunks[first] if covers == 1 else " ".join(chunks[first : first + covers])
            first += covers
            if reading.text is None and written.isascii() and written.isalpha() and written == text[start:end]:
                continue  # a plain word, as most are
            english = any(word in self.interpreter.lexicon.costs for word in reading.words)
            meant = tidy(unmarked(written) if reading.text is None else recased(reading.text, fold(written)), english)
            if meant != text[start:end]:
                edits.append(Edit(start, end, meant))
        return Restoration(edited(text, edits), edits)

    def learn(self, texts: Sequence[tuple[str, str | None]]) -> None:
        """Learn an alphabet, words, spellings and slang from one domain's texts, each with its original or None.

        Where there is no original, the restorer's own reading stands in for it: a step of hard EM.
        """
        old = self.interpreter
        self.alphabets = Alphabets(with_new_tables(self.alphabets.tables, texts, old.lexicon), old.lexicon)
        taught = [(self.deciphered(text), original) for text, original in texts if original is not None]
        guessed = self.guessed([text for text, original in texts if original is None][:MAX_SELF_TAUGHT])

        # Words alone, so that a comment repeated with other punctuation does not pass for two that agree.
        words = (WORD.findall(" ".join(map(fold, meant.split())).lower()) for _, meant in taught + guessed)
        lexicon = old.lexicon.extended(map(" ".join, words))
        channel = old.channel.extended(pairs.words(taught + guessed))
        self.interpreter = Interpreter(lexicon, channel, {**old.slang, **pairs.slang(taught)})
        self.alphabets = Alphabets(self.alphabets.tables, lexicon)

    def deciphered(self, text: str) -> str:
        """What the channel has to explain, once the tables have done their part."""
        return " ".join(self.alphabets.read(text.split()))

    def guessed(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        """Each text with its reading, in which a word that the lesson keeps using stands as it was written."""
        texts = list(map(self.deciphered, texts))
        recurring, guesses = pairs.recurring(texts), []
        for text in texts:
            edits = []
            for edit in self.restore(text).edits:
                word = pairs.bare(text[edit.start : edit.end])
                if word not in recurring or pairs.is_slip(word, pairs.bare(edit.text), self.interpreter.lexicon):
                    edits.append(edit)
            guesses.append((text, edited(text, edits)))
        return guesses


def edited(text: str, edits: Sequence[Edit]) -> str:
    parts, done = [], 0
    for start, end, meant in edits:
        parts += [text[done:start], meant]
        done = end
    return "".join([*parts, text[done:]])


def recased(meant: str, written: str) -> str:
    if written.isupper() and sum(map(str.isalpha, written)) > 1:
        return meant.upper()
    return meant.capitalize() if written[:1].isupper() else meant
