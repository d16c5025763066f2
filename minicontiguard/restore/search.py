"""The noisy-channel search for the words that one chunk of text may stand for.

A* walks through the chunk, spelling a pattern such as "id.ot" as it goes. With the pattern goes the set of words that
fit it, as the bits of one integer, so a wildcard costs one AND and not 26 branches. The highest bit is the commonest
word still possible, which bounds the cost of anything that the path can reach.
"""

import math
from collections.abc import Iterator
from heapq import heappop, heappush

from minicontiguard.restore.channel import (
    CLOSING,
    DROP,
    HABIT_COST,
    MASK,
    NOVELTY_COST,
    OPENING,
    REPEAT,
    RESPELL,
    SWAP,
    TYPO,
    USUAL_COST,
    VOWEL_DROP_COST,
    Channel,
    Reading,
    punctuation_cost,
    surcharge,
)
from minicontiguard.restore.chunks import DOUBLE
from minicontiguard.restore.lexicon import ANY, LONGEST, VOWEL, Lexicon

MARGIN = 3.0  # context may still prefer a word that is this much dearer than the best
REACH = 21.5  # a rare word and a typo, or a commoner word and two tricks; anything dearer is guesswork
LIKELY_WORD_COST = 8.5  # long words cost at least about this, which spares trying every edit at their start
RUDE_BONUS, STAR_BONUS = (
    1.2,
    3.5,
)  # a rude word is likelier than another to be disguised, and far likelier to be starred
MAX_READINGS = 6
MAX_STATES = 150  # which, with a limit on the chunk's length, makes restoring linear in the text

Slip = tuple[str, float, int]  # a word, the cost of its edits, and their tricks


def search(written: str, habits: int, barred: int, limit: float, lexicon: Lexicon, channel: Channel) -> list[Reading]:
    """The likeliest single words behind `written` whose price is under `limit`, using no `barred` trick."""
    size = len(written)
    steps = [channel.steps(written, i, barred) for i in range(size + 1)]
    letters = [i for i, char in enumerate(written) if char.isalnum()]
    closing = [punctuation_cost(written[i:], CLOSING) if i > letters[-1] else math.inf for i in range(size + 1)]
    floor = closing.copy()  # the least that the rest of the chunk can cost
    for i in reversed(range(size)):
        for cost, taken, _, _ in steps[i]:
            if taken and cost + floor[i + taken] < floor[i]:
                floor[i] = cost + floor[i + taken]
    limit = min(limit, floor[0] + REACH)
    likely = min(LIKELY_WORD_COST, 1.0 + 1.2 * len(set(filter(str.isalpha, written))))

    bonus = STAR_BONUS if "*" in written else RUDE_BONUS
    having, cost_by_bit = lexicon.having, lexicon.cost_by_bit
    heap: list[tuple[float, int, str, float, int, int, int]] = []
    for start in range(letters[0] + 1):
        cost = punctuation_cost(written[:start], OPENING)
        heappush(heap, (cost + floor[start], start, "", cost, 0, start, lexicon.everything))
    visited: set[tuple[int, str]] = set()
    found: dict[str, Reading] = {}

    while heap and len(visited) < MAX_STATES:
        bound, i, pattern, spent, tricks, start, words = heappop(heap)
        if bound > limit:
            break
        if (i, pattern) in visited:
            continue
        visited.add((i, pattern))

        whole = words & lexicon.of_length[len(pattern)] if closing[i] < math.inf else 0
        censored = whole & lexicon.censored if tricks & (MASK | habits) else 0
        if whole and tricks & ~habits and 2 * (pattern.count(ANY) + pattern.count(VOWEL)) >= len(pattern):
            whole = 0  # with half the word missing and no habit to go by, "C++" would be "can"
        for some, edits in ((censored, spent + closing[i] - bonus), (whole, spent + closing[i])):
            while some and (price := edits + cost_by_bit[bit := some.bit_length()]) <= limit:
                word, some = lexicon.by_bit[bit], some ^ (1 << bit - 1)
                if tricks and (word not in found or price < found[word].price(habits)):
                    text = written[:start] + word + written[i:]
                    found[word] = Reading(text, (word,), price - surcharge(tricks, habits), tricks)
                    limit = min(limit, price + MARGIN)

        room = limit - spent - max(cost_by_bit[words.bit_length()], likely)
        for cost, taken, added, trick in steps[i]:
            if cost > room:
                break
            if trick & ~tricks:
                cost += HABIT_COST if trick & habits else NOVELTY_COST
            if cost + floor[i + taken] > room or len(pattern) + len(added) > LONGEST:
                continue
            left = words
            for position, letter in enumerate(added, len(pattern)):
                left &= having[position][letter]
            bound = spent + cost + floor[i + taken] + max(cost_by_bit[left.bit_length()], likely)
            if bound <= limit:
                heappush(heap, (bound, i + taken, pattern + added, spent + cost, tricks | trick, start, left))

    readings = sorted(found.values(), key=lambda reading: reading.price(habits))
    return [reading for reading in readings[:MAX_READINGS] if reading.price(habits) <= limit]


def slips(letters: str, barred: int, lexicon: Lexicon, channel: Channel) -> Iterator[Slip]:
    """The words that one trick turns into plain `letters`. Looking them up is many times quicker than a search."""
    if not barred & REPEAT:
        yield from undoubled(letters, lexicon)
    if not barred & SWAP:
        for i in range(len(letters) - 1):
            if (word := letters[:i] + letters[i + 1] + letters[i] + letters[i + 2 :]) in lexicon.costs:
                yield word, USUAL_COST[SWAP], SWAP
    if not barred & DROP:
        for i, word in lexicon.but_for_a_letter(letters, 0):
            if i:
                yield word, VOWEL_DROP_COST if word[i] in "aeiou" else USUAL_COST[DROP], DROP
    if not barred & TYPO:
        shorter = [letters[:i] + letters[i + 1 :] for i in range(len(letters))]
        yield from ((word, USUAL_COST[TYPO], TYPO) for word in shorter if word in lexicon.costs)
        yield from ((word, USUAL_COST[TYPO], TYPO) for _, word in lexicon.but_for_a_letter(letters, 1))
    if not barred & RESPELL:
        yield from respelt("", letters, 0.0, 0, lexicon, channel)


def undoubled(letters: str, lexicon: Lexicon) -> Iterator[Slip]:
    first, *parts = DOUBLE.split(letters)
    words = [first]
    for letter, rest in zip(parts[::2], parts[1::2], strict=True):
        longer = [word + run + rest for word in words for run in (letter, 2 * letter)]
        words = [word for word in longer if word in lexicon.beginnings]
    return ((word, USUAL_COST[REPEAT] * (len(letters) - len(word)), REPEAT) for word in words if word in lexicon.costs)


def respelt(start: str, rest: str, spent: float, tricks: int, lexicon: Lexicon, channel: Channel) -> Iterator[Slip]:
    """The words that begin with `start` and go on as `rest` does, but for the channel's particular spellings."""
    for i, char in enumerate(rest):
        if (word := start + rest[:i]) not in lexicon.beginnings:
            return
        for written, (cost, taken, letters, trick) in channel.by_initial.get(char, ()):
            if rest.startswith(written, i) and spent + cost < REACH / 2:
                yield from respelt(word + letters, rest[i + taken :], spent + cost, tricks | trick, lexicon, channel)
    if tricks and start + rest in lexicon.costs:
        yield start + rest, spent, tricks


def word_break(letters: str, limit: float, lexicon: Lexicon) -> tuple[tuple[str, ...], float]:
    """The likeliest parting of unspaced letters into known words, and its cost: infinite, if none is within `limit`."""
    best = [(0.0, 0, "")] + [(math.inf, 0, "")] * len(letters)  # cost so far, where the last word starts, that word
    for start in range(len(letters)):
        spent, _, before = best[start]
        for stop in range(start + 1, len(letters) + 1) if spent < math.inf else ():
            if (word := letters[start:stop]) not in lexicon.beginnings:
                break
            if (cost := spent + lexicon.costs.get(word, math.inf)) < limit:
                cost += 1.0 + lexicon.context_cost(before, word) if start else 0
                if cost < best[stop][0]:
                    best[stop] = cost, start, word
    words, stop = [], len(letters)
    while stop:
        _, stop, word = best[stop]
        words.append(word)
    return tuple(reversed(words)), best[-1][0]
