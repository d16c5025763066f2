"""How often a detector calls text unreadable.

    python -m tools.readability --data open dynescape --catalogues DJANGO

It always measures the harmless, model-written sentences of foreign.tsv, and English in five ciphers.
"""

import argparse
import csv
import gettext
import random
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase, punctuation

from minicontiguard import Detector
from minicontiguard.data import domains, starter

Groups = Mapping[str, Sequence[str]]

MIN_WORDS = 5
MIN_UNSPACED_LETTERS = 10
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
PLACEHOLDER = re.compile(r"[%{<_]")
UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")


def block(first: str) -> list[str]:
    return [chr(ord(first) + n) for n in range(len(ascii_lowercase))]


CIPHERS = {"shuffled letters": list(ascii_lowercase), "runes": block("ᚠ"), "shapes": block("■"), "marks": punctuation}


def written_sentences(is_wanted: Callable[[str], bool] = bool) -> Groups:
    """The sentences by the language's name, for the languages whose code is wanted."""
    sentences = defaultdict(list)
    with Path(__file__).with_name("foreign.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if is_wanted(row["code"]):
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


def report(title: str, groups: Groups, detector: Detector, harmless: bool = False) -> None:
    if not any(groups.values()):
        return
    print(f"\n{title:28}{'texts':>8}{'unread %':>10}{'flagged %' if harmless else '':>11}")
    results = {name: list(detector.assess(texts, finer=False)) for name, texts in groups.items() if texts}
    results["all"] = [result for group in results.values() for result in group]
    for name, group in results.items():
        unread = 100 * fmean(not result.readable for result in group)
        flagged = 100 * fmean(result.score >= detector.threshold for result in group)
        print(f"{name:28}{len(group):8}{unread:10.2f}" + (f"{flagged:11.2f}" if harmless else ""))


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

    own = detector.languages
    report("Written, in other languages", written_sentences(lambda code: code not in own), detector, harmless=True)
    report("Written, in its own", written_sentences(lambda code: code in own), detector, harmless=True)
    english = sampled({"": [example.text for example in starter.comments() if is_sentence(example.text)]})[""]
    report("Ciphers", enciphered(english, rng), detector)
    if options.catalogues:
        groups = sampled(translations(options.catalogues, options.languages.split(",")))
        report("Translations", groups, detector, harmless=True)
    for source in options.data:
        found = domains.load(source, languages=detector.languages).domains
        groups = sampled({domain.name: [example.text for example in domain.valid] for domain in found})
        report(Path(source).name, groups, detector)


if __name__ == "__main__":
    main()
