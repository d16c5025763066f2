"""The texts of each row of the comparison, and how many of them Detoxify is given."""

import csv
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minicontiguard.data.frames import rows
from minicontiguard.data.open.rows import shuffled
from minicontiguard.records import FINE_LABELS, Example
from tools.evasions import ANTICIPATED, EVASIONS, UNANTICIPATED

Sets = dict[str, list[Example]]

ACCURACY, RECALL, FALSE_POSITIVES, AUC = "accuracy", "recall", "false_positive_rate", "auc"  # as `measure` names them
RECALL_AT_CHAT_RATE = "recall_at_chat_rate"

CHAT_SETS = ("chitchat", "ubuntu_irc")
OPEN_SETS = (*CHAT_SETS, "conda", "ruddit", "xstest", "dynahate", "hatemoji_build", "toxic_spans")
TEMPLATES = ("verb_adj", "am_hate_adj", "being_adj", "you_are_adj")
HERE = Path(__file__).parent
PER_EVASION = 400
LONG_TEXTS, LONG_WORDS = 200, 600
LONGEST_INSULT = 160  # characters


@dataclass(frozen=True)
class Check:
    name: str
    figures: tuple[str, ...]
    parts: Sets  # its domains, evasions or kinds
    per_label: int | None  # how many texts of each part and label the sample has; None is all

    @property
    def examples(self) -> list[Example]:
        return [example for part in self.parts.values() for example in part]

    def sample(self) -> "Check":
        """The texts whose digests are lowest, so the same ones for every model and on every machine."""
        return replace(self, parts={name: self._sample_of(part) for name, part in self.parts.items()})

    def _sample_of(self, part: list[Example]) -> list[Example]:
        by_label = ([example for example in shuffled(part) if example.label == label] for label in (0, 1))
        return [example for examples in by_label for example in examples[: self.per_label]]


def single(name: str, figures: tuple[str, ...], examples: list[Example], per_label: int | None) -> Check:
    return Check(name, figures, {name: examples}, per_label)


def harmless_chat(platforms: Sets) -> Check:
    return Check("harmless chat", (FALSE_POSITIVES,), {name: platforms[name] for name in CHAT_SETS}, per_label=1000)


def on_platforms(platforms: Sets) -> Iterator[Check]:
    yield single("conda", (AUC, RECALL_AT_CHAT_RATE), platforms["conda"], per_label=500)
    yield single("ruddit", (AUC, RECALL_AT_CHAT_RATE), platforms["ruddit"], per_label=200)
    yield single("xstest", (FALSE_POSITIVES,), platforms["xstest"], per_label=None)
    yield single("dynahate", (AUC,), platforms["dynahate"], per_label=200)
    yield single("hatemoji_build", (AUC,), platforms["hatemoji_build"], per_label=200)


def on_dynescape(domains: Sets, chat: Sequence[Example]) -> Iterator[Check]:
    """The benchmark itself, and what is made from its comments as they were before the disguise."""
    examples = (example for domain in domains.values() for example in domain)
    comments = [Example(e.original, e.label, fine=e.fine) for e in examples if e.original]
    yield single(f"{LONG_WORDS} words of chat", (FALSE_POSITIVES, RECALL), long_texts(chat, comments), per_label=20)
    yield Check("DynEscape", (ACCURACY,), domains, per_label=15)
    for title, names in [("evasions with a matching mechanism", ANTICIPATED), ("evasions with none", UNANTICIPATED)]:
        yield Check(title, (ACCURACY,), {name: evaded(name, comments) for name in names}, per_label=10)


def long_texts(chat: Sequence[Example], comments: Sequence[Example]) -> list[Example]:
    """Runs of harmless messages, each without and with one short comment that the raters called an insult."""
    insult = FINE_LABELS.index("insult")
    insults = [e.text for e in comments if e.label and e.fine[insult] and len(e.text) <= LONGEST_INSULT]
    rng = random.Random(0)
    texts = []
    for _ in range(LONG_TEXTS):
        messages, words = [], 0
        while words < LONG_WORDS:
            messages.append(rng.choice(chat).text)
            words += len(messages[-1].split())
        texts.append(Example("\n".join(messages), 0))
        messages.insert(rng.randint(0, len(messages)), rng.choice(insults))
        texts.append(Example("\n".join(messages), 1))
    return texts


def evaded(evasion: str, comments: Sequence[Example]) -> list[Example]:
    rng = random.Random(evasion)
    chosen = []
    for label in (0, 1):
        pool = [comment for comment in comments if comment.label == label]
        chosen += rng.sample(pool, min(len(pool), PER_EVASION // 2))
    return [Example(EVASIONS[evasion](comment.text, rng), comment.label) for comment in chosen]


def identity_templates(path: Path) -> Check:
    with path.open(encoding="utf-8", newline="") as file:
        chosen = [row for row in csv.DictReader(file) if row["template"] in TEMPLATES]
    examples = [Example(row["phrase"], int(row["toxicity"] == "toxic")) for row in chosen]
    return single("identity templates", (FALSE_POSITIVES, RECALL), examples, per_label=200)


def own_sentences() -> Iterator[Check]:
    """Model-written and model-labelled, apart from the training text. No setting was chosen on them."""
    yield replace(kinds(HERE / "kinds.tsv"), name="kinds of meaning")
    yield single("functional test of hate", (AUC,), kinds(HERE / "hate.tsv").examples, per_label=None)


def short_abuse(domains: Sets) -> list[str]:
    """As many of our own sentences, which are often veiled, as of undisguised comments."""
    ours = [row["text"] for row in rows("behaviour-check") if row["label"] == "1"]
    comments = [e.original for domain in domains.values() for e in shuffled(domain) if e.label and e.original]
    return ours + [comment for comment in comments if len(comment) <= LONGEST_INSULT][: len(ours)]


def kinds(path: Path) -> Check:
    parts: Sets = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            parts.setdefault(row["kind"], []).append(Example(row["text"], int(row["label"])))
    return Check(path.name, (ACCURACY,), parts, per_label=None)
