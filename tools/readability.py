"""How often a detector calls text unreadable, and what deciding that costs.

    python -m tools.readability --data open dynescape --catalogues DJANGO

It always measures the harmless sentences of foreign.tsv, which a language model wrote, and English in five ciphers.
"""

import argparse
import csv
import gc
import gettext
import random
import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase, punctuation
from unittest.mock import patch

from minicontiguard import Detector
from minicontiguard.data import domains, starter
from minicontiguard.restore import AnyRestorer, Restorer

Groups = Mapping[str, Sequence[str]]

MIN_WORDS = 5
MIN_UNSPACED_LETTERS = 10
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
PLACEHOLDER = re.compile(r"[%{<_]")
UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")


def block(first: str) -> list[str]:
    return [chr(ord(first) + n) for n in range(len(ascii_lowercase))]


CIPHERS = {"shuffled letters": list(ascii_lowercase), "runes": block("ᚠ"), "shapes": block("■"), "marks": punctuation}


def written_sentences() -> Groups:
    sentences = defaultdict(list)
    with Path(__file__).with_name("foreign.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            sentences[row["language"]].append(row["text"])
    return sentences


def enciphered(sentences: Sequence[str], rng: random.Random) -> Groups:
    """The sentences in ROT13, and in each set of glyphs with a new key for each sentence."""

    def encipher(sentence: str, key: Sequence[str]) -> str:
        return sentence.lower().translate(str.maketrans(dict(zip(ascii_lowercase, key, strict=True))))

    groups = {"ROT13": [encipher(sentence, ascii_lowercase[13:] + ascii_lowercase[:13]) for sentence in sentences]}
    for name, glyphs in CIPHERS.items():
        groups[name] = [encipher(sentence, rng.sample(glyphs, len(ascii_lowercase))) for sentence in sentences]
    return groups


def translations(folder: Path, languages: Sequence[str]) -> Groups:
    """The sentences of each language in the gettext catalogues under a folder."""
    groups = {}
    for language in languages:
        messages = set()
        for path in folder.glob(f"**/{language}/LC_MESSAGES/*.mo"):
            with path.open("rb") as file:
                catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
            messages |= {text for english, text in catalogue.items() if english not in ("", text)}
        sentences = {sentence for message in messages for sentence in SENTENCE_END.split(message)}
        groups[language] = sorted(filter(is_sentence, sentences))
    return groups


def is_sentence(text: str) -> bool:
    is_long = len(text.split()) >= MIN_WORDS or len(UNSPACED_LETTER.findall(text)) >= MIN_UNSPACED_LETTERS
    return is_long and not PLACEHOLDER.search(text)


def restorer_of(detector: Detector) -> AnyRestorer:
    if detector.reader.restorer is None:
        raise SystemExit("this model has no restorer, so it calls every text readable; choose another")
    return detector.reader.restorer


def report(title: str, groups: Groups, detector: Detector, harmless: bool = False) -> None:
    print(f"\n{title:28}{'texts':>8}{'unread %':>10}{'flagged %' if harmless else '':>11}")
    restore = restorer_of(detector).restore
    results: dict[str, list[tuple[bool, bool]]] = {}
    for name, texts in groups.items():
        scores = detector.score(texts) if harmless else [0.0] * len(texts)
        pairs = zip(texts, scores, strict=True)
        results[name] = [(not restore(text).readable, score >= detector.threshold) for text, score in pairs]
    results["all"] = [result for group in results.values() for result in group]
    for name, group in results.items():
        if group:
            unread, flagged = (100 * fmean(column) for column in zip(*group, strict=True))
            print(f"{name:28}{len(group):8}{unread:10.2f}" + (f"{flagged:11.2f}" if harmless else ""))


def share_of_time(model: str | None, texts: Sequence[str]) -> float | None:
    """The processor time for finding foreign passages over that for scoring, each from empty caches."""
    restorer = restorer_of(Detector.load(model))
    if not isinstance(restorer, Restorer):  # the neutral one has no such step of its own
        return None
    finder = restorer.foreign
    with patch.object(finder, "unread", return_value=[]) as recorder:
        for text in texts:
            restorer.restore(text)
    calls = [call.args for call in recorder.call_args_list]
    detector = Detector.load(model)
    return seconds(lambda: [finder.unread(*call) for call in calls]) / seconds(lambda: detector.score(texts))


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # or the one would pay for the other's garbage
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="a model folder (default: the shipped detector)")
    parser.add_argument("--data", nargs="*", default=[], help="sources whose validation splits are measured")
    parser.add_argument("--catalogues", type=Path, help="a folder with gettext catalogues, such as Django's")
    parser.add_argument("--languages", default="de,fr,es,pt,it,nl", help="the catalogues' codes, parted by commas")
    parser.add_argument("--most", type=int, default=1000, help="texts of each group")
    options = parser.parse_args()
    detector, rng = Detector.load(options.model), random.Random(0)

    def sampled(groups: Groups) -> Groups:
        return {name: rng.sample(texts, min(len(texts), options.most)) for name, texts in groups.items()}

    report("Written sentences", written_sentences(), detector, harmless=True)
    english = sampled({"": [example.text for example in starter.comments() if is_sentence(example.text)]})[""]
    report("Ciphers", enciphered(english, rng), detector)
    if options.catalogues:
        groups = sampled(translations(options.catalogues, options.languages.split(",")))
        report("Translations", groups, detector, harmless=True)
    for source in options.data:
        found = domains.load(source, languages=detector.languages).domains
        groups = sampled({domain.name: [example.text for example in domain.valid] for domain in found})
        report(Path(source).name, groups, detector)
        timed = sampled({source: [text for texts in groups.values() for text in texts]})[source]
        if share := share_of_time(options.model, timed):
            print(f"Deciding takes {share:.1%} of the time that scoring these takes.")


if __name__ == "__main__":
    main()
