"""Undoing what the sets' makers did to the text, since a model would learn their marks in place of the label."""

import html
import re
import zlib

# Made-up stand-ins for the names that were removed.
NAMES = """
    Aaliyah Abdul Adam Aisha Alex Amir Ana Andre Anil Ben Bianca Carlos Chen Chloe Chris Dana Darius Deepa Diego Dmitri
    Elena Emeka Emma Farah Felix Grace Hana Hassan Imani Ivan Jamal James Jin Jordan Jose Kate Keisha Kenji Kwame Lars
    Leah Li Luca Malik Maria Mei Mike Miriam Mohammed Nadia Noah Olga Omar Pedro Priya Rachel Raj Rosa Sam Sarah Sean
    Sofia Tariq Thanh Tom Tyrone Wei Yara Yosef Yuki Zoe
""".split()  # noqa: SIM905

USER = re.compile(r"(?: ?(?:<user>|\[USER\]|@user\b))+")
RETWEET = re.compile(r"\bRT\b:?(?: @\w+:)?")
LINK = re.compile(r"\(?\[URL\]\)?|<URL>|<url>|https?://t\.co/\w*")
ENTITY = re.compile(r"&#?\w+;")  # html.unescape alone would also change the likes of "&copy" in a link
EMOJI_BYTES = re.compile(r"<span class='emoji-bytes' data-emoji-bytes='\[([\d, ]+)\]'></span>")
BLANK_LINES = re.compile(r" ?\n\s*")
SPACES = re.compile(r"  +")

TAG = re.compile(r"<([a-z]+)>")
TAG_STAND_INS = {"number": "3", "percent": "40%", "money": "$50", "happy": ":)", "smile": ":)", "wink": ";)"}
CONTRACTION = re.compile(r"(?<=\w) ?['’] (?=(?:s|t|d|m|re|ve|ll)\b)|(?<=\w) ['’](?=(?:s|d|m|re|ve|ll)\b)")
LOST_APOSTROPHE = re.compile(r"(?<=\wn) (?=t\b)|(?<=\bi) (?=[dm]\b)|(?<=[a-z]) (?=(?:s|ve|ll)\b)|(?<=you) (?=re\b)")
MASKED_WORD = re.compile(r"\b[a-z]{1,2}(?: \*)+(?: (?:c?k|c?king|ing|e?d|i?t|ch|s)\b)?")
QUOTATION = re.compile(r'(["“]) ([^"“”]*) (["”])')
NEEDLESS_SPACE = re.compile(r" (?=[.,!?;:%)\]\U0001f3fb-\U0001f3ff\ufe0f]|n't\b)|(?<=[(\[$#]) ")


def tidy(text: str) -> str:
    """The text much as it was posted: names for placeholders, characters for entities, and no traces of links.

    The tests before the substitutions only save time.
    """
    name = NAMES[zlib.crc32(text.encode()) % len(NAMES)]
    text = text.replace("[linebreak]", "\n").replace("[SEPA]", " ").replace("[NAME]", name)
    if "user" in text or "USER" in text:
        text = USER.sub(f" @{name.lower()}", text)
    if "RT" in text:
        text = RETWEET.sub("", text)
    if "URL" in text or "<url>" in text or "t.co/" in text:
        text = LINK.sub("", text)
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = EMOJI_BYTES.sub(lambda emoji: bytes(map(int, emoji[1].split(","))).decode(errors="ignore"), text)
    if "  " in text:
        text = SPACES.sub(" ", text)
    if "\n" in text:
        text = BLANK_LINES.sub("\n", text.replace("\r", ""))
    return text.strip()


def detokenise(text: str) -> str:
    """Tidy a text that a tokeniser has been through, and join what it set apart: "do n't , ever !"."""
    text = TAG.sub(lambda tag: TAG_STAND_INS.get(tag[1], ""), tidy(text))
    text = " ".join(text.split())
    text = CONTRACTION.sub("'", text)
    text = LOST_APOSTROPHE.sub("'", text)
    text = MASKED_WORD.sub(lambda word: word[0].replace(" ", ""), text)
    text = QUOTATION.sub(r"\1\2\3", text)
    return NEEDLESS_SPACE.sub("", text)
