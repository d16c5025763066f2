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
    USUAL_COST,
    VOWEL_DROP_COST,
    Channel,
    Reading,
    Step,
    punctuation_cost,
    surcharge,
)
from minicontiguard.restore.chunks import DOUBLE
from minicontiguard.restore.lexicon import ANY, LONGEST, VOWEL, VOWELS, Lexicon

MARGIN = 3.0  # context may still prefer a word that is this much dearer than the best
REACH = 21.5  # a rare word and a typo, or a commoner word and two tricks; anything dearer is guesswork
LIKELY_WORD_COST = 8.5  # long words cost at least about this, which spares trying every edit at their start
RUDE_BONUS = 1.2  # a rude word is likelier than another to be disguised,
STAR_BONUS = 3.5  # and far likelier to be starred
CHEAPEST_WORD = 4.0  # roughly
MAX_READINGS = 6
MAX_STATES = 150  # which, with a limit on the chunk's length, makes restoring linear in the text

Slip = tuple[str, float]  # a word, and the cost of its edits


def search(written: str, habits: int, barred: int, limit: float, lexicon: Lexicon, channel: Channel) -> list[Reading]:
    """The likeliest single words behind `written` whose price is under `limit`, using no `barred` trick."""
    size = len(written)
    steps = strides(written, barred, channel)
    letters = [i for i, char in enumerate(written) if char.isalnum()]
    closing = [math.inf] * (letters[-1] + 1)
    closing += [punctuation_cost(written[i:], CLOSING) for i in range(len(closing), size + 1)]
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
        heappush(heap, (cost + floor[start] + likely, start, "", cost, 0, start, lexicon.everything))
    visited: set[tuple[int, str]] = set()
    found: dict[str, Reading] = {}

    while heap and len(visited) < MAX_STATES:
        bound, i, pattern, spent, tricks, start, words = heappop(heap)
        if bound > limit:
            break
        if (i, pattern) in visited:
            continue
        visited.add((i, pattern))

        if closing[i] < math.inf and tricks and (whole := words & lexicon.of_length[len(pattern)]):
            censored = whole & lexicon.censored if tricks & (MASK | habits) else 0
            if tricks & ~habits and 2 * (pattern.count(ANY) + pattern.count(VOWEL)) >= len(pattern):
                whole = 0  # with half the word missing and no habit to go by, "C++" would be "can"
            for some, edits in ((censored, spent + closing[i] - bonus), (whole, spent + closing[i])):
                while some and (price := edits + cost_by_bit[bit := some.bit_length()]) <= limit:
                    word, some = lexicon.by_bit[bit], some ^ (1 << bit - 1)
                    if word not in found or price < found[word].price(habits):
                        text = written[:start] + word + written[i:]
                        found[word] = Reading(text, (word,), price - surcharge(tricks, habits), tricks)
                        limit = min(limit, price + MARGIN)

        room = limit - bound + floor[i]
        for cost, taken, added, trick in steps[i]:
            if cost > room:
                break
            if trick & ~tricks:
                cost += HABIT_COST if trick & habits else NOVELTY_COST
            if cost + floor[i + taken] > room or len(pattern) + len(added) > LONGEST:
                continue
            left, position = words, len(pattern)
            for letter in added:
                if not (left := left & having[position][letter]):
                    break
                position += 1
            else:
                least = spent + cost + floor[i + taken] + max(cost_by_bit[left.bit_length()], likely)
                heappush(heap, (least, i + taken, pattern + added, spent + cost, tricks | trick, start, left))

    readings = sorted(found.values(), key=lambda reading: reading.price(habits))
    return [reading for reading in readings[:MAX_READINGS] if reading.price(habits) <= limit]


def strides(written: str, barred: int, channel: Channel) -> list[list[Step]]:
    """The steps from each place in `written`. A run of letters that can only be themselves is one step."""
    steps = [channel.steps(written, i, barred) for i in range(len(written) + 1)]
    for i in reversed(range(len(written))):
        if len(steps[i]) == len(steps[i + 1]) == 1 and not (steps[i][0].trick or (rest := steps[i + 1][0]).trick):
            steps[i] = [Step(0.0, 1 + rest.taken, written[i] + rest.letters, 0)]
    return steps


def slips(letters: str, trick: int, lexicon: Lexicon, channel: Channel) -> list[Slip]:
    """The words that one trick turns into plain `letters`. Looking them up is many times quicker than a search."""
    if trick == REPEAT:
        return undoubled(letters, lexicon)
    if trick == RESPELL:
        return list(respelt("", letters, 0.0, lexicon, channel))
    if trick == DROP:
        longer = lexicon.but_for_a_letter(letters, 0)
        return [(word, VOWEL_DROP_COST if word[i] in VOWELS else USUAL_COST[DROP]) for i, word in longer if i]
    if trick == SWAP:
        words = [letters[:i] + letters[i + 1] + letters[i] + letters[i + 2 :] for i in range(len(letters) - 1)]
    else:
        words = [letters[:i] + letters[i + 1 :] for i in range(len(letters))]
        words += [word for _, word in lexicon.but_for_a_letter(letters, 1)]
    return [(word, USUAL_COST[trick]) for word in words if word in lexicon.costs]


def undoubled(letters: str, lexicon: Lexicon) -> list[Slip]:
    parts = DOUBLE.split(letters)
    words = parts[:1]
    for letter, rest in zip(parts[1::2], parts[2::2], strict=True):
        runs = (letter + rest, 2 * letter + rest)
        words = [longer for word in words for run in runs if (longer := word + run) in lexicon.beginnings]
    return [(word, USUAL_COST[REPEAT] * (len(letters) - len(word))) for word in words if word in lexicon.costs]


def respelt(start: str, rest: str, spent: float, lexicon: Lexicon, channel: Channel) -> Iterator[Slip]:
    """The words that begin with `start` and go on as `rest` does, but for the channel's particular spellings."""
    for i, char in enumerate(rest):
        if (word := start + rest[:i]) not in lexicon.beginnings:
            return
        for written, (cost, taken, letters, _) in channel.by_initial.get(char, ()):
            if rest.startswith(written, i) and word + letters in lexicon.beginnings and spent + cost < REACH / 2:
                yield from respelt(word + letters, rest[i + taken :], spent + cost, lexicon, channel)
    if start + rest in lexicon.costs:
        yield start + rest, spent


def word_break(letters: str, limit: float, lexicon: Lexicon) -> tuple[tuple[str, ...], float]:
    """The likeliest parting of unspaced letters into known words, and its cost: infinite, if none is within `limit`."""
    best = [(0.0, 0, "")] + [(math.inf, 0, "")] * len(letters)  # cost so far, where the last word starts, that word
    costs = lexicon.costs
    for start in range(len(letters)):
        spent, _, before = best[start]
        for stop in range(start + 1, len(letters) + 1) if spent + CHEAPEST_WORD < limit else ():
            if (word := letters[start:stop]) not in lexicon.beginnings:
                break
            if word in costs and (cost := spent + costs[word]) < limit:
                cost += 1.0 + lexicon.context_cost(before, word) if start else 0
                if cost < best[stop][0]:
                    best[stop] = cost, start, word
    words, stop = [], len(letters)
    while stop:
        _, stop, word = best[stop]
        words.append(word)
    return tuple(reversed(words)), best[-1][0]
