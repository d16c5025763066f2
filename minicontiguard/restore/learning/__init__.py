"""How a restorer learns from one domain's texts. No number here decides a reading, so none is in the state."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from minicontiguard.restore.learning.ciphers import CipherFinder
from minicontiguard.restore.learning.counting import counted
from minicontiguard.restore.learning.disguises import disguises
from minicontiguard.restore.learning.pairs import Aligner, Pair
from minicontiguard.restore.learning.spellings import with_new_spellings
from minicontiguard.restore.restoration import Restoration
from minicontiguard.restore.restorer import Restorer

MAX_SELF_TAUGHT = 1500  # texts without an original that one domain teaches from
MAX_PAIRS = 70_000  # of words: the commonest are kept
MIN_RECURRENCES, RECURRING_SHARE = 3, 0.1  # of a lesson's comments, for a spelling to be taken as meant


def learnt(restorer: Restorer, texts: Sequence[tuple[str, str | None]]) -> dict[str, Any]:
    """The state after a lesson. Where a text has no original, its own reading stands in: a step of hard EM."""
    state = restorer.state()
    state["alphabets"] = CipherFinder(restorer).with_new_tables(texts)
    if state["alphabets"] != restorer.alphabets.learnt:
        restorer = Restorer(state)

    originals = [original for _, original in texts if original is not None]
    disguised = [(text, original) for text, original in texts if original is not None and original != text]
    taught = [(deciphered(restorer, text), original) for text, original in dict.fromkeys(disguised)]
    guessed = guesses(restorer, [text for text, original in texts if original is None][:MAX_SELF_TAUGHT])

    counts, pairs = counted(originals + [reading for _, reading in guessed], restorer)
    left_out = doubtful_words(restorer, counts, len(set(originals)))
    if left_out:  # the guesses have been through the restorer already, and the originals have not
        judge = Restorer(with_counts(state, counts, pairs, left_out))
        left_out = disguises(left_out, originals, judge)
    state = with_counts(state, counts, pairs, left_out)

    aligner = Aligner(restorer)
    aligned = [aligner.aligned(*pair) for pair in taught]
    words = aligner.disguised_words(aligned + [aligner.aligned(*pair) for pair in guessed])
    state["spellings"] = with_new_spellings(state["spellings"], words, restorer.settings)
    state["slang"] = dict(sorted((state["slang"] | aligner.slang(aligned, state["counts"])).items()))
    return state


def doubtful_words(restorer: Restorer, counts: Counter[str], comments: int) -> set[str]:
    """The new words that resemble abuse, unless the lesson dwells on them."""
    new = counts.keys() - restorer.lexicon.costs.keys() - restorer.interpreter.abuse.words
    incidental = [word for word in new if counts[word] < RECURRING_SHARE * comments]
    return set(filter(restorer.interpreter.abuse.resembles, incidental))


def with_counts(state: dict[str, Any], counts: Counter[str], pairs: Counter[str], left_out: set[str]) -> dict[str, Any]:
    """Words and pairs are stored in alphabetical order, which is no text's."""
    all_counts = Counter(state["counts"]) + Counter({word: n for word, n in counts.items() if word not in left_out})
    kept_pairs = Counter({pair: n for pair, n in pairs.items() if left_out.isdisjoint(pair.split())})
    commonest_pairs = (Counter(state["pairs"]) + kept_pairs).most_common(MAX_PAIRS)
    return state | {"counts": dict(sorted(all_counts.items())), "pairs": dict(sorted(commonest_pairs))}


def deciphered(restorer: Restorer, text: str) -> str:
    """What the channel has to explain, once the learnt tables have done their part."""
    return " ".join(restorer.alphabets.read(text.split())) if restorer.alphabets.learnt else text


def guesses(restorer: Restorer, texts: Sequence[str]) -> list[Pair]:
    """Each text with its reading, in which a word that the lesson keeps using stands as it was written."""
    texts = [deciphered(restorer, text) for text in texts]
    meant, found = recurring(restorer, texts), []
    for text in texts:
        edits = []
        for edit in restorer.restore(text).edits:
            word = stem(restorer, text[edit.start : edit.end])
            if word not in meant or is_slip(restorer, word, stem(restorer, edit.text)):
                edits.append(edit)
        found.append((text, Restoration.of(text, edits).text))
    return found


def recurring(restorer: Restorer, texts: Sequence[str]) -> set[str]:
    """Words of plain letters that many of a lesson's comments spell alike, as they would a name or a coinage."""
    comments = {frozenset(stem(restorer, chunk) for chunk in text.split()) for text in texts}
    uses = Counter(word for comment in comments for word in comment)
    often = max(MIN_RECURRENCES, RECURRING_SHARE * len(comments))
    return {word for word, count in uses.items() if count >= often and restorer.lexicon.word.fullmatch(word)}


def stem(restorer: Restorer, chunk: str) -> str:
    lower, settings = restorer.glyphs.fold(chunk).lower(), restorer.settings
    return lower.lstrip(settings.opening + "@#").rstrip(settings.closing).removesuffix("'s")


def is_slip(restorer: Restorer, written: str, word: str) -> bool:
    """Whether a spelling would recur without being meant: a word has only so many shuffles and short forms."""
    settings = restorer.settings
    is_short_form = len(written) <= settings.short_word and restorer.lexicon.cost(word) < settings.common_cost
    return is_short_form or set(written) == set(word)
