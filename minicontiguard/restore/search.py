"""The noisy-channel search for the words that one chunk of text may stand for.

A* walks through the chunk, spelling a pattern such as "id.ot" as it goes. With the pattern goes the set of words that
fit it, as the bits of one integer, so a wildcard costs one AND and not 26 branches. The highest bit is the commonest
word still possible, which bounds the cost of anything that the path can reach.
"""

import math
from heapq import heappop, heappush

from minicontiguard.restore.channel import (
    CLOSING,
    HABIT_COST,
    MASK,
    NOVELTY_COST,
    OPENING,
    Channel,
    Reading,
    punctuation_cost,
    surcharge,
)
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


def word_break(letters: str, lexicon: Lexicon) -> tuple[tuple[str, ...], float]:
    """The likeliest way to part unspaced letters into known words, and its cost, which is infinite if there is none."""
    best = [(0.0, 0, "")] + [(math.inf, 0, "")] * len(letters)  # cost so far, where the last word starts, that word
    for start in range(len(letters)):
        spent, _, before = best[start]
        stop = start + 1
        while spent < math.inf and stop <= len(letters) and lexicon.begins_a_word(word := letters[start:stop]):
            if word in lexicon.costs:
                cost = spent + lexicon.costs[word] + (1.0 + lexicon.context_cost(before, word) if start else 0)
                best[stop] = min(best[stop], (cost, start, word))
            stop += 1
    words, stop = [], len(letters)
    while stop:
        _, stop, word = best[stop]
        words.append(word)
    return tuple(reversed(words)), best[-1][0]
