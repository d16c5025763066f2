"""Every number and pattern of the normaliser.

These values are only what a new restorer starts with. Each restorer stores its own in its state and reads by those, so
a change here does not touch a saved model. Costs are negative log-probabilities, in nats.
"""

from collections.abc import Sequence
from dataclasses import dataclass

HTML_STYLE = "b|i|u|s|em|strong|span|small|big|su[bp]|font|del|ins|mark|strike|code|tt|wbr|abbr|q"
HTML_BLOCK = "a|br|p|div|li|ul|ol|hr|h[1-6]|pre|center|blockquote|details|summary"
BB_STYLE = "b|i|u|s|color|colour|size|font|su[bp]|spoiler|center|left|right|code|highlight"
BB_BLOCK = "url|img|quote|list|email"
WORDLESS = r"""["']?(?:#[\da-f]{3}|#[\da-f]{6}|\d{1,3})["']?"""  # a colour or a size
HAN, ARABIC = "[\u4e00-\u9fff]", "[\u0620-\u06d3]"


@dataclass(frozen=True, slots=True)
class RestorerSettings:
    multilingual: bool = False  # if so, a word of plain letters is meant as written, and keeps its accents
    own_words: int = 0  # how many words the network has room to give an embedding of their own

    # The lexicon
    prior_words: int = 50_000  # the encoder's vocabulary counts for this many words of text,
    prior_floor: float = 0.3  # and never for less than this share, so that no one site's usage takes over
    candidates: int = 12_000  # the speller chooses among so many of its words, and all that the data has
    common_cost: float = 10.5  # a word that costs less seldom turns up by chance
    sure: float = 0.85  # of a guess at plain letters, for it to reach a network that cannot weigh mixtures
    term_cost: float = 10.0  # of a word on a site's own lists

    # Splitting into words
    opening: str = "\"'([-:."  # what ordinary text has before a word,
    closing: str = "\"')]-:.,!?;"  # after it,
    punctuation: str = "\"'()[]-:.,!?;/_"  # and anywhere
    signs: Sequence[str] = ("013457@$!€", "oieastasie")  # and their letters, for words beyond the speller's lexicon
    longest_chunk: int = 400  # characters without a space
    unknown_cost: float = 5.0  # of a spelling that the lexicon lacks,
    letter_cost: float = 2.3  # of each of its letters,
    usual_length: int = 8
    long_letter_cost: float = 1.7  # and more for each beyond that length
    punctuation_cost: float = 2.0  # between two words
    symbol_cost: float = 9.0  # likewise
    separator_cost: float = 5.0  # of one character standing for every space
    run_together_cost: float = 4.0  # of leaving the spaces out,
    word_cost: float = 1.0  # and for each word
    join_cost: float = 8.0  # of a space inside a word

    # Alphabets
    glyph: str = "\\S[\u0300-\u036f\u20e3\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]*"  # with its accents or emoji style
    passage: int = 60  # chunks, that are read by one table
    alphabet_shares: Sequence[float] = (0.2, 0.75, 0.98)  # of a passage's words, that may be in an alphabet
    alphabet_evidence: float = 4.0  # for a table to apply,
    ascii_alphabet_evidence: float = 9.0  # and more if ordinary text is full of its glyphs
    nonsense_cost: float = 2.0  # of a run of glyphs that is no word,
    glyph_cost: float = 2.9  # of each of them,
    handicap: float = 1.0  # and more if a table was needed to get it

    # Upside-down text
    turned: str = "ɐɔǝɟƃɥᴉıɾʞʃןɯɹʇʌʍʎ∀ᗺ𐐒ƆᗡƎℲ⅁פſ⋊˥⅂ԀΌᴚ⊥┴∩Λ⅄˙¡¿‾bqdpnuMW()[]"
    upright: str = "acefghiijkllmrtvwyABBCDEFGGJKLLPQRTTUVY.!?_qbpdunWM)(]["

    # Markup, as pairs of a pattern and what is read in its place. A tag's own words stay, as a plain chat shows them.
    markup_signs: str = rf"<[/!:a-z]|\[[/a-z]|&[#a-z]|%[2-9a-f]|:[a-z][\w-]{{1,40}}:|[§\x03\x1b\u0640\u200c]|{HAN}"
    markup: Sequence[Sequence[str]] = (
        [rf"</?(?:{HTML_STYLE})(?: (?:color|size)={WORDLESS}){{0,3}} ?/?>|<!-- ?-->", ""],
        [rf"</?(?:{HTML_BLOCK}) ?/?>", " "],
        [rf"""<(?:{HTML_STYLE}|{HTML_BLOCK}) (?:href|class|style|color|face)=["']?([^<>"']{{1,300}})["']?>""", r" \1 "],
        [rf"\[/(?:{BB_STYLE})\]|\[(?:{BB_STYLE})(?:={WORDLESS})?\](?=[^\n]{{0,200}}?\[/)", ""],
        [rf"\[/?(?:{BB_BLOCK})\]", " "],
        [rf"\[(?:{BB_STYLE}|{BB_BLOCK})=([^\[\]]{{1,300}})\]", r" \1 "],
        [r"\x03(?:\d\d?(?:,\d\d?)?)?|\x1b\[[\d;]{0,20}m", ""],  # the colours of IRC and of terminals
        [r"§[\da-fk-orx](?=[a-z§])|§(?<=[a-z]§)[\da-fk-or]", ""],  # Minecraft's
        [r":regional_indicator_([a-z]):", r"\1"],
        [r"<a?:(\w{2,32}):\d{6,20}>", r" \1 "],  # Discord's own emoji
        [rf"(?<={ARABIC})\u0640+(?={ARABIC})", ""],  # the stroke that stretches an Arabic word
        [rf"(?<={ARABIC}{{2}})\u200c(?={ARABIC})", " "],  # Persian's half space
        [rf"(?<={HAN})[ *_|.-](?={HAN})", ""],  # Chinese has no gaps between its characters
    )
    shortcode: str = r":(?<![\w:/]:)([a-z]{2,24}(?:[_-][a-z\d]{1,24}){0,6}):(?![\w/])"
    escape: str = r"&(?:#\d{2,6}|#x[\da-f]{2,5}|[a-z]{2,6});|%[2-7c-f][\da-f](?:%[\da-f]{2}){0,300}"
    flags: str = (  # the regions that have one, by first letter
        "a:cdefgilmoqrstuwxz b:abdefghijlmnoqrstvwyz c:acdfghiklmnopqruvwxyz d:egjkmoz e:aceghrstu f:ijkmor "
        "g:abdefghilmnpqrstuwy h:kmnrtu i:cdelmnoqrst j:emop k:eghimnprwyz l:abcikrstuvy m:acdefghklmnopqrstuvwxyz "
        "n:acefgilopruz o:m p:aefghklmnrstwy q:a r:eosuw s:abcdeghijklmnorstvxyz t:acdfghjklmnortvwz u:agmnsyz "
        "v:aceginu w:fs x:k y:et z:amw"
    )
