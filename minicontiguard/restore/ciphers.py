"""Finding the letter substitution that a lesson is written in, if there is one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from minicontiguard.restore.alphabets import GLYPH, Table, translated
from minicontiguard.restore.channel import CLOSING, OPENING
from minicontiguard.restore.chunks import LINK, RARE
from minicontiguard.restore.glyphs import fold
from minicontiguard.restore.lexicon import ALPHABET, LONGEST, Lexicon
from minicontiguard.restore.pairs import MAX_CHUNKS

Tally = Mapping[tuple[str, str], float]  # how often a glyph stood for a letter

MAX_TEXTS = 400  # that are studied, of those with an original and of those without
MAX_GLYPHS = 200  # a lesson with more draws its look-alikes at random, and those are the channel's
MIN_SHARE, SURE = 0.6, 3  # of a glyph's uses that must agree, and how many such uses settle it
MIN_WORDS, MIN_READ = 10, 0.4  # a table must reveal this many new words, and this share of those that it changes
ROUGH, FINE = (400, 3000, 30), (2000, 30_000, 4)  # written words, English words and steps of each round of EM
NOISE_COST = 4.0  # of a written word being none of those English ones


def with_new_tables(
    tables: Sequence[Table], texts: Sequence[tuple[str, str | None]], lexicon: Lexicon
) -> Sequence[Table]:
    """The tables, and one more for the disguised texts with an original or those without, if they need it."""
    taught = [(text, original) for text, original in texts if original not in (None, text)][:MAX_TEXTS]
    strange = strange_words([text for text, _ in taught], lexicon)
    if strange and is_needed(table := tabulated(aligned(taught)), tables, strange, lexicon):
        tables = [*tables, table]

    strange = strange_words([text for text, original in texts if original is None][:MAX_TEXTS], lexicon)
    if strange and is_needed(tabulated(tally := solved(strange, lexicon, {}, *ROUGH)), tables, strange, lexicon):
        tables = [*tables, tabulated(solved(strange, lexicon, tally, *FINE))]
    return tables


def strange_words(texts: Sequence[str], lexicon: Lexicon) -> Counter[str]:
    """How many texts have each word that is not English. Empty if no table could explain them."""
    comments = [dict.fromkeys(text.split()[:MAX_CHUNKS]) for text in dict.fromkeys(texts)]
    chunks = {chunk for comment in comments for chunk in comment if len(chunk) <= LONGEST and not LINK.fullmatch(chunk)}
    anywhere = Counter(char for chunk in chunks for char in set(chunk))
    if sum(count >= SURE for count in anywhere.values()) > MAX_GLYPHS:
        return Counter()
    inside = Counter(char for chunk in chunks for char in set(chunk.strip(OPENING + CLOSING)))
    marks = "".join(mark for mark in OPENING + CLOSING if inside[mark] <= anywhere[mark] / 4)  # the rest are letters
    words = Counter(chunk.strip(marks) for comment in comments for chunk in comment if chunk in chunks)
    strange = Counter({word: count for word, count in words.items() if word and not is_english(word, lexicon)})
    return strange if len(strange) >= MIN_WORDS else Counter()


def is_english(word: str, lexicon: Lexicon) -> bool:
    word = fold(word).lower().strip(OPENING + CLOSING)
    cost = lexicon.known_cost(word)
    return cost is not None and (len(word) > 3 or cost < RARE)


def is_needed(table: Table, tables: Sequence[Table], strange: Counter[str], lexicon: Lexicon) -> bool:
    """Short words prove nothing, since any table turns some of them into English."""
    words = [glyphs for glyphs in map(GLYPH.findall, strange) if len(glyphs) > 3 and table.keys() & glyphs]
    read = [glyphs for glyphs in words if is_english(translated(glyphs, table), lexicon)]
    new = [glyphs for glyphs in read if all(translated(glyphs, old) != translated(glyphs, table) for old in tables)]
    return len(new) >= MIN_WORDS and len(read) >= MIN_READ * len(words)


def aligned(texts: Sequence[tuple[str, str]]) -> Tally:
    words = dict.fromkeys(pair for text, original in texts for pair in side_by_side(text.split(), original.split()))
    return Counter(
        (glyph, letter.lower())
        for written, meant in words
        if written.lower() != meant.lower()
        for glyph, letter in side_by_side(GLYPH.findall(written), GLYPH.findall(meant))
        if letter.isascii() and letter.isalpha()
    )


def side_by_side(written: list[str], meant: list[str]) -> Iterator[tuple[str, str]]:
    if len(written) == len(meant):
        yield from zip(written, meant, strict=True)


def solved(strange: Counter[str], lexicon: Lexicon, start: Tally, written: int, english: int, steps: int) -> Tally:
    """EM, in which each written word is an English word of its length, spelt glyph by glyph, or else is noise."""
    words = [(GLYPH.findall(word), count) for word, count in strange.most_common(written)]
    index = {glyph: n for n, glyph in enumerate(dict.fromkeys(glyph for glyphs, _ in words for glyph in glyphs))}
    groups = []
    for length in sorted({len(glyphs) for glyphs, _ in words}):
        meanings = [word for word in lexicon.by_bit[-english:] if len(word) == length]
        glyphs = np.array([[index[glyph] for glyph in word] for word, _ in words if len(word) == length])
        weights = np.sqrt([count for word, count in words if len(word) == length])
        letters = np.array([list(map(ALPHABET.index, word)) for word in meanings], int).reshape(-1, length)
        costs = np.array([lexicon.costs[word] for word in meanings])
        prior = np.where(repeats(glyphs) @ (1 - repeats(letters)).T, -np.inf, NOISE_COST - costs).astype(np.float32)
        spelling = np.eye(len(ALPHABET), dtype=np.float32)[letters].reshape(-1, length * len(ALPHABET))
        groups.append((glyphs, weights, spelling, prior))

    tally = np.array([[start.get((glyph, letter), 0.0) for letter in ALPHABET] for glyph in index])
    uses = sum(np.bincount(g.ravel(), w.repeat(g.shape[1]), len(index)) for g, w, _, _ in groups)
    for _ in range(steps):
        smooth = tally + 0.02
        fit = np.log(smooth / smooth.sum(0) * (np.sum(uses) / uses)[:, None]).astype(np.float32)  # P(g | letter) / P(g)
        tally = np.zeros_like(tally)
        for glyphs, weights, spelling, prior in groups:
            odds = np.exp(np.clip(fit[glyphs].reshape(len(glyphs), -1) @ spelling.T + prior, -40, 70))
            posterior = odds * (weights / (1 + odds.sum(1)))[:, None].astype(np.float32)  # [written, english]
            np.add.at(tally, glyphs.ravel(), (posterior @ spelling).reshape(-1, len(ALPHABET)))
    return {(glyph, letter): tally[g, n] for glyph, g in index.items() for n, letter in enumerate(ALPHABET)}


def repeats(words: np.ndarray) -> np.ndarray:
    """For each word, which pairs of its places hold the same thing. A table cannot tell those apart."""
    return (words[:, :, None] == words[:, None, :]).reshape(-1, words.shape[1] ** 2).astype(np.float32)


def tabulated(tally: Tally) -> Table:
    uses: dict[str, float] = {}
    for (glyph, _), count in tally.items():
        uses[glyph] = uses.get(glyph, 0) + count
    likely = {pair: count for pair, count in tally.items() if count >= MIN_SHARE * max(1, uses[pair[0]])}
    sure = {glyph: letter for (glyph, letter), count in likely.items() if count >= SURE}
    table = {glyph: letter for glyph, letter in likely if letter not in sure.values()} | sure

    capitals = {glyph.upper(): letter for glyph, letter in table.items() if glyph.islower() and glyph != letter}
    agree = [sure[glyph] == letter for glyph, letter in capitals.items() if glyph in sure]
    if sum(agree) >= len(agree) / 2:  # capitals are too rare to learn one by one
        table |= {glyph: letter.upper() for glyph, letter in capitals.items() if table.get(glyph, letter) == letter}
    return {glyph: letter for glyph, letter in sorted(table.items()) if glyph.lower() != letter.lower()}
