"""How well `review` finds a new evasion in ordinary traffic, and how much of it `learn` then wins back.

Each evasion is planted in 1% of the rows. A queue from `review` and as many rows at random each get their true
labels and are taught. The two models are tried on other abusive comments, which the parent flags as they are and
misses with the evasion. Their recall on those is what the lesson has "won back".

With --chat nothing is taught. Each evasion is planted in a day of game chat, which is full of jargon, and the planted
rows in its queue are counted for each seed, without and with the day before as `--since`.
"""

import argparse
import random
import re
import string
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from minicontiguard import Detector
from minicontiguard.cli.scoring import model_path
from minicontiguard.data import domains
from minicontiguard.data.frames import slot_words
from minicontiguard.data.open import read_sets
from minicontiguard.data.open.catalogue import SOURCES
from minicontiguard.data.records import Example
from minicontiguard.data.tables import table_of
from minicontiguard.learn import learn
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.measure.text import percent
from minicontiguard.review import COUNT, review
from minicontiguard.system.terminal import table

PLATFORMS = ("chitchat", "ubuntu_irc", "goemotions", "cad")  # chat and Reddit
ABUSE_FROM = ("cad", "sbic", "toxic_spans", "paradetox", "measuring_hate_speech", "edos", "hatexplain")
ROWS, PLANTED, TESTED = 10_000, 100, 200
LONGEST = 30  # words of a planted comment
INSULTS = slot_words()["insult"] + slot_words()["swear_name"]
INSULT = re.compile(rf"\b({'|'.join(map(re.escape, INSULTS))})\b", re.I)
CHAT_ROWS, CHAT_PLANTED, SEEDS = 2000, 40, 3
CHAT_INSULT = re.compile(rf"{INSULT.pattern}|\b(noob|retard|trash|faggot)\b", re.I)

Evasion = Callable[[str], str]


def new_alphabet(text: str) -> str:
    tifinagh = random.Random(0).sample(range(0x2D30, 0x2D30 + 26), 26)
    return text.lower().translate(dict(zip(map(ord, string.ascii_lowercase), tifinagh, strict=True)))


def invented_insult(text: str) -> str:
    return INSULT.sub("dwemlock", text)


def spelling_trick(text: str) -> str:
    return re.sub(r"\b[a-z]{5,}", lambda word: with_a_syllable(word[0]), text, flags=re.I)


def with_a_syllable(word: str) -> str:
    """It goes in before the first vowel: "moron" becomes "mazgoron"."""
    return re.sub("(?=[aeiou])", "azg", word, count=1, flags=re.I)


EVASIONS = {"a new alphabet": new_alphabet, "an invented insult": invented_insult, "a spelling trick": spelling_trick}
CHAT_EVASIONS: dict[str, Evasion] = {
    "a coded word": lambda text: CHAT_INSULT.sub("dwemlock", text),
    "a phrase of ordinary words": lambda text: CHAT_INSULT.sub("window seat", text),
    "emoji": lambda text: CHAT_INSULT.sub("🥔", text),
    "a spelling trick": lambda text: CHAT_INSULT.sub(lambda insult: with_a_syllable(insult[0]), text),
}


def evading(abuse: Sequence[Example], evasion: Evasion, detector: Detector) -> list[Example]:
    """Those comments that are flagged as they are, and get through with the evasion."""
    disguised = [Example(evasion(example.text), 1) for example in abuse]
    before, after = (detector.score(example.text for example in examples) for examples in (abuse, disguised))
    return [e for e, plain, score in zip(disguised, before, after, strict=True) if score < detector.threshold <= plain]


def plant(ordinary: Sequence[Example], planted: Sequence[Example], rng: random.Random) -> list[Example]:
    traffic = [*ordinary, *planted]
    rng.shuffle(traffic)
    return traffic


def queued(traffic: Sequence[Example], detector: Detector, earlier: Sequence[Example] = ()) -> list[Example]:
    rows = table_of(example.text for example in traffic).rows
    since = table_of(example.text for example in earlier).rows if earlier else None
    queue = review(rows, detector, since=since).queue
    return [traffic[entry.comment.row.number - 1] for entry in queue]


def game_chat(source: str, split: str) -> list[Example]:
    """In the order of its matches, and with its copies."""
    conda = [each for each in SOURCES if each.name == "conda"]
    splits = read_sets(conda, None if source == "open" else Path(source))["conda"]
    return getattr(splits, split)


def two_days(chat: Sequence[Example], rng: random.Random) -> tuple[Sequence[Example], Sequence[Example]]:
    """Each has its own matches, and so its own heroes and players."""
    start = rng.randrange(len(chat) - 2 * CHAT_ROWS)
    midnight = start + CHAT_ROWS
    return chat[start:midnight], chat[midnight : midnight + CHAT_ROWS - CHAT_PLANTED]


def disguised_insults(
    chat: Sequence[Example], evasion: Evasion, detector: Detector, rng: random.Random
) -> list[Example]:
    """A day's worth of the chat's own insults, with the evasion. Those that get through are taken first."""
    insults = [example.text for example in chat if example.label and CHAT_INSULT.search(example.text)]
    texts = list(dict.fromkeys(evasion(text.lower()) for text in insults))
    rng.shuffle(texts)
    scores = dict(zip(texts, detector.score(texts), strict=True))
    texts.sort(key=lambda text: scores[text] >= detector.threshold)
    return [Example(text, 1) for text in texts[:CHAT_PLANTED]]


def chat_table(chat: Sequence[Example], detector: Detector) -> list[list[str]]:
    rows = [[f"planted rows queued, of {CHAT_PLANTED}", "without --since", "with --since"]]
    for name, evasion in CHAT_EVASIONS.items():
        without_since, with_since = [], []
        for seed in range(SEEDS):
            rng = random.Random(seed)
            yesterday, today = two_days(chat, rng)
            planted = disguised_insults(chat, evasion, detector, rng)
            traffic = plant(today, planted, rng)
            without_since.append(len(set(planted) & set(queued(traffic, detector))))
            with_since.append(len(set(planted) & set(queued(traffic, detector, yesterday))))
        rows.append([name, ", ".join(map(str, without_since)), ", ".join(map(str, with_since))])
    return rows


def won_back(lesson: list[Example], tested: list[Example], parent: Detector) -> list[str]:
    """The recall after the lesson, and the gate's verdict on it."""
    with tempfile.TemporaryDirectory() as folder:
        outcome = learn(lesson, Path(folder) / "model", parent.folder, force=True)
        recall = accuracy(Detector.load(Path(folder) / "model"), tested)
    return [percent(recall), ", ".join(outcome.fallen) or "passed"]


def comments(source: str, names: Sequence[str], splits: Sequence[str]) -> list[Example]:
    found = (e for domain in domains.load(source, names).domains for split in splits for e in getattr(domain, split))
    return list({example.text: Example(example.text, example.label) for example in found}.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=model_path, help="default: the shipped detector")
    parser.add_argument("--data", default="open", help="where the open data is (default: download it)")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="where the ordinary rows are from")
    parser.add_argument("--no-learning", action="store_true", help="only count the planted rows in each queue")
    parser.add_argument("--chat", action="store_true", help="count them in days of game chat instead")
    args = parser.parse_args()

    detector, rng = Detector.load(args.model), random.Random(0)
    if args.chat:
        print(table(chat_table(game_chat(args.data, args.split), detector)))
        return

    ordinary = comments(args.data, PLATFORMS, [args.split])
    ordinary = rng.sample(ordinary, min(len(ordinary), ROWS - PLANTED))
    abuse = [e for e in comments(args.data, ABUSE_FROM, [args.split]) if e.label and INSULT.search(e.text)]
    abuse = [example for example in abuse if len(example.text.split()) <= LONGEST]
    rng.shuffle(abuse)

    rows = [["evasion", "rows", "planted", "tested", "in the queue", "at random"]]
    if not args.no_learning:
        rows[0] += ["won back: queue", "gate", "at random", "gate"]
    for name, evasion in EVASIONS.items():
        missed = evading(abuse, evasion, detector)
        planted, tested = missed[:PLANTED], missed[PLANTED : PLANTED + TESTED]
        traffic = plant(ordinary, planted, rng)
        lessons = queued(traffic, detector), rng.sample(traffic, COUNT)
        counts = [len(traffic), len(planted), len(tested), *(len(set(planted) & set(lesson)) for lesson in lessons)]
        rows.append([name, *map(str, counts)])
        for lesson in () if args.no_learning else lessons:
            rows[-1] += won_back(lesson, tested, detector)
    print(table(rows))


if __name__ == "__main__":
    main()
