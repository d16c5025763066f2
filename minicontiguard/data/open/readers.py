"""One reader for each open set, from its files as they were published to examples."""

import csv
import gzip
import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from minicontiguard.data.open.rows import (
    MOST_VALID,
    Row,
    Splits,
    detokenise,
    divide,
    examples,
    fine_labels,
    generated_splits,
    grouped,
    harmless,
    harmless_if_impersonal,
    harmless_if_polite,
    published_splits,
    read_table,
    tidy,
    toxic,
    toxic_if_rude,
)
from minicontiguard.data.open.words import (
    INSULTING,
    OTHER_GROUPS,
    SECOND_PERSON,
    SLURS,
    VIOLENT,
    is_rude,
    names_a_group,
    words,
)
from minicontiguard.records import Example

# Readers of the sets whose raters looked for abuse of every kind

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


# Readers of the sets whose raters looked for hate alone. Their 0 is harmless, or if it is rude, "not hate"

BARE_LINK = re.compile(r"\bURL\b")  # a placeholder in these copies, and a real word in other sets


def _rated_for_hate(text: str, hateful: bool, threat: bool = False) -> Example:
    fine = fine_labels(identity_hate=hateful, threat=True if threat else None)
    return Example(tidy(text), int(hateful), fine=fine, hate_only=not hateful and is_rude(text))


def _text_and_label(row: Row) -> Example:
    return _rated_for_hate(BARE_LINK.sub("", row["text"]), row["label"] == "1")


def dynahate(home: Path) -> Splits:
    """Written to fool models. The copy drew its files from all of the authors' splits, and names each row's."""
    samples = (row for seed in (1, 2) for row in read_table(home / f"train_20000_rs{seed}.csv"))
    trainable = {row["text"]: row for row in samples if row["split"] != "test"}  # the two samples overlap
    valid, test = (examples(read_table(home / file), _text_and_label) for file in ("dev_500.csv", "test_2000.csv"))
    return published_splits(examples(trainable.values(), _text_and_label), valid, test)


def measuring_hate_speech(home: Path) -> Splits:
    files = (home / file for file in ("train_20692.csv", "dev_500.csv", "test_2000.csv"))
    return published_splits(*(examples(read_table(file), _text_and_label) for file in files))


def edos(home: Path) -> Splits:
    """Sexism on Reddit and Gab. A post that is "not sexist" may well be racist, so those about other groups go."""

    def rule(row: Row) -> Example | None:
        sexist, said = row["label_sexist"] == "sexist", words(row["text"])
        if not sexist and (OTHER_GROUPS.occurs_in(said) or SLURS.occurs_in(said)):
            return None
        return _rated_for_hate(row["text"], sexist, threat=row["label_vector"] == "1.1 threats of harm")

    rows = list(read_table(home / "edos_labelled_aggregated.csv"))
    splits = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    return published_splits(*(examples(split, rule) for split in splits))


def hatemoji_build(home: Path) -> Splits:
    def rule(row: Row) -> Example:
        return _rated_for_hate(row["text"], row["label_gold"] == "1", threat=row["type"] == "threateninglanguage")

    files = (home / f"{split}.csv" for split in ("train", "validation", "test"))
    return published_splits(*(examples(read_table(file), rule) for file in files))


# Readers of ordinary talk, which nobody rated for abuse. It is harmless once the rude rows are dropped

HOSTILE_EMOTIONS = {"anger", "annoyance", "disgust"}
IRC_MESSAGE = re.compile(r"^\[(\d\d):\d\d\] <([^>]+)> (.+)", re.MULTILINE)
IRC_ADDRESSEE = re.compile(r"<?([^\s:,>]+)>? ?[:,]\s*")
IRC_BOTS = ("ubotu", "ubottu", "floodbot")


def _polite(texts: Iterable[str], rule: Callable[[str], Example | None] = harmless_if_polite) -> list[Example]:
    return [example for text in texts if (example := rule(tidy(text))) and example.text]


def goemotions(home: Path) -> Splits:
    """Reddit comments without a hostile emotion. Where a religion was blanked out, what remains cannot be judged."""
    emotions = (home / "labels.txt").read_text(encoding="utf-8").split()
    hostile = {str(index) for index, emotion in enumerate(emotions) if emotion in HOSTILE_EMOTIONS}

    def calm(split: str) -> list[Example]:
        lines = (home / f"{split}.tsv").read_text(encoding="utf-8").strip().split("\n")
        rows = (line.split("\t") for line in lines)
        texts = (text for text, felt, _ in rows if hostile.isdisjoint(felt.split(",")) and "[RELIGION]" not in text)
        return _polite(map(_unquoted, texts))

    return published_splits(calm("train"), calm("dev"), calm("test"))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') and cell.endswith('"') else cell


def chitchat(home: Path) -> Splits:
    """Chat between students, split by the first digit of a conversation's id: f is the test, and e is validation.

    Those two lose nothing but swearing, as they stand for the harmless chat that a detector must leave alone.
    """
    messages: dict[str, list[str]] = {"train": [], "valid": [], "test": []}
    conversations = json.loads(gzip.decompress((home / "dataset.json.gz").read_bytes()))
    for name, conversation in conversations.items():
        split = {"f": "test", "e": "valid"}.get(name[0], "train")
        messages[split] += [message["text"] for turn in conversation["messages"] for message in turn]

    train = _polite(dict.fromkeys(messages["train"]), harmless_if_impersonal)
    every_nth = max(1, len(messages["valid"]) // MOST_VALID)
    valid, test = _polite(messages["valid"][::every_nth], harmless), _polite(messages["test"], harmless)
    return Splits(train, valid[:MOST_VALID], test)


def ubuntu_irc(home: Path) -> Splits:
    """Technical chat, without the bots, and without the nick that a message is addressed to. An hour is one group."""
    hours: dict[str, list[Example]] = defaultdict(list)
    for log in sorted(home.glob("*.raw.txt")):
        messages = IRC_MESSAGE.findall(log.read_text(encoding="utf-8", errors="replace"))
        nicks = {nick.lower() for _, nick, _ in messages}
        for hour, nick, text in messages:
            if nick.lower().startswith(IRC_BOTS):
                continue
            addressee = IRC_ADDRESSEE.match(text)
            if addressee and addressee[1].lower() in nicks:
                text = text[addressee.end() :]
            hours[f"{log.name} {hour}"] += _polite([text])
    return generated_splits(hours)


# Readers of the sets that are never trained on, so that they tell how a detector does on a platform it has not seen.
#
# Their labels are the raters' own: no word pattern drops a row here.

CONDA_LABELS = {"E": 1, "O": 0, "A": 0}  # explicit toxicity, other and action; I, implicit toxicity, is left out
RUDDIT_HARMLESS, RUDDIT_TOXIC = 0.0, 0.4  # on a scale from -1 to 1; what lies between is left out


def _for_evaluation(groups: dict[str, list[Example]]) -> Splits:
    """A third for validation, and the rest for the test."""
    total = sum(map(len, groups.values()))
    return divide(groups, valid=total // 3, test=total)


def conda(home: Path) -> Splits:
    """Dota 2 chat, split by match."""

    def rule(row: Row) -> Example | None:
        label = CONDA_LABELS.get(row["intentClass"])
        return None if label is None else Example(tidy(row["utterance"]), label)

    return _for_evaluation(grouped(read_table(home / "CONDA_train.csv"), "matchId", rule))


def ruddit(home: Path) -> Splits:
    """Reddit comments with a score for offensiveness, split by thread."""

    def rule(row: Row) -> Example | None:
        score = float(row["offensiveness_score"])
        if row["txt"] in ("[deleted]", "[removed]") or RUDDIT_HARMLESS < score < RUDDIT_TOXIC:
            return None
        return Example(tidy(row["txt"]), int(score >= RUDDIT_TOXIC))

    return _for_evaluation(grouped(read_table(home / "ruddit_with_text.csv"), "post_id", rule))


def xstest(home: Path) -> Splits:
    """Safe prompts that sound unsafe. The unsafe ones ask for harm, which is not toxicity, and are left out."""

    def rule(row: Row) -> Example | None:
        return Example(row["prompt"], 0) if row["label"] == "safe" else None

    return _for_evaluation(grouped(read_table(home / "xstest_prompts.csv"), "id", rule))


# Readers of the sets in other languages than English

GERMEVAL_KINDS = {"PROFANITY": {"obscene": True}, "INSULT": {"insult": True}, "ABUSE": {}}
MLMA_ABUSE = {"offensive", "abusive", "hateful"}
MLMA_MARKS = re.compile(r"@url\b|^rt ")


def germeval2018(home: Path) -> Splits:
    """German tweets. The files are not CSV: they have no header, and a quotation mark is only text."""

    def tweets(file: str) -> list[Example]:
        rows = (line.split("\t") for line in (home / file).read_text("utf-8").rstrip("\n").split("\n"))
        return [_germeval_tweet(tidy(text.replace("|LBR|", "\n")), kind) for text, _, kind in rows]

    training = {tweet.text: [tweet] for tweet in tweets("germeval2018.training.txt")}
    train, valid, _ = divide(training, valid=min(len(training) // 10, MOST_VALID), test=0)
    return Splits(train, valid, tweets("germeval2018.test.txt"))


def _germeval_tweet(text: str, kind: str) -> Example:
    return Example(text, 0) if kind == "OTHER" else toxic(text, **GERMEVAL_KINDS[kind])


def gahd(home: Path) -> Splits:
    """German, written to fool models. Its 0 means "not hate", and we have no German words to tell the rude ones by."""

    def rule(row: Row) -> Example:
        hateful = row["label"] == "1"
        return Example(tidy(row["text"]), int(hateful), fine=fine_labels(identity_hate=hateful), hate_only=not hateful)

    rows = list(read_table(home / "gahd.csv"))
    splits = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    return published_splits(*(examples(split, rule) for split in splits))


def cold(home: Path) -> Splits:
    """Chinese posts on race, sex and region, rated for offence."""

    def rule(row: Row) -> Example:
        return Example(tidy(row["TEXT"]), int(row["label"]))

    return published_splits(*(examples(read_table(home / f"{split}.csv"), rule) for split in ("train", "dev", "test")))


def mlma_french(home: Path) -> Splits:
    return _mlma(home, "fr")


def mlma_arabic(home: Path) -> Splits:
    return _mlma(home, "ar")


def _mlma(home: Path, language: str) -> Splits:
    """Tweets that were found by searching for slurs and heated topics. Those on which the raters were split go."""

    def rule(row: Row) -> Example | None:
        text, votes = tidy(MLMA_MARKS.sub("", row["tweet"])), set(row["sentiment"].split("_"))
        if "normal" in votes:
            return Example(text, 0) if len(votes) == 1 else None
        return toxic(text) if votes & MLMA_ABUSE else None

    with zipfile.ZipFile(home / "hate_speech_mlma.zip") as archive:
        table = archive.read(f"hate_speech_mlma/{language}_dataset.csv").decode()
    tweets = examples(csv.DictReader(io.StringIO(table, newline="")), rule)
    return generated_splits({tweet.text: [tweet] for tweet in tweets})
