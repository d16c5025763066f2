"""Where words and sentences end in any script, with spaces or without."""

import re
import unicodedata

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"  # Thai to Han
MARKS = "".join(char for char in map(chr, range(0x300, 0x1E00)) if unicodedata.category(char).startswith("M"))
SENTENCE_ENDS = ".!?։؟۔।။。！？"

LETTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])"  # or digit or vowel sign, of a script that has spaces
WORD_OR_SYMBOL = re.compile(rf"[{UNSPACED}][{MARKS}]*|{LETTER}+|\S")  # without spaces, each character is a word
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
WITHIN_A_WORD = re.compile(rf"(?=[{MARKS}])|(?<=[\u0e40-\u0e44])|(?<={LETTER})(?<![{UNSPACED}])(?={LETTER})")


def spaced_out(text: str) -> str:
    """The text with a space around each character of the scripts that have none."""
    return UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
