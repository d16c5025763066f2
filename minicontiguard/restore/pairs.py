"""What a disguised text and its original, laid side by side, have to teach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from minicontiguard.restore.channel import CLOSING, OPENING
from minicontiguard.restore.chunks import COMMON
from minicontiguard.restore.glyphs import fold
from minicontiguard.restore.lexicon import ALPHABET, LONGEST, WORD, Lexicon
from minicontiguard.restore.readings import LONGEST_SEARCHED

MAX_CHUNKS = 300  # of each text, since matching is quadratic at worst
LONGEST_PHRASE = 4
MIN_SLANG_COMMENTS = 3
MIN_RECURRENCES, RECURRING_SHARE = 3, 0.1  # of a lesson's comments, for a spelling to be taken as meant


def aligned(text: str, original: str) -> Iterator[tuple[str, str]]:
    """Chunks of the text, each with the chunks of the original that it stands for."""
    written, meant = ([fold(chunk).lower() for chunk in each.split()[:MAX_CHUNKS]] for each in (text, original))
    blocks = [(written, meant)]
    if len(written) != len(meant):
        opcodes = SequenceMatcher(None, written, meant, autojunk=False).get_opcodes()
        blocks = [(written[a:b], meant[c:d]) for _, a, b, c, d in opcodes]
    for chunks, originals in blocks:
        if len(chunks) == len(originals):
            yield from map(without_shared_edges, chunks, originals)
        elif len(chunks) == 1 and 0 < len(originals) <= LONGEST_PHRASE:
            yield without_shared_edges(chunks[0], " ".join(originals))


def without_shared_edges(written: str, meant: str) -> tuple[str, str]:
    core = meant.lstrip(OPENING).rstrip(CLOSING)
    opening, _, closing = meant.partition(core) if core else ("", "", "")
    return written.removeprefix(opening).removesuffix(closing), core


def words(texts: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each distinct disguise of a word, with that word."""
    pairs = dict.fromkeys(pair for text, original in texts for pair in aligned(text, original) if pair[0] != pair[1])
    for written, word in pairs:
        if WORD.fullmatch(word) and len(word) <= min(LONGEST, len(written) + 1) and len(written) <= LONGEST_SEARCHED:
            yield written, word


def slang(texts: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Chunks that mostly stand for one phrase, which no spelling of it explains: "4q", "stfu"."""
    pairs = Counter(pair for text, original in dict.fromkeys(texts) for pair in dict.fromkeys(aligned(text, original)))
    uses = Counter[str]()
    for (written, _), count in pairs.items():
        uses[written] += count
    return {
        written: meant
        for (written, meant), count in pairs.items()
        if count >= MIN_SLANG_COMMENTS
        and count > uses[written] / 2
        and all(map(WORD.fullmatch, meant.split(" ")))
        and len(written) <= len(meant) + 1
        and not is_misspelling(written, meant)
    }


def is_misspelling(written: str, word: str) -> bool:
    """Whether repeats, a shuffle, symbols for letters or one lost letter would explain it. Those are the channel's."""
    return (
        set(written) == set(word)
        or (
            len(written) == len(word)
            and all(a == b or a not in ALPHABET[:26] for a, b in zip(written, word, strict=True))
        )
        or any(written == word[:i] + word[i + 1 :] for i in range(1, len(word)))
        or "".join(filter(str.isalpha, written)) == word
    )


def bare(chunk: str) -> str:
    return fold(chunk).lower().lstrip(OPENING + "@#").rstrip(CLOSING).removesuffix("'s")


def recurring(texts: Sequence[str]) -> set[str]:
    """Words of plain letters that many of a lesson's comments spell alike, as they would a name or a coinage."""
    comments = {frozenset(map(bare, text.split())) for text in texts}
    uses = Counter(word for comment in comments for word in comment)
    often = max(MIN_RECURRENCES, RECURRING_SHARE * len(comments))
    return {word for word, count in uses.items() if count >= often and WORD.fullmatch(word)}


def is_slip(written: str, word: str, lexicon: Lexicon) -> bool:
    """Whether a spelling would recur without being meant: a word has only so many shuffles and short forms."""
    return set(written) == set(word) or (len(written) <= 3 and lexicon.cost(word) < COMMON)
