"""Finding the letter substitution that a lesson is written in, if there is one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from string import digits
from typing import NamedTuple

import numpy as np

from minicontiguard.restore.alphabets import Table
from minicontiguard.restore.learning.pairs import MAX_CHUNKS, Pair
from minicontiguard.restore.restorer import Restorer
from minicontiguard.restore.wordsets import ALPHABET

Tally = Mapping[tuple[str, str], float]  # how often a glyph stood for a letter

MAX_TEXTS = 400  # that are studied, of those with an original and of those without
MAX_GLYPHS = 200  # a lesson with more draws its look-alikes at random, and those are the channel's
MIN_SHARE, SURE = 0.6, 3  # of a glyph's uses that must agree, and how many such uses settle it
MIN_USES = 0.1  # of a letter, for a glyph that has other uses, or is seldom seen, to count as a spelling of it
MIN_WORDS, MIN_READ = 10, 0.4  # a table must reveal this many new words, and this share of those that it changes
NOISE_COST = 4.0  # of a written word being no known one
SMOOTHING = 0.02


class Effort(NamedTuple):
    written: int  # the commonest words of the lesson,
    known: int  # and of the language
    steps: int


ROUGH = Effort(400, 3000, 30)  # tells whether there is a cipher
FINE = Effort(2000, 30_000, 4)  # finds its rare letters


class CipherFinder:
    def __init__(self, restorer: Restorer) -> None:
        self.restorer, self.lexicon, self.settings = restorer, restorer.lexicon, restorer.settings
        self.glyphs = restorer.alphabets.glyph.findall
        self.punctuation = self.settings.opening + self.settings.closing

    def with_new_tables(self, texts: Sequence[tuple[str, str | None]]) -> list[Table]:
        """The learnt tables, and one more for the texts with an original or those without, if they need it."""
        tables = list(self.restorer.alphabets.learnt)
        taught = [(text, original) for text, original in texts if original not in (None, text)][:MAX_TEXTS]
        if strange := self.strange_words([text for text, _ in taught]):
            table = tabulated(aligned(taught, self.glyphs, is_english_letter))
            if self.is_needed(table, tables, strange):
                tables.append(table)

        if strange := self.strange_words([text for text, original in texts if original is None][:MAX_TEXTS]):
            words = [(self.glyphs(word), count) for word, count in strange.most_common()]
            rough = solved(words, self.commonest(ROUGH), ALPHABET, {}, ROUGH)
            if self.is_needed(tabulated(rough), tables, strange):
                tables.append(tabulated(solved(words, self.commonest(FINE), ALPHABET, rough, FINE)))
        return tables

    def strange_words(self, texts: Sequence[str]) -> Counter[str]:
        """How many texts have each word that is not English. Empty if no table could explain them."""
        comments = [dict.fromkeys(text.split()[:MAX_CHUNKS]) for text in dict.fromkeys(texts)]
        chunks = {chunk for comment in comments for chunk in comment if self.may_be_a_word(chunk)}
        anywhere = Counter(char for chunk in chunks for char in set(chunk))
        if sum(count >= SURE for count in anywhere.values()) > MAX_GLYPHS:
            return Counter()
        inside = Counter(char for chunk in chunks for char in set(chunk.strip(self.punctuation)))
        marks = "".join(mark for mark in self.punctuation if inside[mark] <= anywhere[mark] / 4)  # the rest are letters
        words = Counter(chunk.strip(marks) for comment in comments for chunk in comment if chunk in chunks)
        strange = Counter({word: n for word, n in words.items() if word.strip(digits) and not self.is_english(word)})
        return strange if len(strange) >= MIN_WORDS else Counter()

    def may_be_a_word(self, chunk: str) -> bool:
        return len(chunk) <= self.settings.longest_word and not self.restorer.parser.links.is_link(chunk)

    def is_english(self, word: str) -> bool:
        word = self.restorer.glyphs.fold(word).lower().strip(self.punctuation)
        cost = self.lexicon.known_cost(word)
        return cost is not None and (len(word) > self.settings.short_word or cost < self.settings.rare_cost)

    def is_needed(self, table: Table, tables: Sequence[Table], strange: Counter[str]) -> bool:
        """Short words prove nothing, since any table turns some of them into English."""
        long_words = [word for word in map(self.glyphs, strange) if len(word) > self.settings.short_word]
        changed = [word for word in long_words if not table.keys().isdisjoint(word)]
        read = [word for word in changed if self.is_english(translated(word, table))]
        new = [word for word in read if all(translated(word, old) != translated(word, table) for old in tables)]
        return len(new) >= MIN_WORDS and len(read) >= MIN_READ * len(changed)

    def commonest(self, effort: Effort) -> dict[str, float]:
        return {word: self.lexicon.costs[word] for word in self.lexicon.sets.by_bit[-effort.known :] if word}


def is_english_letter(glyph: str) -> bool:
    return glyph.isascii() and glyph.isalpha()


def aligned(texts: Sequence[Pair], glyphs: Callable[[str], list[str]], is_letter: Callable[[str], bool]) -> Tally:
    """Of texts, each with its original."""
    return Counter(
        (glyph, letter.lower())
        for written, meant in changed_words(texts)
        for glyph, letter in side_by_side(glyphs(written), glyphs(meant))
        if is_letter(letter)
    )


def changed_words(texts: Sequence[Pair]) -> list[Pair]:
    words = dict.fromkeys(pair for text, original in texts for pair in side_by_side(text.split(), original.split()))
    return [(written, meant) for written, meant in words if written.lower() != meant.lower()]


def translated(glyphs: Sequence[str], table: Table) -> str:
    return "".join([table.get(glyph, glyph) for glyph in glyphs])


def side_by_side(written: list[str], meant: list[str]) -> Iterator[tuple[str, str]]:
    if len(written) == len(meant):
        yield from zip(written, meant, strict=True)


def solved(
    strange: Sequence[tuple[list[str], int]],
    costs: Mapping[str, float],
    alphabet: Sequence[str],
    start: Tally,
    effort: Effort,
) -> Tally:
    """EM, in which each written word is a known word of its length, spelt glyph by glyph, or else is noise."""
    words = [(word, count**0.5) for word, count in strange[: effort.written]]
    index = {glyph: n for n, glyph in enumerate(dict.fromkeys(glyph for word, _ in words for glyph in word))}
    groups, uses = [], np.zeros(len(index))
    for length in sorted({len(word) for word, _ in words}):
        glyphs = np.array([[index[glyph] for glyph in word] for word, _ in words if len(word) == length])
        weights = np.array([weight for word, weight in words if len(word) == length], np.float32)
        np.add.at(uses, glyphs, weights[:, None])
        groups.append((glyphs, weights, *candidates(glyphs, costs, alphabet)))

    tally = np.array([[start.get((glyph, letter), 0.0) for letter in alphabet] for glyph in index])
    for _ in range(effort.steps):
        emission = (tally + SMOOTHING) / (tally + SMOOTHING).sum(0)  # P(glyph | letter)
        fit = np.log(emission / (uses / uses.sum())[:, None]).astype(np.float32)  # against P(glyph), as in noise
        tally = np.zeros_like(tally)
        for glyphs, weights, spelling, prior in groups:
            log_odds = fit[glyphs].reshape(len(glyphs), -1) @ spelling.T + prior  # [written, known]
            odds = np.exp(np.clip(log_odds, -40, 70))  # within float32
            posterior = odds * (weights / (1 + odds.sum(1)))[:, None]
            np.add.at(tally, glyphs.ravel(), (posterior @ spelling).reshape(-1, len(alphabet)))
    return {(glyph, letter): tally[g, n] for glyph, g in index.items() for n, letter in enumerate(alphabet)}


def candidates(
    glyphs: np.ndarray, costs: Mapping[str, float], alphabet: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For written words of one length: the known ones, one-hot, and the log odds of each pair before any table."""
    length = glyphs.shape[1]
    words = [word for word in costs if len(word) == length]
    letters = np.array([list(map(alphabet.index, word)) for word in words], int).reshape(-1, length)
    spelling = np.eye(len(alphabet), dtype=np.float32)[letters].reshape(-1, length * len(alphabet))
    clashes = repeats(glyphs) @ (1 - repeats(letters)).T  # one glyph would stand for two letters
    prior = np.where(clashes, -np.inf, [NOISE_COST - costs[word] for word in words])
    return spelling, prior.astype(np.float32)


def repeats(words: np.ndarray) -> np.ndarray:
    """For each word, which pairs of its places hold the same thing."""
    return (words[:, :, None] == words[:, None, :]).reshape(-1, words.shape[1] ** 2).astype(np.float32)


def tabulated(tally: Tally) -> Table:
    """Each glyph that mostly stands for one letter other than itself."""
    uses, spellings = defaultdict[str, float](float), defaultdict[str, float](float)
    for (glyph, letter), count in tally.items():
        uses[glyph] += count
        spellings[letter] += count
    likely = {pair: count for pair, count in tally.items() if count >= MIN_SHARE * max(1, uses[pair[0]])}
    sure = {glyph: letter for (glyph, letter), count in likely.items() if count >= SURE}
    table = {
        glyph: letter
        for (glyph, letter), count in likely.items()
        if count >= MIN_USES * spellings[letter] or (glyph in sure and not glyph.isascii())
    }

    capitals = {glyph.upper(): letter for glyph, letter in table.items() if glyph.islower() and glyph != letter}
    agree = [sure[glyph] == letter for glyph, letter in capitals.items() if glyph in sure]
    if sum(agree) >= len(agree) / 2:  # capitals are too rare to learn one by one
        table |= {glyph: letter.upper() for glyph, letter in capitals.items() if sure.get(glyph, letter) == letter}
    return {glyph: letter for glyph, letter in sorted(table.items()) if glyph.lower() != letter.lower()}
