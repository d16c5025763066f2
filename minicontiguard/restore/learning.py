"""What a restorer learns from one domain's texts, apart from the speller's weights: alphabets, words, slang, tricks.

No number here decides a reading, so none is in the state.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.ciphers import CipherFinder
from minicontiguard.restore.counting import MIN_SUPPORT, counted
from minicontiguard.restore.lexicon import STRETCHED
from minicontiguard.restore.restorer import Restorer, as_spelling
from minicontiguard.restore.tricks import find_tricks
from minicontiguard.scripts import UNSPACED_RUN

Pair = tuple[str, str]  # as written and as meant

MAX_CHUNKS = 300  # of each text, since matching is quadratic at worst
LONGEST_PHRASE = 4  # words, that one piece of slang stands for
SURE = 0.9  # of the speller's reading of a recurring word, for that to be a misspelling
RECURRING_SHARE = 0.1  # of a lesson's comments. A spelling that so many have is meant, unless it is a word's shuffle


def teach(restorer: Restorer, texts: Sequence[tuple[str, str | None]], words: Iterable[str]) -> None:
    """Each step reads with what the one before has learnt."""
    alphabets = CipherFinder(restorer).with_new_tables(texts)
    if alphabets != restorer.alphabets.learnt:
        restorer.adopt({**restorer.state, "alphabets": alphabets})

    counts = word_counts(restorer, texts)
    total = (Counter(restorer.state["counts"]) + counts) | Counter(set(words))
    restorer.adopt({**restorer.state, "counts": dict(sorted(total.items())), "own": with_own_words(restorer, counts)})

    if slang := with_new_slang(restorer, texts):
        restorer.adopt({**restorer.state, "slang": slang})


def teach_tricks(restorer: Restorer, abuse: Sequence[str]) -> None:
    """From the spellings that the speller would be asked about. Words run together are no trick."""
    chunks = (chunk for text in abuse for chunk in restorer.normalise(text).restoration.text.lower().split())
    guessed = (chunk for chunk in chunks if any(part.is_guessed for part in restorer.chunker.cache[chunk].parts))
    spellings = dict.fromkeys(chunk.strip(restorer.settings.punctuation) for chunk in guessed)
    unknown = [each for each in spellings if not restorer.chunker.splitter.is_known(each) and len(each) <= LONGEST]
    if found := find_tricks(unknown, restorer.lexicon):
        restorer.adopt({**restorer.state, "tricks": [*restorer.tricks.learnt, *found]})


# Words


def word_counts(restorer: Restorer, texts: Sequence[tuple[str, str | None]]) -> Counter[str]:
    """Of the words that recur in the originals. A text without one may be disguised, so the speller has a say in it."""
    others = [restorer.normalise(text).restoration.text for text, original in texts if original is None]
    plain = storable(restorer, [original for _, original in texts if original is not None])
    doubtful = storable(restorer, others)
    new = [word for word in doubtful if word.isascii() and word not in restorer.lexicon and word not in plain]
    for word, [(best, share), *_] in restorer.speller([] if restorer.settings.multilingual else new).items():
        is_shuffled_or_stretched = set(word) == set(best) and len(word) >= len(best)
        is_dwelt_on = doubtful[word] >= RECURRING_SHARE * len(others) and not is_shuffled_or_stretched
        if best != word and share >= SURE and not is_dwelt_on:
            del doubtful[word]
    return plain + doubtful


def storable(restorer: Restorer, comments: Sequence[str]) -> Counter[str]:
    """No stretched word. An English model keeps a foreign word only if it could give that an embedding."""
    counts, settings = counted(comments, restorer.characters), restorer.settings
    if settings.multilingual:
        words = [word for word in counts if not UNSPACED_RUN.match(word)]
    else:
        words = [word for word in counts if word.isascii() or settings.own_words]
    return Counter({word: counts[word] for word in words if not STRETCHED.search(word)})


def with_own_words(restorer: Restorer, counts: Counter[str]) -> list[str]:
    """The commonest new words get the free embeddings, in alphabetical order, which is no text's."""
    known, room = restorer.lexicon.prior.keys() | restorer.own, restorer.settings.own_words - len(restorer.own)
    new = [word for word in counts if word not in known and "'" not in word]
    commonest = sorted(new, key=lambda word: (-counts[word], word))[:room]
    return [*restorer.own, *sorted(commonest)]


# Slang and spellings


def with_new_slang(restorer: Restorer, texts: Sequence[tuple[str, str | None]]) -> dict[str, dict[str, int]]:
    """A spelling is slang if it stands, in several different contexts, for words that it would not be read as."""
    contexts: dict[Pair, set[Pair]] = defaultdict(set)
    added = Counter[str]()  # a spelling that stands for nothing is meant as written
    for pairs in aligned_texts(restorer, texts):
        added.update({written.lower() for written, meant in pairs if not meant} - {""})
        around = ["", *(meant for _, meant in pairs), ""]
        for n, (written, meant) in enumerate(pairs):
            if written.lower() != meant and written and all(word in restorer.lexicon for word in meant.split(" ")):
                contexts[written.lower(), meant].add((around[n], around[n + 2]))
    uses = {pair: len(found) for pair, found in sorted(contexts.items()) if len(found) >= MIN_SUPPORT}

    readings = restorer.restore_all([written for written, _ in uses])
    misread = {written for (written, meant), reading in zip(uses, readings, strict=True) if reading.text != meant}
    slang = {written: Counter(meanings) for written, meanings in restorer.state["slang"].items()}
    for (written, meant), count in uses.items():
        if written in misread or written in slang:
            slang.setdefault(written, Counter())[meant] += count
    as_written = uses_as_written(restorer, texts, slang) + added
    for written in as_written.keys() & slang.keys():
        slang[written][written] += as_written[written]
    return {written: dict(meanings) for written, meanings in sorted(slang.items())}


def uses_as_written(
    restorer: Restorer, texts: Sequence[tuple[str, str | None]], slang: Mapping[str, object]
) -> Counter[str]:
    """How many originals have each spelling, as "4k" is also a number."""
    if not slang:
        return Counter()
    originals = dict.fromkeys(original.lower() for _, original in texts if original is not None)
    punctuation = restorer.settings.punctuation
    words = ({chunk.strip(punctuation) for chunk in original.split()} for original in originals)
    return Counter(word for own in words for word in own & slang.keys())


def spellings(restorer: Restorer, texts: Sequence[tuple[str, str | None]]) -> Iterator[tuple[str, str | None]]:
    """For the speller: each spelling that it would be asked about, with its word, or None if it is meant as written."""
    for pairs in aligned_texts(restorer, texts):
        for written, meant in pairs:
            parts = restorer.chunker.cache[written].parts if written else ()
            if len(parts) == 1 and parts[0].is_guessed:
                lower = parts[0].text.lower()
                if lower in restorer.lexicon or lower in restorer.slang:
                    continue
                if meant in restorer.speller.costs:
                    yield as_spelling(parts[0].text), meant
                elif lower == meant and lower.isalpha():
                    yield as_spelling(parts[0].text), None


def aligned_texts(restorer: Restorer, texts: Sequence[tuple[str, str | None]]) -> Iterator[list[Pair]]:
    for text, original in dict.fromkeys(texts):
        if original is not None and original != text:
            yield aligned(restorer, restorer.normalise(text).restoration.text, original)


def aligned(restorer: Restorer, text: str, original: str) -> list[Pair]:
    """Chunks of the text, each with the chunks of the original that it stands for, without punctuation around them.

    A chunk that was added to the original stands for nothing.
    """
    characters, punctuation = restorer.characters, restorer.settings.punctuation
    written = [characters.bare(characters.plain(chunk)).strip(punctuation) for chunk in text.split()[:MAX_CHUNKS]]
    meant = [characters.folded(chunk).strip(punctuation) for chunk in original.split()[:MAX_CHUNKS]]
    if len(written) == len(meant):
        return list(zip(written, meant, strict=True))
    pairs: list[Pair] = []
    for _, a, b, c, d in SequenceMatcher(None, [chunk.lower() for chunk in written], meant, False).get_opcodes():
        if b - a == d - c:
            pairs += zip(written[a:b], meant[c:d], strict=True)
        elif b - a == 1 and 0 < d - c <= LONGEST_PHRASE:
            pairs.append((written[a], " ".join(meant[c:d])))
        elif c == d:
            pairs += [(chunk, "") for chunk in written[a:b]]
    return pairs
