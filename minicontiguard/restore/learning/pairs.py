"""What a disguised text and its original, laid side by side, have to teach."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from string import ascii_lowercase

from minicontiguard.restore.restorer import Restorer

MAX_CHUNKS = 300  # of each text, since matching is quadratic at worst
LONGEST_PHRASE = 4
MIN_SLANG_SUPPORT = 3  # comments, each with other words around it

Pair = tuple[str, str]  # as written and as meant


class Aligner:
    def __init__(self, restorer: Restorer) -> None:
        self.fold, self.lexicon, self.settings = restorer.glyphs.fold, restorer.lexicon, restorer.settings

    def aligned(self, text: str, original: str) -> list[Pair]:
        """Chunks of the text, each with the chunks of the original that it stands for."""
        written, meant = (
            [self.fold(chunk).lower() for chunk in each.split()[:MAX_CHUNKS]] for each in (text, original)
        )
        blocks = [(written, meant)]
        if len(written) != len(meant):
            opcodes = SequenceMatcher(None, written, meant, autojunk=False).get_opcodes()
            blocks = [(written[a:b], meant[c:d]) for _, a, b, c, d in opcodes]
        pairs: list[Pair] = []
        for chunks, originals in blocks:
            if len(chunks) == len(originals):
                pairs += map(self.without_shared_edges, chunks, originals)
            elif len(chunks) == 1 and 0 < len(originals) <= LONGEST_PHRASE:
                pairs.append(self.without_shared_edges(chunks[0], " ".join(originals)))
        return pairs

    def without_shared_edges(self, written: str, meant: str) -> Pair:
        core = meant.lstrip(self.settings.opening).rstrip(self.settings.closing)
        opening, _, closing = meant.partition(core) if core else ("", "", "")
        return written.removeprefix(opening).removesuffix(closing), core

    def disguised_words(self, texts: Sequence[list[Pair]]) -> Iterator[Pair]:
        """Each distinct disguise of a word, with that word."""
        for written, word in dict.fromkeys(pair for pairs in texts for pair in pairs if pair[0] != pair[1]):
            fits = len(word) <= min(self.settings.longest_word, len(written) + 1)
            if fits and len(written) <= self.settings.longest_searched and self.lexicon.word.fullmatch(word):
                yield written, word

    def slang(self, texts: Sequence[list[Pair]], counts: Mapping[str, int]) -> dict[str, str]:
        """Chunks that mostly stand for one phrase of known words, which no spelling of it explains: "4q", "stfu"."""
        pairs = Counter(pair for text in texts for pair in dict.fromkeys(text))
        uses = Counter[str]()
        for (written, _), count in pairs.items():
            uses[written] += count
        found = {
            (written, meant)
            for (written, meant), count in pairs.items()
            if count >= MIN_SLANG_SUPPORT
            and count > uses[written] / 2
            and len(written) <= len(meant) + 1
            and all(word in counts or word in self.lexicon.costs for word in meant.split(" "))
            and not is_misspelling(written, meant)
        }
        return dict(with_support(found, texts))


def with_support(found: set[Pair], texts: Sequence[list[Pair]]) -> list[Pair]:
    """Those pairs that occur in several different contexts, and so are not one comment's, reposted."""
    contexts: dict[Pair, set[tuple[str, str]]] = defaultdict(set)
    for pairs in texts:
        meant = ["", *(word for _, word in pairs), ""]
        for n, pair in enumerate(pairs):
            if pair in found:
                contexts[pair].add((meant[n], meant[n + 2]))
    return [pair for pair, around in contexts.items() if len(around) >= MIN_SLANG_SUPPORT]


def is_misspelling(written: str, word: str) -> bool:
    """Whether repeats, a shuffle, symbols, a changed letter or a lost one would explain it. Those are the channel's."""
    if set(written) == set(word) or "".join(filter(str.isalpha, written)) == word:
        return True
    if len(written) == len(word):
        changed = sum(a != b and a in ascii_lowercase for a, b in zip(written, word, strict=True))
        return changed <= len(word) // 3
    return any(written == word[:i] + word[i + 1 :] for i in range(1, len(word)))
