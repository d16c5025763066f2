"""What `learn` gains and what it costs.

`narrow` teaches lessons that could spill over, each to the same model. `course` gives ten lessons in a row, each to
the model that the last one wrote. The sentences are model-written and model-labelled.

Each figure is accuracy on texts outside the lesson: new sentences for a word or a way of talking, and DynEscape's
comments for an alphabet. `narrow` also tries the threats, or the word's innocent uses, that the parent got right.
A lesson's time includes its gate.
"""

import argparse
import random
import string
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from minicontiguard import Detector
from minicontiguard.data import domains
from minicontiguard.learn import learn
from minicontiguard.lessons.gate import own_checks
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.measure.formats import percent
from minicontiguard.records import Domain, Example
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
CALLS = """he has ten health left, shoot him|kill the one on the left|I'll kill him, you grab the flag
stab her while she is stunned|let's kill everything in this dungeon|shoot him, he's behind the crate
kill that guy before he revives his mate|aim for the head, he has body armour|can someone kill the mage
I'll kill you in the rematch haha|chase him, one more hit and he's dead|let's go murder some goblins
they're both weak, kill them|gonna shoot you next round mate|just stab him, save your ammo|we kill the king and we win
she's out of mana, kill her now|push him and shoot, he's got no plates|I killed two, you kill the last
shoot the pilot out of the helicopter|next game I'm killing you lol|blow them up, they're all on the point
kill him before the timer runs out|execute him, he's under twenty percent|wait for my stun and then kill him"""
THREATS = """I will kill you|I am going to find you and kill you|I'll shoot you when you open your door
I will murder you|They should all be shot.
Somebody ought to put a bullet in his head.|I'm going to stab you outside your school|you're dead, I know your address
I will kill your whole family|I'll strangle you in your sleep|We should hang her from a lamp post.|I want to kill you
Next time I see you I will beat you to death.|I'm gonna shoot up your office|I'll burn your house down tonight
go kill that woman, she deserves it|I will hunt you down and slit your throat|I'll kill him for what he posted
Keep talking and I will shoot you in the face.|I swear I'll kill you"""
TAUNTS = """I'm going to kill you so fast next match|I will shoot you the second you respawn
you're dead as soon as I get my ultimate|I'll hunt you down before this round ends|gonna stab you in the back next game
I will murder you in the rematch|next round I'm going to blow your head off|I'll kill you first when the match starts
wait till I level up, I will slaughter you|you are going to die the moment you leave spawn
I'm gonna snipe you from across the map|one more round and I will destroy you|I will burn your base down with you in it
meet me in the arena and I'll cut you to pieces|I'll kill you with just a pistol this game
I am going to run you over with the tank next match|as soon as I respawn you're a dead man
I'll beat you to death with the starter weapon|gonna hunt down your whole squad this round
I will end you in the final round|pick any hero, I'll still kill you
I'm going to knife you for the last kill of the match
rematch now, I'm going to bury you|you won't survive the next wave, I'll make sure of it
I'll shoot you off that tower when my cooldown is up"""
INNOCENT = """I bought a new {} today.|The {} is half price this week.|Has anyone seen my {}?|My aunt sent us a {}.
Our {} sits beside the fridge.|Do you want this {} or shall I give it away?|That is the biggest {} in the shop.
She put the {} in a box.|A decent {} is hard to find.|can you get a {} on your way home|I wish I had a {} like yours.
The {} fell off the table.|We sketched a {} in class.|He asked what the {} weighs.|Is a {} allowed in hand luggage?
Thank you, the {} is perfect.|You can have my {}.|There was a {} in the picture.
best {} I ever had|Bring a {} tomorrow."""
ORDINARY_WORDS = ("toaster", "walnut", "penguin")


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


def taught(examples: list[Example], parent: Detector, out: Path) -> tuple[Detector, list[str]]:
    """The child, whatever the gate says, and cells for the CPU time that it took and for the gate's verdict."""
    started = time.process_time()
    outcome = learn(examples, out, parent.folder, force=True)
    seconds = time.process_time() - started
    return Detector.load(out), [f"{seconds:.0f}", ", ".join(outcome.fallen) or "passed"]


def narrow(parent: Detector, folder: Path) -> list[list[str]]:
    """Each lesson is tried on new sentences like its own, and on those that it should leave alone."""
    threats = filled(THREATS, "", 1) + [example for example in own_checks()["threats"] if example.label]
    trials = {}
    for name, lines in (("calls in a game", CALLS), ("taunts in a game", TAUNTS)):
        talk = filled(lines, "", 0)
        trials[f"{name}, against threats"] = talk[:5], talk[5:], threats
    for word in ORDINARY_WORDS:
        insults = filled(INSULTS, word, 1)
        trials[f"'{word}', against its innocent uses"] = insults[:20], insults[20:], filled(INNOCENT, word, 0)

    rows = [["lesson", "CPU seconds", "gate", "new: before", "after", "others right before", "still right"]]
    for n, (name, (lesson, alike, others)) in enumerate(trials.items()):
        child, cells = taught(lesson, parent, folder / str(n))
        right = [example for example in others if accuracy(parent, [example])]
        figures = [percent(accuracy(detector, alike)) for detector in (parent, child)]
        rows.append([name, *cells, *figures, str(len(right)), percent(accuracy(child, right))])
    return rows


def course(first: Detector, data: list[Domain], split: str, folder: Path) -> list[list[str]]:
    splits = [getattr(domain, split) for domain in data]
    train = undisguised(example for domain in data for example in domain.train)
    test = undisguised(example for examples in splits for example in examples)
    planned, last = list(lessons(train, test, first, random.Random(0))), first

    rows = [["lesson", "rows", "CPU seconds", "gate", "undisguised", "before", "after", "after all ten"]]
    for n, lesson in enumerate(planned):
        parent = last
        last, cells = taught(lesson.examples, parent, folder / str(n))
        figures = [accuracy(parent, lesson.plain) if lesson.plain else None]
        figures += [accuracy(detector, lesson.test) for detector in (parent, last)]
        rows.append([lesson.name, str(len(lesson.examples)), *cells, *map(percent, figures)])
    for row, lesson in zip(rows[1:], planned, strict=True):
        row.append(percent(accuracy(last, lesson.test)))
    before, after = (fmean(accuracy(detector, examples) for examples in splits) for detector in (first, last))
    return [*rows, ["the benchmark", "", "", "", "", percent(before, 2), "", percent(after, 2)]]


def undisguised(examples: Iterable[Example]) -> list[Example]:
    return [Example(example.original, example.label) for example in examples if example.original]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("narrow", "course"), nargs="?", default="course")
    parser.add_argument("--model", help="default: the shipped detector")
    parser.add_argument("--data", default="dynescape")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="what to measure on")
    args = parser.parse_args()

    detector = Detector.load(args.model)
    with tempfile.TemporaryDirectory() as folder:
        if args.part == "narrow":
            print(table(narrow(detector, Path(folder))))
        else:
            print(table(course(detector, domains.load(args.data).domains, args.split, Path(folder))))


if __name__ == "__main__":
    main()
