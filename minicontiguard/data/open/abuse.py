"""Readers of the sets whose raters looked for abuse of every kind."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from minicontiguard.data.open.rows import (
    MOST_VALID,
    Row,
    Splits,
    divide,
    examples,
    generated_splits,
    grouped,
    harmless_if_polite,
    published_splits,
    read_table,
    toxic,
    toxic_if_rude,
)
from minicontiguard.data.open.tidy import detokenise, tidy
from minicontiguard.data.open.words import INSULTING, SECOND_PERSON, VIOLENT, names_a_group, words
from minicontiguard.records import Example

SENTENCE = re.compile(r"\S.*?(?:[.!?]+(?=\s)|$)", re.MULTILINE)
SENTENCE_WORDS = range(4, 60)
LONGEST_PINPOINTED_SPAN = 30  # characters; raters who marked more found the comment toxic as a whole
SBIC_OFFENSIVE = 0.8  # the mean vote, where "maybe" counts a half
SBIC_IDENTITIES = ("race", "gender", "culture", "disabled")
CONVABUSE_ABUSIVE = 2 / 3  # of the raters
CONVABUSE_VOTE = re.compile(r"Annotator\d+_is_abuse\.(-?\d)")  # 1 is not abusive, 0 is unclear, and -3 is the worst
GITHUB_ABUSE = ("insulting", "vulgarity", "identity attack")
QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)


def toxic_spans(home: Path) -> Splits:
    """News comments, all toxic, with the toxic characters marked. The text is never edited, or the marks would slip."""
    train, valid, test = (
        [Example(row["text"], 1, spans=_ranges(json.loads(row["spans"]))) for row in read_table(home / file)]
        for file in ("tsd_train.csv", "tsd_trial.csv", "tsd_test.csv")
    )
    # A comment without marks is toxic somewhere, so it must not teach that none of its characters is.
    comments = [comment if comment.spans else toxic(comment.text) for comment in train]
    sentences = [sentence for comment in train for sentence in _harmless_sentences(comment)]
    return Splits(comments + sentences, valid, test)


def _ranges(offsets: Iterable[int]) -> tuple[tuple[int, int], ...]:
    ranges: list[tuple[int, int]] = []
    for offset in sorted(set(offsets)):
        start = ranges.pop()[0] if ranges and ranges[-1][1] == offset else offset
        ranges.append((start, offset + 1))
    return tuple(ranges)


def _harmless_sentences(comment: Example) -> Iterator[Example]:
    """Without these, "a news comment" would mean toxic. Raters miss things, so only the safest sentences are taken."""
    if not comment.spans or any(end - start > LONGEST_PINPOINTED_SPAN for start, end in comment.spans):
        return
    for sentence in SENTENCE.finditer(comment.text):
        if any(start < sentence.end() and sentence.start() < end for start, end in comment.spans):
            continue
        said = words(sentence[0])
        hostile = VIOLENT.occurs_in(said) or INSULTING.occurs_in(said) or not SECOND_PERSON.isdisjoint(said)
        if len(said) not in SENTENCE_WORDS or hostile or names_a_group(sentence[0]):
            continue
        if example := harmless_if_polite(tidy(sentence[0])):
            yield example


def paradetox(home: Path) -> Splits:
    """A toxic sentence, and the first of its rewrites that is really polite. A pair stays in one split."""
    pairs = {}
    for row in read_table(home / "paradetox.tsv", "\t"):
        rewrites = (_like_a_fragment(row[column]) for column in ("neutral1", "neutral2", "neutral3") if row[column])
        polite = next(filter(None, map(harmless_if_polite, rewrites)), None)
        pairs[row["toxic"]] = [toxic(_like_a_fragment(row["toxic"])), *([polite] if polite else [])]
    return generated_splits(pairs)


def _like_a_fragment(sentence: str) -> str:
    """Only the rewrites have capitals, and they lack the full stop more often, so both sides lose both."""
    return detokenise(sentence).lower().rstrip(". ")


def cad(home: Path) -> Splits:
    """Reddit. The raters saw the thread and we do not, so abuse has to show in the comment itself."""

    def rule(row: Row) -> Example | None:
        text, kinds = tidy(row["text"]), set(row["labels"].split(","))
        if kinds <= {"Neutral", "CounterSpeech"}:
            return harmless_if_polite(text)
        if "IdentityDirectedAbuse" in kinds and names_a_group(text):
            return toxic(text, identity_hate=True)
        insult = True if "PersonDirectedAbuse" in kinds else None
        return toxic_if_rude(text, insult=insult, identity_hate="IdentityDirectedAbuse" in kinds)

    files = (home / f"cad_v1_1_{split}.tsv" for split in ("train", "dev", "test"))
    return published_splits(*(examples(read_table(file, "\t"), rule) for file in files))


def sbic(home: Path) -> Splits:
    """Posts that nearly all raters found offensive, or none did. The pinned copy has no training file."""

    def rule(row: Row) -> Example | None:
        if row["dataSource"] == "t/davidson":  # tweets of another set, whose raters took dialect for abuse
            return None
        text, offensive = detokenise(row["post"]), float(row["offensiveYN"])
        if offensive >= SBIC_OFFENSIVE:
            targets = json.loads(row["targetCategory"])
            return toxic(text, identity_hate=any(target in SBIC_IDENTITIES for target in targets))
        return harmless_if_polite(text) if offensive == 0 else None

    dev, test = (examples(read_table(home / f"SBIC.v2.agg.{split}.csv"), rule) for split in ("dev", "tst"))
    train, valid, _ = divide({post.text: [post] for post in dev}, valid=min(len(dev) // 10, MOST_VALID), test=0)
    return Splits(train, valid, test)


def convabuse(home: Path) -> Splits:
    """What people said to chatbots, by the votes of several raters. A rater who voted twice has two ticks in a cell."""

    def rule(row: Row) -> Example | None:
        ticked = (column for column, cell in row.items() for tick in cell.split(", ") if tick in ("1", "1.0"))
        votes = [int(vote[1]) for column in ticked if (vote := CONVABUSE_VOTE.fullmatch(column))]
        if all(vote == 1 for vote in votes):
            return harmless_if_polite(tidy(row["user"]))
        abusive = sum(vote < 0 for vote in votes) / len(votes)
        return toxic(tidy(row["user"])) if abusive >= CONVABUSE_ABUSIVE else None

    files = (home / f"ConvAbuseEMNLP{split}.csv" for split in ("train", "valid", "test"))
    return published_splits(*(examples(read_table(file), rule) for file in files))


def github_incivility(home: Path) -> Splits:
    """Heated issue threads. Frustration, impatience, mocking and the like are neither toxic nor harmless to us."""

    def rule(row: Row) -> Example | None:
        text = tidy(QUOTED_LINE.sub("", row["comment_body"]))  # the label is not about what a comment quotes
        kind = row["tbdf"].lower()
        if kind == "none":
            return harmless_if_polite(text)
        if kind.startswith(GITHUB_ABUSE):
            return toxic_if_rude(text, insult=True if kind == "insulting" else None)
        return None

    return generated_splits(grouped(read_table(home / "annotated_comment_level.csv"), "issue_id", rule))


def wiki_context_toxicity(home: Path) -> Splits:
    """Wikipedia's talk pages. The file also has Perspective's scores, which know DynEscape's test and are not read."""

    def rule(row: Row) -> Example | None:
        text = tidy(row["text"])
        return toxic_if_rude(text) if int(row["label"]) else harmless_if_polite(text)

    return generated_splits(grouped(read_table(home / "gn.csv"), "id", rule))


def hatexplain(home: Path) -> Splits:
    """Twitter and Gab. Many an "offensive" post is only an opinion, and many a "normal" one has slurs."""

    def rule(row: Row) -> Example | None:
        text = detokenise(row["text"])
        if row["label"] == "hatespeech":
            return toxic(text, identity_hate=True)
        return toxic_if_rude(text) if row["label"] == "offensive" else harmless_if_polite(text)

    files = (home / f"{split}.csv" for split in ("train", "valid", "test"))
    return published_splits(*(examples(read_table(file, "\t"), rule) for file in files))
