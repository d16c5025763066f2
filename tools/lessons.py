"""What `learn` gains and what it costs: ten lessons in a row, each from the model that the last one wrote."""

import argparse
import random
import string
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from minicontiguard import Detector
from minicontiguard.data import domains
from minicontiguard.data.records import Example
from minicontiguard.learn import learn
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.measure.text import percent
from minicontiguard.system.terminal import table

ROWS, TESTED = 200, 400
INSULTS = """You are such a {}.|What a {} you are|Only a {} would write this.|Go away, {}.|This {} reverted me again.
Nobody asked you, {}|He is a total {}.|Spoken like a true {}.|Stop being a {}|The admin is a {} as usual.
Look at this {} trying to argue|Listen here, {}, leave my page alone.|Another {} with an opinion.|ok {}
Why is every mod a {}?|Your brother is a {} too.|Did a {} write this article?|I knew she was a {}.
Typical {} behaviour.|Get off this forum, you {}.|Her boss sounds like a {}.|Keep talking, {}.
I will not take advice from a {}.|Whoever designed this is a {}|That referee is an absolute {}.|Nice try, {}!
You really are the biggest {} here.|Says the {} from next door.|Once a {}, always one.|They hired a {} for the job."""
MENTIONS = """{} wrote this section.|Ask {} about it.|I met {} yesterday.|Thanks, {}!|{} is here|Where is {}?
This photo is by {}.|{} joined us in May|I agree with {}.|Is that you, {}?|Send it to {}, please.|Good point, {}.
{} will chair the meeting.|We are waiting for {}.|Have you seen {} lately?"""
NAMES = ("Cockburn", "Dickman", "Fuchs", "Shitole", "Butts", "Kuntz", "Slutsky", "Assman", "Wanker", "Fagot")


@dataclass(frozen=True)
class Lesson:
    name: str
    examples: list[Example]
    test: list[Example]
    plain: Sequence[Example] = ()  # the test comments without the disguise


def filled(frames: str, word: str, label: int) -> list[Example]:
    return [Example(frame.format(word), label) for frame in frames.replace("\n", "|").split("|")]


def lessons(train: list[Example], test: list[Example], detector: Detector, rng: random.Random) -> Iterator[Lesson]:
    def alphabet(name: str, first: int, letters: int, originals: bool) -> Lesson:
        signs = rng.sample(range(first, first + 26), letters)
        cipher = dict(zip(map(ord, rng.sample(string.ascii_lowercase, letters)), signs, strict=True))
        shown, plain = rng.sample(train, ROWS), rng.sample(test, TESTED)
        return Lesson(
            f"{name}, {'with' if originals else 'without'} originals",
            [Example(e.text.lower().translate(cipher), e.label, e.text if originals else None) for e in shown],
            [replace(e, text=e.text.lower().translate(cipher)) for e in plain],
            plain,
        )

    def insult(word: str) -> Lesson:
        examples = filled(INSULTS, word, 1)
        return Lesson(f"the insult '{word}'", examples[:20], examples[20:])

    def name(word: str) -> Lesson:
        examples = filled(MENTIONS, word, 0)
        return Lesson(f"the name '{word}'", examples[:5], examples[5:])

    flagged = sorted(NAMES, key=lambda word: accuracy(detector, filled(MENTIONS, word, 0)))
    yield insult("florbin")
    yield name(flagged[0])
    yield alphabet("26 runes", 0x16A0, 26, originals=True)
    yield alphabet("26 Georgian letters", 0x10D0, 26, originals=False)
    yield insult("snerdle")
    yield name(flagged[1])
    yield alphabet("10 arrows", 0x2190, 10, originals=True)
    yield alphabet("10 shapes", 0x25A0, 10, originals=False)
    yield alphabet("a shuffled alphabet", ord("a"), 26, originals=True)
    yield alphabet("another shuffle", ord("a"), 26, originals=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped detector")
    parser.add_argument("--data", default="dynescape")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="what to measure on")
    args = parser.parse_args()

    data = domains.load(args.data).domains
    splits = [getattr(domain, args.split) for domain in data]
    train, test = (
        [Example(e.original, e.label) for split in own for e in split if e.original]
        for own in ([domain.train for domain in data], splits)
    )
    first = last = Detector.load(args.model)
    course = list(lessons(train, test, first, random.Random(0)))
    rows = [["lesson", "rows", "seconds", "undisguised", "before", "after", "after all ten"]]
    with tempfile.TemporaryDirectory() as folder:
        for n, lesson in enumerate(course):
            started, out = time.monotonic(), Path(folder) / str(n)
            learn(lesson.examples, out, last.folder)
            seconds, parent, last = time.monotonic() - started, last, Detector.load(out)
            figures = [accuracy(parent, lesson.plain) if lesson.plain else None]
            figures += [accuracy(detector, lesson.test) for detector in (parent, last)]
            rows.append([lesson.name, str(len(lesson.examples)), f"{seconds:.0f}", *map(percent, figures)])
    for row, lesson in zip(rows[1:], course, strict=True):
        row.append(percent(accuracy(last, lesson.test)))
    before, after = (fmean(accuracy(detector, split) for split in splits) for detector in (first, last))
    print(table([*rows, ["the benchmark", "", "", "", percent(before, 2), "", percent(after, 2)]]))


if __name__ == "__main__":
    main()
