"""The real words of each language, with their weights, from the sources that `__main__` lists."""

import gettext
import gzip
import importlib
import json
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from minicontiguard.config import FIFTY_LANGUAGES
from minicontiguard.data import domains, starter
from minicontiguard.network.languages import EDGE_PUNCTUATION, LONGEST_CHUNK

Words = Mapping[str, float]  # each word's weight
Source = Iterator[tuple[str, Words]]  # the language, and its words
MOST_WORDS = 40_000  # from one source in one language
EVALUATION_ONLY = ("conda", "ruddit", "xstest")

OTHER_LANGUAGES = (
    "af am az be bn br ceb cy eo eu fo fy ga gd ha ht ig is jv kk km kn ky la lb lo mg mi ml mt ne om or pa ps "
    "qu rw sd si sn so st su sw ta te tg tk tl tt ug uz uz-Cyrl yi yo zu hi-Latn ku-Arab sr-Latn und-Latn und-Cyrl"
)
POOLED = {  # the sources' names for a class
    "und-Latn": "ami bci dag dga ee ff fon gaa gn guw gur haw kab kcg lg ln lus mos nah se ses szy to ts tum tw wo",
    "und-Cyrl": "alt av ba ce cv inh kbd-cyrl krc kv lez mhr myv os sah tyv udm",
    "ceb": "bcl hil ilo pam war",
    "ar": "acm apc arq ary arz",
    "zh": "zh-hans zh-hant yue-hant",
    "hi-Latn": "hif-latn",
    "sr-Latn": "sr-el",
    "sr": "sr-ec",
    "hr": "sh",
    "nb": "nn",
    "st": "nso tn",
    "zu": "nr ss xh",
    "rw": "rn",
    "am": "ti",
    "tl": "fil",
    "ku": "ku-latn",
    "ku-Arab": "ckb",
    "az": "az-Latn",
    "uz": "uz-Latn",
    "ha": "ha-NE ha-NG",
    "mn": "mn-Cyrl",
    "kk": "kk-cyrl",
    "tg": "tg-cyrl",
    "tt": "tt-cyrl",
    "ug": "ug-arab",
}
TESSERACT = (
    "afr:af aze:az bel:be bre:br ceb:ceb cym:cy epo:eo est:et eus:eu fao:fo fil:tl fry:fy gla:gd gle:ga glg:gl hat:ht "
    "hrv:hr isl:is jav:jv kaz:kk kir:ky kmr:ku lat:la ltz:lb mar:mr mlt:mt mon:mn mri:mi nep:ne pus:ps que:qu snd:sd "
    "sqi:sq srp:sr sun:su swa:sw tat:tt tgk:tg uig:ug uzb:uz uzb_cyrl:uz-Cyrl yid:yi yor:yo"
)
CLASSES = {name: name for name in [*FIFTY_LANGUAGES.split(","), *OTHER_LANGUAGES.split()]}
CLASSES |= {alias: name for name, aliases in POOLED.items() for alias in aliases.split()}
del CLASSES["en"]

MARKUP = re.compile(r"\{\{.*?\}\}|\[\[.*?\]\]|<.*?>|\S*[$%=/\\]\S*|[~_⟦⟧]")
LOWER_CASE = "".join(chr(code).lower()[0] for code in range(0x2020)).replace("’", "'")


def word_of(chunk: str) -> str:
    chunk = chunk[:LONGEST_CHUNK]
    return (chunk.strip(EDGE_PUNCTUATION) or chunk).translate(LOWER_CASE)


def counted(texts: Iterable[str]) -> Words:
    counts: Counter[str] = Counter()
    for chunk, count in Counter(unicodedata.normalize("NFKC", " ".join(texts)).split()).items():
        counts[word_of(chunk)] += count
    return counts


def shares(words: Words, power: float = 1.0) -> dict[str, float]:
    total = sum(weight**power for weight in words.values())
    return {word: weight**power / total for word, weight in words.items()}


def mixed(parts: Iterable[tuple[float, Words]]) -> Words:
    mixture: dict[str, float] = defaultdict(float)
    for weight, words in parts:
        for word, share in shares(words).items():
            mixture[word] += weight * share
    return shares(mixture)


@cache
def script_of(character: str) -> str:
    if unicodedata.category(character)[0] not in "LM":
        return ""
    script = unicodedata.name(character, "?").split()[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA")) else script


def main_script(words: Words) -> str:
    scripts: dict[str, float] = defaultdict(float)
    for word, weight in words.items():
        scripts[script_of(word[len(word) // 2])] += weight
    return max(scripts, key=scripts.__getitem__)


def mediawiki(folder: Path) -> Source:
    messages: dict[str, list[str]] = defaultdict(list)
    for path in sorted(folder.glob("**/i18n/**/*.json")):
        if path.stem in CLASSES and "api" not in path.parts:
            texts = json.loads(path.read_bytes()).values()
            messages[CLASSES[path.stem]] += [MARKUP.sub(" ", text) for text in texts if isinstance(text, str)]
    return ((name, counted(texts)) for name, texts in messages.items())


def libreoffice(folder: Path) -> Source:
    messages: dict[str, list[str]] = defaultdict(list)
    for path in sorted(folder.glob("**/LC_MESSAGES/*.mo")):
        with path.open("rb") as file:
            catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
        messages[CLASSES[path.parts[-3]]] += [MARKUP.sub(" ", text) for key, text in catalogue.items() if key]
    return ((name, counted(texts)) for name, texts in messages.items())


def wordfreq(folder: Path) -> Source:
    msgpack = importlib.import_module("msgpack")
    for path in sorted(folder.glob("**/small_*.msgpack.gz")):
        code = path.name.removeprefix("small_").partition(".")[0]
        _, *by_centibel = msgpack.unpackb(gzip.decompress(path.read_bytes()))
        words = {word: 10 ** (-rank / 100) for rank, group in enumerate(by_centibel) for word in group}
        yield CLASSES.get(code, code), {re.sub("σ$", "ς", word): share for word, share in words.items()}


def tesseract(folder: Path) -> Source:
    """The lists have no frequencies. A word is taken to be commoner if it is short, or listed in several cases."""
    for code, name in (pair.split(":") for pair in TESSERACT.split()):
        words = (folder / f"{code}.txt").read_text("utf-8").split()
        cases = Counter(map(str.lower, words))
        yield name, {word: cases[word] ** 3 / max(len(word), 4) ** 2 for word in words if word in cases}


def cldr(folder: Path) -> Source:
    """The names of emoji, which are everyday words."""
    for path in sorted(folder.glob("**/annotations/*.xml")):
        if name := CLASSES.get(path.stem):
            yield name, counted(re.findall(">(.*)</annotation>", path.read_text("utf-8")))


def udhr(folder: Path) -> Source:
    paragraphs: dict[str, list[str]] = defaultdict(list)
    for path in sorted(folder.glob("**/declaration/*.html")):
        page = path.read_text("utf-8")
        if name := CLASSES.get(re.findall(' lang="(.*?)"', page)[0]):
            paragraphs[name] += re.findall("<p>(.*?)</p>", page)
    return ((name, counted(texts)) for name, texts in paragraphs.items())


def romanised(hindi: Words, rng: random.Random) -> Words:
    """Devanagari in Latin letters, spelt from the characters' names."""
    words: dict[str, float] = defaultdict(float)
    for word, weight in [*hindi.items()] * 2:
        spelling = ""
        for name in (unicodedata.name(character, "?").lower().split() for character in word):
            if name[:2] == ["devanagari", "letter"]:
                spelling += re.sub("^c", "ch", re.sub(r"^([tdn])\1", r"\1", name[-1]).replace("ss", "sh"))
            elif name[1:2] == ["vowel"] or name[-1] == "virama":
                spelling = spelling.removesuffix("a") + name[-1].replace("virama", "")
            elif name[-1] in ("anusvara", "candrabindu"):
                spelling += "n"
        spelling = re.sub("(?<=[aeiou][^aeiou])a(?=[^aeiou][aeiou]{2}|[^aeiou]e)|(?<=.[^aeiou])a$", "", spelling)
        for long, spellings in {"aa": ["a", "a", "aa"], "ii": ["i", "i", "ee"], "uu": ["u", "oo"]}.items():
            spelling = spelling.replace(long, rng.choice(spellings))
        if spelling:
            words[spelling] += weight
    return words


def listed(name: str) -> Words:
    """The words of one of our corpus's tables."""
    rows = (starter.CORPUS / name).read_text("utf-8").splitlines()[1:]
    return counted(row.partition("\t")[2] for row in rows)


def stopwords(folder: Path) -> Source:
    lists = json.loads(next(folder.glob("**/stopwords-iso.json")).read_bytes())
    return ((code, counted(words)) for code, words in lists.items() if code in CLASSES)


def corpus() -> Source:
    """Our model-written sentences, but for every fifth, which validates."""
    lines = defaultdict(list)
    for path in sorted((starter.CORPUS / "languages").glob("*.tsv")):
        for n, row in enumerate(path.read_text("utf-8").splitlines()[1:]):
            text = re.sub("[⟦⟧]", "", row.split("\t")[-1])
            is_romanised = path.stem in ("gu", "hi", "mr", "ur") and text.isascii()
            if n % 5:
                lines["hi-Latn" if is_romanised else path.stem].append(text)
    return ((name, counted(texts)) for name, texts in lines.items())


def comments(folder: Path) -> tuple[dict[str, Words], Words]:
    """The words of the open sets' training splits in each language, and the English words marked as offending."""
    found, offending = {}, []
    for language in ("en", "de", "fr", "ar", "zh"):
        sets = domains.load(str(folder), languages=[language]).domains
        examples = [example for each in sets if each.name not in EVALUATION_ONLY for example in each.train]
        if language == "en":
            examples += starter.comments()
            offending = [example.text[start:end] for example in examples for start, end in example.spans or ()]
        found[language] = counted(example.text for example in examples)
    return found, counted(offending)


def cleaned(words: Words, script: str, english: Words) -> Words:
    """The commonest words, without those in another script, mentions, and the English that was left untranslated."""
    frequencies = shares(words)
    kept = {}
    for word in sorted(frequencies, key=frequencies.__getitem__, reverse=True)[:MOST_WORDS]:
        is_in_script = 2 * list(map(script_of, word)).count(script) > len(word) and word[0] not in "@#"
        if is_in_script and english.get(word, 0) < 3 * frequencies[word]:
            kept[word] = frequencies[word]
    return kept
