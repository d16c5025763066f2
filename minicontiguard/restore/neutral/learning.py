"""Finding the letter substitution that a lesson is written in, in any language. No number here decides a reading."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from minicontiguard.restore.alphabets import Table
from minicontiguard.restore.learning import ciphers
from minicontiguard.restore.learning.ciphers import MAX_GLYPHS, MAX_TEXTS, MIN_READ, MIN_WORDS, Effort, translated
from minicontiguard.restore.learning.pairs import MAX_CHUNKS, Pair
from minicontiguard.restore.neutral.restorer import NeutralRestorer
from minicontiguard.restore.neutral.vocabulary import START

ROUGH = Effort(400, 12_000, 30)  # tells which script a cipher hides, if there is one
FINE = Effort(1000, 60_000, 8)  # finds its rare letters
POLISHES = 2
MOST_LETTERS = 60  # of a script: the commonest
OWN_LANGUAGE = 3.0  # nats: a word is so much commoner in its own language than in all of them together
TELLING_LENGTH = 5  # any table turns some shorter words into those of some language
MIN_REVEALED = 0.15  # of the others: where words have many forms, few are whole in the vocabulary

Word = tuple[list[str], int]  # its glyphs, and how many texts have it


class CipherFinder:
    def __init__(self, restorer: NeutralRestorer) -> None:
        self.restorer, self.vocabulary, self.settings = restorer, restorer.vocabulary, restorer.settings
        self.glyphs = restorer.alphabets.glyph.findall

    def new_tables(self, texts: Sequence[tuple[str, str | None]]) -> list[Table]:
        """One for the texts with an original and one for those without, if they need it."""
        taught = [(text, original) for text, original in texts if original is not None and original != text]
        untaught = [text for text, original in texts if original is None]
        tables = [self.from_originals(taught[:MAX_TEXTS]), self.from_words(untaught[:MAX_TEXTS])]
        return [table for table in tables if table]

    def from_originals(self, taught: Sequence[Pair]) -> Table | None:
        """The table must explain many of the words that differ, and some that the restorer cannot read already."""
        table = ciphers.tabulated(ciphers.aligned(taught, self.glyphs, self.is_letter))
        changed = [(written, meant.lower()) for written, meant in ciphers.changed_words(taught)]
        touched = [pair for pair in changed if not table.keys().isdisjoint(self.glyphs(pair[0]))]
        read = {pair for pair in touched if translated(self.glyphs(pair[0]), table).lower() == pair[1]}
        if len(read) < max(MIN_WORDS, MIN_READ * len(touched)):
            return None
        restored = [(self.restored(text), self.restored(original)) for text, original in taught]
        misread = {meant for _, meant in ciphers.changed_words(restored)}
        new = [meant for _, meant in read if self.restored(meant) in misread]
        return table if len(new) >= MIN_WORDS else None

    def restored(self, text: str) -> str:
        return self.restorer.restore(text).text.lower()

    def is_letter(self, glyph: str) -> bool:
        return glyph.isalpha() or self.restorer.glyphs.kind(glyph[0]) == "mark"

    def from_words(self, texts: Sequence[str]) -> Table | None:
        """Without originals: EM against the vocabulary's whole words, in each script that has an alphabet."""
        words = self.unread_words(texts)
        glyphs = {glyph for word, _ in words for glyph in word}
        if len(words) < MIN_WORDS or len(glyphs) > MAX_GLYPHS:
            return None
        scripts = [script for script in self.restorer.saved["scripts"] if script not in self.settings.unspaced]
        rough = {script: self.solved(words, script, {}, ROUGH) for script in scripts}
        script = max(rough, key=lambda script: len(self.revealed(words, ciphers.tabulated(rough[script]))))
        tally = self.solved(words, script, rough[script], FINE)
        table = ciphers.tabulated(self.polished(words[: ROUGH.written], tally))
        telling = sum(len(word) >= TELLING_LENGTH for word, _ in words)
        return table if len(self.revealed(words, table)) >= max(MIN_WORDS, MIN_REVEALED * telling) else None

    def unread_words(self, texts: Sequence[str]) -> list[Word]:
        """Those of the passages that the restorer cannot read, the commonest first."""
        punctuation, uses = self.settings.opening + self.settings.closing, Counter[str]()
        for text in dict.fromkeys(texts):
            restoration = self.restorer.restore(text)
            unread = " ".join(restoration.text[start:end] for start, end in restoration.unread)
            uses.update(list(dict.fromkeys(chunk.strip(punctuation) for chunk in unread.split()[:MAX_CHUNKS])))
        words = [(self.glyphs(word), count) for word, count in uses.most_common() if not word.isdigit()]
        return [(word, count) for word, count in words if 0 < len(word) <= self.settings.longest_piece]

    def solved(self, words: Sequence[Word], script: str, start: ciphers.Tally, effort: Effort) -> ciphers.Tally:
        whole_word = re.compile(f"{START}[{self.restorer.glyphs.character_class(script)}]+")
        known = sorted(
            (cost, piece[1:]) for piece, cost in self.vocabulary.pieces.items() if whole_word.fullmatch(piece)
        )
        letters = dict(Counter(letter for _, word in known for letter in word).most_common(MOST_LETTERS))
        costs = {word: cost - OWN_LANGUAGE for cost, word in known[: effort.known] if letters.keys() >= set(word)}
        return ciphers.solved(words, costs, list(letters), start, effort) if costs else {}

    def polished(self, words: Sequence[Word], tally: ciphers.Tally) -> ciphers.Tally:
        """EM saw only the words that are whole in the vocabulary. Here each glyph in turn takes the letter that suits
        all its words best, allowing for what it costs to share a letter with other glyphs.
        """
        if not tally:
            return tally
        letters = sorted({letter for _, letter in tally})
        uses = Counter(glyph for word, _ in words for glyph in word)
        table = {glyph: max(letters, key=lambda letter: tally[glyph, letter]) for glyph in uses}

        def cost(glyph: str, own_words: list[list[str]], letter: str) -> float:
            trial = table | {glyph: letter}
            shared = sum(count for other, count in uses.items() if other != glyph and table[other] == letter)
            sharing = x_log_x(shared + uses[glyph]) - x_log_x(shared)
            return sharing + sum(self.vocabulary.cost(translated(word, trial)) for word in own_words)

        for glyph in POLISHES * [glyph for glyph, _ in uses.most_common()]:
            own_words = [word for word, _ in words if glyph in word]
            table[glyph] = min(letters, key=partial(cost, glyph, own_words))
        return {(glyph, letter): uses[glyph] for glyph, letter in table.items()}

    def revealed(self, words: Sequence[Word], table: Table) -> set[str]:
        """The telling words that the table turns into words of the vocabulary."""
        changed = [word for word, _ in words if len(word) >= TELLING_LENGTH and not table.keys().isdisjoint(word)]
        return set(filter(self.vocabulary.has_word, (translated(word, table).lower() for word in changed)))


def x_log_x(x: float) -> float:
    return x * math.log(x) if x else 0.0
