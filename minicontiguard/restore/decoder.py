"""The likeliest reading of a run of chunks, given their neighbours and the passage's habits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from minicontiguard.restore.channel import JUNK, SPLIT, USUAL_COST, Reading, edge_cost
from minicontiguard.restore.chunks import COMMON, Chunk
from minicontiguard.restore.lexicon import LONGEST, Lexicon
from minicontiguard.restore.readings import Interpreter

PASSAGE = 60  # chunks that share their habits: few enough that padding cannot wash a habit out
SPACE_COST = 1.5  # of a space inside a word

T = TypeVar("T")
Choices = list[tuple[int, Reading]]  # each reading with the number of chunks that it covers


class Path(NamedTuple):
    """A reading of the text up to some chunk, as a linked list."""

    price: float
    before: "Path | None"
    covers: int
    reading: Reading | None


def decode(folded: Sequence[str], interpreter: Interpreter) -> Choices:
    """Two passes: the first finds each passage's habits, and the second reads it in their light."""
    lexicon, chunks = interpreter.lexicon, list(map(interpreter.chunk, folded))
    lattice: list[Choices] = [
        [(1, chunk.literal)] if chunk.ordinary else [(1, reading) for reading in interpreter.readings(text, 0)]
        for text, chunk in zip(folded, chunks, strict=True)
    ]
    for n in loose_ends(chunks, lexicon):
        lattice[n] += mergers(chunks, n, lexicon)
    first = cheapest_path(lattice, [0] * len(chunks), lexicon)
    habits = habits_along(first)
    if not any(habits):
        return first
    for n, choices in enumerate(lattice):
        tricks, bearing = choices[0][1].tricks, habits[n] & chunks[n].suspect
        if bearing and (not tricks or tricks & ~habits[n]):  # else the habits already explain it
            lattice[n] = [(1, reading) for reading in interpreter.readings(folded[n], bearing)]
            lattice[n] += [choice for choice in choices if choice[0] > 1]
    return cheapest_path(lattice, habits, lexicon)


def loose_ends(chunks: Sequence[Chunk], lexicon: Lexicon) -> set[int]:
    """The chunks that begin a word together with the next one."""
    return {
        n
        for n, (head, tail) in enumerate(pairwise(chunks))
        for start in head.bare
        for rest in tail.bare
        if head.written and start.letters + rest.letters in lexicon.beginnings
    }


def mergers(chunks: Sequence[Chunk], first: int, lexicon: Lexicon) -> Iterator[tuple[int, Reading]]:
    """Words that begin in one chunk and were split over the next ones."""
    head = chunks[first]
    starts: Sequence[tuple[str, float, int]] = head.bare
    for last in range(first + 1, min(first + 2 * LONGEST, len(chunks))):
        tail = chunks[last]
        junk = len(chunks[last - 1].closing + tail.opening)
        gap_cost, gap_tricks = SPACE_COST + junk * USUAL_COST[JUNK], SPLIT | (JUNK if junk else 0)
        starts = [
            (letters, cost + gap_cost + bare.cost, tricks | gap_tricks | bare.tricks)
            for start, cost, tricks in starts
            for bare in tail.bare
            if (letters := start + bare.letters) in lexicon.beginnings
        ]
        if not starts:
            return
        innocent = head.ordinary and tail.ordinary and min(head.literal.cost, tail.literal.cost) < COMMON
        if not tail.written or (last == first + 1 and innocent):  # "the pen is red"
            continue
        for word, cost, tricks in starts:
            if word in lexicon.costs:
                cost += lexicon.costs[word] + edge_cost(head.opening, tail.closing)
                yield last - first + 1, Reading(head.opening + word + tail.closing, (word,), cost, tricks)


def cheapest_path(lattice: Sequence[Choices], habits: Sequence[int], lexicon: Lexicon) -> Choices:
    """Every path goes through a chunk that has one reading and is in no merger, so such chunks part the work."""
    chosen: Choices = []
    start = merged_until = 0
    for n, choices in enumerate(lattice):
        if len(choices) > 1:
            merged_until = max(merged_until, n + choices[-1][0])
        elif n >= merged_until:
            if start < n:
                chosen += viterbi(last_word(chosen), lattice[start : n + 1], habits[start : n + 1], lexicon)
            else:
                chosen += choices
            start = n + 1
    return chosen + viterbi(last_word(chosen), lattice[start:], habits[start:], lexicon)


def last_word(path: Choices) -> str:
    return path[-1][1].words[-1] if path and path[-1][1].words else ""


def viterbi(previous: str, lattice: Sequence[Choices], habits: Sequence[int], lexicon: Lexicon) -> Choices:
    """The cheapest path that follows the word `previous`, with the last word as the state."""
    context_cost = lexicon.context_cost
    paths: list[dict[str, Path]] = [{previous: Path(0.0, None, 0, None)}, *({} for _ in lattice)]
    for n, choices in enumerate(lattice):
        for covers, reading in choices:
            price, arriving = reading.price(habits[n]), paths[n + covers]
            first, last = (reading.words[0], reading.words[-1]) if reading.words else ("", "")
            for before, path in paths[n].items():
                total = path.price + price + context_cost(before, first)
                if last not in arriving or total < arriving[last].price:
                    arriving[last] = Path(total, path, covers, reading)
    path, chosen = min(paths[-1].values(), key=lambda path: path.price), []
    while path.before and path.reading:
        chosen.append((path.covers, path.reading))
        path = path.before
    return chosen[::-1]


def habits_along(path: Choices) -> list[int]:
    """For each chunk, the tricks that its passage uses more often than chance would explain."""
    tricks = [reading.tricks for covers, reading in path for _ in range(covers)]
    habits: list[int] = []
    for passage in passages(tricks):
        uses = Counter[int]()
        for used, count in Counter(passage).items():
            for bit in range(used.bit_length()):
                uses[used & 1 << bit] += count
        often = 1 if len(passage) <= 5 else max(2, len(passage) / 15)
        habits += [sum(trick for trick, count in uses.items() if count >= often)] * len(passage)
    return habits


def passages(chunks: list[T]) -> Iterator[list[T]]:
    """The fewest runs of at most `PASSAGE`, as even as they can be."""
    count = -(-len(chunks) // PASSAGE)
    return (chunks[len(chunks) * n // count : len(chunks) * (n + 1) // count] for n in range(count))
