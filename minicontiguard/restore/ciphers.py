"""Finding the letter substitution that a lesson is written in, if there is one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property
from string import digits
from typing import NamedTuple

import numpy as np

from minicontiguard.restore.alphabets import Table
from minicontiguard.restore.counting import LONGEST_WORD
from minicontiguard.restore.lexicon import WORD
from minicontiguard.restore.restorer import Restorer

Tally = Mapping[tuple[str, str], float]  # how often a glyph stood for a letter
Pair = tuple[str, str]  # as written and as meant
Word = tuple[list[str], int]  # its glyphs, and how many texts have it

MAX_TEXTS = 400  # that are studied, of those with an original and of those without
MAX_CHUNKS = 300  # of each
MAX_GLYPHS = 200  # a lesson with more draws its look-alikes at random, and those are the normaliser's
MIN_SHARE, SURE = 0.6, 3  # of a glyph's uses that must agree, and how many such uses settle it
MIN_USES = 0.1  # of a letter, for a glyph that has other uses, or is seldom seen, to count as a spelling of it
MIN_WORDS, MIN_READ = 10, 0.4  # a table must reveal this many new words, and this share of those that it changes
SHORT_WORD = 3  # letters: such a word counts as known only if it is common
MOST_LETTERS = 60  # of a script: the commonest
MULTILINGUAL_BREADTH = 4  # times as many words, as a script has many languages and a word has many forms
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
        self.characters, self.glyphs = restorer.characters, restorer.alphabets.glyphs
        self.punctuation = self.settings.punctuation
        self.breadth = MULTILINGUAL_BREADTH if self.settings.multilingual else 1

    def with_new_tables(self, texts: Sequence[tuple[str, str | None]]) -> list[Table]:
        """The learnt tables, and one more for the texts with an original or those without, if they need it."""
        tables = list(self.restorer.alphabets.learnt)
        taught = [(text, original) for text, original in texts if original not in (None, text)][:MAX_TEXTS]
        if strange := self.strange_words([text for text, _ in taught]):
            table = tabulated(aligned(taught, self.glyphs, self.is_letter))
            meant = {word for _, original in taught for word in WORD.findall(original.lower())}
            if self.revealed(table, tables, strange, meant):
                tables.append(table)

        untaught = [text for text, original in texts if original is None][:MAX_TEXTS]
        if self.settings.multilingual:  # most words of its own languages are strange too
            untaught = [text for text in untaught if not self.restorer.restore(text).readable]
        if strange := self.strange_words(untaught):
            words = [(self.glyphs(word), count) for word, count in strange.most_common()]
            rough = {script: self.solved(words, script, {}, ROUGH) for script in self.words_by_script}
            revealed, script = max((self.revealed(tabulated(rough[each]), tables, strange), each) for each in rough)
            if revealed:
                tables.append(tabulated(self.solved(words, script, rough[script], FINE)))
        return tables

    def strange_words(self, texts: Sequence[str]) -> Counter[str]:
        """How many texts have each word that is not known. Empty if no table could explain them."""
        comments = [dict.fromkeys(text.split()[:MAX_CHUNKS]) for text in dict.fromkeys(texts)]
        chunks = {chunk for comment in comments for chunk in comment if len(self.glyphs(chunk)) <= LONGEST_WORD}
        anywhere = Counter(char for chunk in chunks for char in set(chunk))
        if sum(count >= SURE for count in anywhere.values()) > MAX_GLYPHS:
            return Counter()
        inside = Counter(char for chunk in chunks for char in set(chunk.strip(self.punctuation)))
        marks = "".join(mark for mark in self.punctuation if inside[mark] <= anywhere[mark] / 4)  # the rest are letters
        words = Counter(chunk.strip(marks) for comment in comments for chunk in comment if chunk in chunks)
        strange = Counter({word: n for word, n in words.items() if word.strip(digits) and not self.is_known(word)})
        return strange if len(strange) >= MIN_WORDS else Counter()

    def is_letter(self, glyph: str) -> bool:
        return WORD.fullmatch(glyph) is not None and (glyph.isascii() or self.settings.multilingual)

    def is_known(self, word: str) -> bool:
        word = self.characters.folded(word).strip(self.punctuation)
        return word in self.lexicon and (len(word) > SHORT_WORD or self.lexicon.costs[word] < self.settings.common_cost)

    def revealed(self, table: Table, tables: Sequence[Table], strange: Counter[str], meant: Container[str] = ()) -> int:
        """How many words a table reads that no other does, or 0 if too few. Any table reads some short words."""
        long_words = [word for word in map(self.glyphs, strange) if len(word) > SHORT_WORD]
        changed = [word for word in long_words if not table.keys().isdisjoint(word)]
        read = [word for word in changed if self.is_known(each := translated(word, table)) or each.lower() in meant]
        new = [word for word in read if all(translated(word, old) != translated(word, table) for old in tables)]
        return len(new) if len(new) >= MIN_WORDS and len(read) >= MIN_READ / self.breadth**0.5 * len(changed) else 0

    def solved(self, words: Sequence[Word], script: str, start: Tally, effort: Effort) -> Tally:
        """Against the commonest words of one script."""
        known = self.words_by_script[script][: self.breadth * effort.known]
        letters = dict(Counter("".join(known)).most_common(MOST_LETTERS))
        costs = {word: self.lexicon.costs[word] for word in known if letters.keys() >= set(word)}
        share_of_all_words = sum(math.exp(-cost) for cost in costs.values()) / self.breadth
        return solved(
            words,
            {word: cost + math.log(share_of_all_words) for word, cost in costs.items()},
            list(letters),
            start,
            effort,
        )

    @cached_property
    def words_by_script(self) -> dict[str, list[str]]:
        """The commonest first."""
        found = defaultdict(list)
        for word in sorted(self.lexicon.costs, key=self.lexicon.costs.__getitem__):
            if "'" not in word and (word.isascii() or self.settings.multilingual):
                found[self.characters.kind(word[0])].append(word)
        return {script: words for script, words in found.items() if len(words) >= MIN_WORDS}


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
    strange: Sequence[Word],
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
