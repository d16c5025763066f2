"""Every number, list and pattern that decides a reading.

These values are only what a new restorer starts with. Each restorer stores its own in its state and reads by those, so
a change here does not touch a saved model. Costs are in nats, and lengths in characters.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

UNIT = (
    r"'?s|st|nd|rd|th|[ap]m|[kmgt]?(?:b|g|m|l|w|hz)|[ckfhdpvxy]|[mnp]s|[cm]m|min|hrs?|ft|in|oz|lbs?|px|[mk]ph|fps|bit"
)
HTML_STYLE = "b|i|u|s|em|strong|span|small|big|su[bp]|font|del|ins|mark|strike|code|tt|wbr|abbr|q"
HTML_BLOCK = "br|p|div|li|ul|ol|hr|h[1-6]|pre|center|blockquote|details|summary"
STYLE_ATTRIBUTE = r""" (?:color|size|face|class|style)=(?:"[^" ]{0,24}(?: [#\w]{1,8};?)?"|'[^' ]{0,24}'|[#\w]{1,8})"""
BB_STYLE = "b|i|u|s|color|colour|size|font|su[bp]|spoiler|center|left|right|code|highlight"
BB_BLOCK = "url|img|quote|list|email"


Rules = Sequence[Sequence[str]]  # patterns, each with what takes its place
Kind = TypeVar("Kind", bound="CommonSettings")


@dataclass(frozen=True, slots=True)
class CommonSettings:
    """What either kind of restorer needs."""

    opening: str = "\"'([{«¿"  # what ordinary words have at their edges
    closing: str = ".,!?;:\"')]}»…"
    alphabet_evidence: float = 4.0  # for a table to apply
    ascii_alphabet_evidence: float = 9.0  # since ordinary text is full of ASCII
    ambiguous_marks: int = 3  # in a chunk, that are tried both as letters and as themselves
    glyph: str = "\\S[\u0300-\u036f\u20e3\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]*"  # with its accents or emoji style

    # Markup, as pairs of a pattern and what a reader sees of it
    markup_signs: str = r"<[/!:a-z]|\[[/a-z]|&[#a-z]|%[2-9a-f]|§|:[a-z][\w-]{1,40}:|\x03|\x1b"  # for a quick look
    markup: Rules = (
        [rf"</?(?:{HTML_STYLE})(?:{STYLE_ATTRIBUTE}){{0,3}} ?/?>|<!-- ?-->", ""],
        [rf"</?(?:{HTML_BLOCK}) ?/?>|</a>", " "],
        [r"""<a href=["']?([^"'<> ]{1,300})["']?>""", r" \1 "],
        [rf"\[/(?:{BB_STYLE})\]|\[(?:{BB_STYLE})(?:=[#\w]{{1,8}})?\](?=[^\n]{{0,200}}?\[/)", ""],
        [rf"\[/?(?:{BB_BLOCK})(?:=([^\[\] ]{{1,300}}))?\]", r" \1 "],
        [r"\x03(?:\d\d?(?:,\d\d?)?)?|\x1b\[[\d;]{0,20}m", ""],  # the colours of IRC and of terminals
        [r"§[\da-fk-orx](?=[a-z§])|§(?<=[a-z]§)[\da-fk-or]", ""],  # Minecraft's
        [r":regional_indicator_([a-z]):", r"\1"],
        [r"<a?:(\w{2,32}):\d{6,20}>", r" \1 "],  # Discord's own emoji
    )
    shortcode: str = r":(?<![\w:/]:)([a-z]{2,24}(?:[_-][a-z\d]{1,24}){0,6}):(?![\w/])"
    escape: str = r"&(?:#\d{2,6}|#x[\da-f]{2,5}|[a-z]{2,6});|%[2-7c-f][\da-f](?:%[\da-f]{2}){0,300}"
    flags: str = (  # the regions that have one, by first letter
        "a:cdefgilmoqrstuwxz b:abdefghijlmnoqrstvwyz c:acdfghiklmnopqruvwxyz d:egjkmoz e:aceghrstu f:ijkmor "
        "g:abdefghilmnpqrstuwy h:kmnrtu i:cdelmnoqrst j:emop k:eghimnprwyz l:abcikrstuvy m:acdefghklmnopqrstuvwxyz "
        "n:acefgilopruz o:m p:aefghklmnrstwy q:a r:eosuw s:abcdeghijklmnorstvxyz t:acdfghjklmnortvwz u:agmnsyz "
        "v:aceginu w:fs x:k y:et z:amw"
    )

    link: str = (
        r"\W{0,3}(?:[\w.,!?'\"()-]{0,40}\]\(|\w{0,40}=\W)?(?:https?://|www\.)\S*"
        r"|\W{0,3}[\w.+-]{1,64}@[\w-]{1,63}(?:\.[a-z]{2,24}){1,3}\W{0,3}"
        r"|\W{0,3}(?:[a-z\d-]{2,200}\.){1,3}(?:com|org|net|edu|gov|io|gg|tv|co\.uk)(?:/\S*|\W{0,3})"
    )

    @classmethod
    def from_state(cls: type[Kind], state: Mapping[str, Any]) -> Kind:
        """Every field must be there: a default must never stand in for what a model was saved with."""
        return cls(**{each.name: state[each.name] for each in fields(cls)})


@dataclass(frozen=True, slots=True)
class Settings(CommonSettings):
    # Words
    word: str = r"[a-z]+(?:'[a-z]+)?"
    vowels: str = "aeiou"
    longest_word: int = 20
    prefixes: str = "un|re|non|anti|mis|over|pre|dis"
    suffixes: str = "'s s es ed ing ings ly y er ers able ness less ish ism ist"
    restored_e: str = "aei"  # before a suffix that begins so, a stem may have lost its e
    inflections: str = "s ed ing ly"
    shortest_stem: int = 4
    derivative_cost: float = 14.0
    common_cost: float = 7.5  # a word that costs less is taken as written, whatever goes on around it
    rare_cost: float = 10.5
    familiar_cost: float = 12.0  # a rarer word turns up in code and in lists of letters by chance
    fragment_costs: Sequence[float] = (7.5, 10.0, 12.0)  # by length: a rarer word may be a piece of another
    short_word: int = 3
    long_word: int = 5
    prior_words: int = 50_000  # the prior counts for this many words of text,
    prior_floor: float = 0.3  # and never for less than this share, so that no one site's usage takes over
    bigram_share: float = 0.6
    bigram_smoothing: int = 5
    backoff_count: int = 20  # after a word seen this often, an unseen pair is a surprise

    # Words that the lexicon lacks
    unknown_cost: float = 7.5
    trigram_weight: float = 0.7
    trigram_smoothing: float = 0.1
    usual_length: int = 12
    extra_letter_cost: float = 2.0
    name_discount: float = 3.0  # with a capital, it is most likely a name
    short_name: str = r"[A-Z][a-z]{1,6}"
    short_name_cost: float = 17.0  # at most, however unlike English it is
    acronym: str = r"[A-Z]{2,4}s?|[a-z]{1,3}\d+"
    acronym_cost: float = 14.5
    number: str = rf"\d+(?:[.,:/xv-]\d+)*(?:{UNIT})?"
    number_cost: float = 7.0  # and a nat for each character
    foreign_cost: float = 8.0  # likewise
    code: str = (
        r"[A-Z]{1,3}-?\d+|[MCDLXV]*III|[xv]*iii|([A-Z])\1\1|[A-Za-z]\.[A-Za-z]|[A-Z]{1,2}&[A-Z]"  # A55, VIII, e.g
    )
    technical: str = (  # a whole chunk in lower case, which is never read as a disguise
        r"[\d.()]+(?:[-+*/^=<>]{1,2}[\d.()]+)+\W*"  # 2+2=4
        r"|[(`]*\d+(?:\*\*?|[+^=/<>])[a-z]\W*"  # 2**k
        r"|[(`]*[a-z](?:\*\*?|[+^=/<>])\d+\W*"  # n**2
        r"|[(`]*(?:[abxyz][*+^=/<>]{1,2}[bcnxyz])\W*"  # x*x
        r"|[(`]*[a-z](?:[-+*<>=!]=|->|::|&&|\|\|)[a-z]\W*"  # a==b
        r"|\W*[a-z_.]+[(\[](?:\w|\w*[,\d]\w*)[)\]]\W{0,3}"  # f(x), a[0]
        r"|\W*(?:0x)?(?=[a-f-]*\d)[\da-f-]{8,}\W*|\W*0x[\da-f]+\W*"  # hashes and hex
        r"|\W*v?\d+\.\d+\.[\dx]\S*|\W*v\d+\.\d+\W*"  # versions
        r"|```\S{0,12}"  # Markdown's code
    )
    operators: str = "= == != += -= *= /= <= >= + * / % -> && || return"
    operand: str = r"[-*&(]*\w(?:[-+*/^&<>]{1,2}\w)*[);,]*"  # beside one of those, it is code: x = a*s*s
    numbered: str = r"[A-Za-z]{3,}\d+"  # user2
    identifier: str = r"(?:--?|[~.]*/|[<`_.])?[a-z]{2,}(?:[-_/.:=]{1,2}(?:[a-z]{2,}|\d+))*(?:\(\)|[/>`_])?"

    # Punctuation
    number_opening: str = "$£€#-+~₹₩¥₽"
    number_closing: str = "%€°"
    joints: str = "-/_.,:"  # between words
    separators: str = r"([-/_.,:;+=|~]+>?|[\u0e00-\u0e7f\u3040-\u9fff]+)"  # Thai and Chinese leave no spaces
    address_marks: Sequence[str] = (":", ",")  # after the name of whom a chat line is for
    tag_marks: str = "#@-/"
    usual_mark_cost: float = 1.0
    tag_mark_cost: float = 4.0
    odd_mark_cost: float = 6.0
    repeated_mark_share: float = 1 / 3
    joint_cost: float = 1.0

    # Edits
    prevalent_cost: float = 1.0  # of using a trick, on top of its edits
    novel_cost: float = 4.5
    lookalike_cost: float = 0.7
    similar_letters: str = "l:i i:l v:uy"  # letters that pass for others, among other look-alikes
    similar_letter_cost: float = 1.5
    digit_cost: float = 1.0  # more, for a digit that is taken for a letter without a search
    respell_cost: float = 2.5
    junk_cost: float = 3.0
    repeated_junk_cost: float = 1.5
    junk_letter_cost: float = 5.0  # more, for dropping a letter or digit without a search
    mask_cost: float = 2.5
    second_mask_cost: float = 4.5  # of another symbol than the word's first
    repeated_mask_cost: float = 1.0  # which a star always costs
    star: str = "*"
    mask_letter: str = "x"
    reluctance: float = 3.0  # to take a digit or that letter for a mask or for junk
    repeat_cost: float = 0.7
    swap_cost: float = 2.0
    drop_cost: float = 2.6
    vowel_drop_cost: float = 2.0
    typo_cost: float = 6.5
    near_typo_cost: float = 4.0  # of the key beside the right one
    keyboard: str = "qwertyuiop asdfghjkl zxcvbnm"
    reorder_cost: float = 3.5
    space_cost: float = 1.5  # of a space inside a word
    missing_space_cost: float = 1.0
    unknown_word_cost: float = 2.0  # more, for a reading that is no known word either
    slang_advantage: float = 2.0
    sound_cost: float = 3.5  # of a swear word with other vowels, or spelt by ear
    sound_slack: int = 2  # letters by which its length may differ
    sounds: Rules = (["ph", "f"], ["[ckq]+", "k"], ["z", "s"], ["(?<=.)[aeiouy]+[wh]?", "a"])
    padding: str = r"(?=.*[qxzj])[a-z]{2,4}|[b-df-hj-np-tv-xz\d]{2,4}"  # letters that no word would have at its edge
    shortest_padding: int = 2
    longest_padding: int = 4
    padding_cost: float = 1.5  # for each of them
    censored_bonus: float = 1.2  # a swear word is likelier than another to be disguised,
    star_bonus: float = 3.5  # and far likelier to be starred
    name_context: float = 1.5  # how strongly its neighbours must suggest it, for a name to be a misspelt rude word
    short_word_context: float = 0.3  # likewise, for a short word

    # Shapes of a chunk, in lower case unless stated
    stretched: str = r"([^\W_x\d])\1{2,}(?<!\bwww\b)"
    stray_mask: str = r"(?<=[^\w'/-])x|x(?=[^\w'/-])"  # among symbols, x is one of them
    unmarked: str = r"[a-wyz]+"  # nothing in it could be a mask or a look-alike
    punctuated: str = r"\"?[a-wyz]+(?:'[a-z]+)?[.,?:;\")]*"  # these marks are masks only where masks are prevalent
    bleeped: str = r"\W?[a-z](?:.*\*|[^\w'./-]{2,}[a-z]\W*$|--+[a-z])"  # f***, f#@k, f--k
    camel_case: str = r"[A-Z]?[a-z']+|[A-Z]|\d+"  # the words of a chunk as it was written
    vowelless: str = r".[^aeiouy']{3,}"

    # Passages
    passage: int = 60  # chunks that share their tricks: few enough that padding cannot wash a trick out
    short_passage: int = 5  # in which one use of symbols makes them prevalent
    prevalent_uses: int = 2
    prevalent_share: float = 0.05
    slang_uses: int = 3  # different ones, known words or not,
    slang_share: float = 0.12  # that make up this share of a passage
    trick_evidence: float = 1.0  # what a trick must gain over the chunk as it stands, to count as used
    split_evidence: float = 2.0  # likewise for a split word, beyond its price
    sure_split: float = 20.0  # a gain beyond which its pieces get no readings of their own
    patience: int = 4  # after so many long words that no trick explains, the rest are taken for names too
    joined_words: int = 3  # so many without spaces are no accident
    merger_lookback: int = 2  # a split word may begin this many chunks before its first odd one

    # Effort
    margin: float = 3.0  # context may still prefer a word that is this much dearer than the best
    search_margin: float = 2.0  # the search may go this far beyond the best reading that is known
    reach: float = 21.5  # a rare word and a typo, or a commoner word and two tricks; anything dearer is guesswork
    respelling_reach: float = 10.75
    likely_word_cost: float = 8.5  # long words cost at least about this, which spares trying every edit at their start
    likely_letter_cost: float = 1.2  # and short ones this for each different letter, and for their end
    cheapest_word: float = 4.0
    min_known_share: float = 0.5  # of a word's letters, unless its trick is prevalent: or "C++" would be "can"
    long_compound: int = 10
    many_marks: int = 3  # different ones in a word are junk, and no mask
    longest_spelling: int = 4
    longest_edges: int = 10
    longest_searched: int = 64
    longest_joined: int = 400
    max_readings: int = 6
    max_states: int = 150  # of one search
    lookup_work: int = 4  # the states that one look-up is worth
    free_work: int = 800  # states that any text may spend,
    work_per_character: float = 1.5  # and those that it earns as it goes
    reserve_per_character: float = 0.3

    # Alphabets
    alphabet_shares: Sequence[float] = (0.2, 0.6, 0.98)  # of a passage's words, that may be in the alphabet
    alphabet_handicap: float = 3.0  # of a table, where the chunk is nonsense either way
    nonsense_cost: float = 2.0  # of a word in an unknown language,
    glyph_cost: float = 2.9  # and of each of its glyphs
    edge_mark_cost: float = 2.3  # in English, of a digit or punctuation at a word's edge,
    symbol_cost: float = 4.5  # and of any other symbol
    turned: str = "ɐɔǝɟƃɥᴉıɾʞʃןɯɹʇʌʍʎ∀ᗺ𐐒ƆᗡƎℲ⅁פſ⋊˥⅂ԀΌᴚ⊥┴∩Λ⅄˙¡¿‾"  # what only upside-down text has,
    turned_meanings: str = "acefghiijkllmrtvwyABBCDEFGGJKLLPQRTTUVY.!?_"
    turned_pairs: str = "bq dp nu MW () []"  # and what turns into each other
    turned_letter_cost: float = 12.0  # of such a letter in upright text
    turned_order_cost: float = 2.0  # of turning each word, and not the line

    # Markup and links
    doubtful_markup: str = r"&#[\da-f]{6}|&[\da-fk-or]|\^\d|\{#[\da-f]{6}\}"  # removed only where a word is left
    link_syntax: str = r"https?://|www\.|\.(?:com|org|net|edu|gov|io|gg|tv|co|uk|html?|php)\b"
    link_token: str = r"(?:\d[a-z]{1,6}){2}\d"  # the mark of an identifier, which says nothing
    link_separators: str = r"[/?&=#@]"
    second_person: str = "you youre yourself yourselves"
    link_sentence: int = 4  # so many words, joined, are a message whatever they say
    link_word_length: float = 2.8  # on average, at least: any letters can be parted into shorter words
