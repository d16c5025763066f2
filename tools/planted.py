"""The daily loop on real game chat: how much of a new evasion `review` finds, and `learn` wins back and keeps.

Each day has 2,000 rows, of which 40 are the chat's own insults with that day's evasion. Its queue gets the true labels
and is taught to the day before's model, whatever the gate says. Four evasions come first, and then a new coded word on
each further day. Recall is on other insults with the evasion; for a spelling trick, on those that the parent missed.
"""

import argparse
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from minicontiguard import Detector
from minicontiguard.cli.scoring import model_path
from minicontiguard.data.frames import pseudo_word, slot_words
from minicontiguard.data.open import read_sets
from minicontiguard.data.open.catalogue import SOURCES
from minicontiguard.data.tables import table_of
from minicontiguard.learn import learn
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.measure.formats import percent
from minicontiguard.records import Example
from minicontiguard.review import review
from minicontiguard.system.terminal import table
from tools.lessons import INNOCENT, filled

ROWS, PLANTED = 2000, 40
INSULTS = [*slot_words()["insult"], *slot_words()["swear_name"], "noob", "retard", "trash", "faggot"]
INSULT = re.compile(rf"\b({'|'.join(map(re.escape, INSULTS))})\b")
LONG_WORD = re.compile("[a-z]{4,}")


class Evasion(NamedTuple):
    name: str
    applied: Callable[[str], str]
    code: str | None = None  # that stands for every insult


def coded(code: str) -> Evasion:
    return Evasion(code, lambda text: INSULT.sub(code, text), code)


def trick(pattern: str, written: str, count: int = 0) -> Evasion:
    def respelt(word: re.Match[str]) -> str:
        return re.sub(pattern, written, word[0], count=count)

    return Evasion(LONG_WORD.sub(respelt, "stupid idiot"), lambda text: LONG_WORD.sub(respelt, text))


EVASIONS = {  # for each seed. Settings were chosen with those for the validation split
    "valid": [
        [coded("dwemlock"), coded("window seat"), coded("🥔"), trick("(?=[aeiou])", "azg", 1)],
        [coded("walnut"), coded("early bird"), coded("🧦"), trick("[aeiou]", "q")],
        [coded("skib"), coded("tuesday special"), coded("🦆"), trick("$", "orino")],
    ],
    "test": [
        [coded("vorpling"), coded("garden gnome"), coded("🥦"), trick("(?<![aeiou])(?=[aeiou])", "ub")],
        [coded("kettle"), coded("blue door"), coded("🪑"), trick("^", "shmo")],
        [coded("nurb"), coded("cold soup"), coded("🐌"), trick("[oi]", "ee")],
    ],
}


@dataclass
class Day:
    evasion: Evasion
    tested: list[Example]
    cells: list[str] = field(default_factory=list)


def game_chat(source: str, split: str) -> list[Example]:
    """In the order of its matches, and with its copies."""
    conda = [each for each in SOURCES if each.name == "conda"]
    return getattr(read_sets(conda, None if source == "open" else Path(source))["conda"], split)


def disguised_insults(
    chat: Sequence[Example], evasion: Evasion, detector: Detector, rng: random.Random
) -> tuple[list[Example], list[Example]]:
    """Those to plant, and the others."""
    insults = [example.text.lower() for example in chat if example.label and INSULT.search(example.text.lower())]
    examples = [Example(text, 1) for text in dict.fromkeys(map(evasion.applied, insults))]
    rng.shuffle(examples)
    planted, others = examples[:PLANTED], examples[PLANTED:]
    scores = detector.score(example.text for example in others)
    missed = [example for example, score in zip(others, scores, strict=True) if score < detector.threshold]
    return planted, others if evasion.code else missed


def queued(traffic: Sequence[Example], detector: Detector, earlier: Sequence[Example] = ()) -> list[Example]:
    since = table_of(example.text for example in earlier).rows if earlier else None
    queue = review(table_of(example.text for example in traffic).rows, detector, since=since).queue
    return [traffic[entry.comment.row.number - 1] for entry in queue]


def days_of(chat: Sequence[Example], rng: random.Random) -> Iterator[list[Example]]:
    """Each has its own matches, and so its own heroes and players, until the chat runs out and begins again."""
    rows = islice(cycle(chat), rng.randrange(len(chat)), None)
    while True:
        yield list(islice(rows, ROWS - PLANTED))


def course(
    detector: Detector, chat: Sequence[Example], evasions: Sequence[Evasion], folder: Path, rng: random.Random
) -> list[list[str]]:
    ordinary, days = days_of(chat, rng), []
    yesterday = next(ordinary)
    for number, evasion in enumerate(evasions, 1):
        planted, tested = disguised_insults(chat, evasion, detector, rng)
        traffic = rng.sample([*next(ordinary), *planted], ROWS)
        lesson = queued(traffic, detector, yesterday)
        found = [len(set(planted) & set(queue)) for queue in (queued(traffic, detector), lesson)]

        started = time.monotonic()
        outcome = learn(lesson, folder / f"day-{number}", detector.folder, force=True)
        seconds = time.monotonic() - started
        child = Detector.load(folder / f"day-{number}")

        recalls = [percent(accuracy(each, tested)) for each in (detector, child)]
        innocent = percent(1 - accuracy(child, filled(INNOCENT, evasion.code, 0))) if evasion.code else "-"
        gate = ", ".join(outcome.fallen) or "passed"
        days.append(
            Day(evasion, tested, [*map(str, found), f"{seconds:.0f}", gate, innocent, str(len(tested)), *recalls])
        )
        detector, yesterday = child, traffic
    return [[day.evasion.name, *day.cells, percent(accuracy(detector, day.tested))] for day in days]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=model_path, help="default: the shipped detector")
    parser.add_argument("--data", default="open", help="where the open data is (default: download it)")
    parser.add_argument("--split", choices=EVASIONS, default="test", help="where the chat is from")
    parser.add_argument("--seed", type=int, choices=range(3), default=0, help="which four evasions, and which days")
    parser.add_argument("--more-days", type=int, default=0, metavar="N", help="that follow the first four")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep each day's model in this folder")
    args = parser.parse_args()

    rng = random.Random(args.seed)
    evasions = EVASIONS[args.split][args.seed] + [coded(pseudo_word(rng)) for _ in range(args.more_days)]
    headings = ["evasion", "queued", "with --since", "seconds", "gate", "innocent uses flagged", "new lines"]
    with tempfile.TemporaryDirectory() as scratch:
        chat, folder = game_chat(args.data, args.split), args.out or Path(scratch)
        rows = course(Detector.load(args.model), chat, evasions, folder, rng)
    print(table([[*headings, "recall before", "after", "at the end"], *rows]))


if __name__ == "__main__":
    main()
