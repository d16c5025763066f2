"""Viterbi's algorithm over the readings of a text's chunks, with a bigram model of words."""

from collections.abc import Sequence
from typing import NamedTuple

from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.lexicon import Lexicon


class Choice(NamedTuple):
    start: int  # the chunks that a reading covers
    stop: int
    reading: Reading
    price: float


class Path(NamedTuple):
    """A reading of the text up to some chunk, as a linked list."""

    price: float
    before: "Path | None"
    choice: Choice | None


Lattice = dict[int, list[Choice]]  # by first chunk, shortest first. A chunk that is not in it is what it says


def cheapest_path(lattice: Lattice, chunks: Sequence[Chunk], lexicon: Lexicon) -> list[Choice]:
    """Every path goes through a chunk that has one reading and is in no longer one, so such chunks part the work."""
    chosen: list[Choice] = []
    done = 0
    for start in sorted(lattice):
        if start < done:
            continue
        if len(lattice[start]) == 1:
            chosen += lattice[start]
            continue
        stop = reach = start
        while stop < reach or len(lattice.get(stop, ())) > 1:
            reach = max(reach, lattice[stop][-1].stop) if stop in lattice else reach
            stop += 1
        done = min(stop + 1, len(chunks))
        previous = options(lattice, chunks, start - 1)[0].reading.words if start else ()
        stretch = [options(lattice, chunks, n) for n in range(start, done)]
        chosen += viterbi(previous[-1] if previous else "", stretch, lexicon)
    return chosen


def options(lattice: Lattice, chunks: Sequence[Chunk], n: int) -> list[Choice]:
    return lattice.get(n) or [Choice(n, n + 1, chunks[n].literal, chunks[n].literal.cost)]


def viterbi(previous: str, stretch: Sequence[list[Choice]], lexicon: Lexicon) -> list[Choice]:
    """The cheapest path that follows the word `previous`, with the last word as the state."""
    context_cost = lexicon.context_cost
    paths: list[dict[str, Path]] = [{previous: Path(0.0, None, None)}, *({} for _ in stretch)]
    for n, choices in enumerate(stretch):
        for choice in choices:
            words, arriving = choice.reading.words or ("",), paths[n + choice.stop - choice.start]
            for before, path in paths[n].items():
                total = path.price + choice.price + context_cost(before, words[0])
                if words[-1] not in arriving or total < arriving[words[-1]].price:
                    arriving[words[-1]] = Path(total, path, choice)
    path, chosen = min(paths[-1].values(), key=lambda path: path.price), []
    while path.before and path.choice:
        chosen.append(path.choice)
        path = path.before
    return chosen[::-1]
