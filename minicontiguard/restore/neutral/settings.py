"""Every number and pattern that decides a neutral restorer's reading. Costs are in nats, and lengths in characters."""

from collections.abc import Sequence
from dataclasses import dataclass

from minicontiguard.restore.settings import CommonSettings


@dataclass(frozen=True, slots=True)
class NeutralSettings(CommonSettings):
    # Words
    unspaced: Sequence[str] = ("CJK", "THAI", "MYANMAR")  # the scripts that leave no spaces between words
    cased: Sequence[str] = ("LATIN", "CYRILLIC", "GREEK")  # and those whose letters pass for each other
    longest_word: int = 40
    longest_piece: int = 16
    longest_verbatim: int = 200  # of a link or of code, that are looked at
    telling_word: int = 4  # shorter ones turn up by chance
    word_context: int = 8  # letters on either side, that decide between the readings of one
    unknown_cost: float = 20.0  # of a character that the vocabulary lacks
    noise_cost: float = 4.0  # of a word of random letters,
    noise_letter_cost: float = 3.3  # of each of them,
    wider_letter_cost: float = 1.2  # and more for one beyond ASCII, where slang is far dearer
    letter_credit: float = 3.0  # for each letter that a reading keeps, as the shorter of two is nearly always likelier
    verbatim: str = (  # links aside, what is never read as a disguise
        r"\W{0,3}(?:@|/?[ur]/)\w+(?:\W.*)?"  # names
        r"|.*(?:\w[(\[=]|::|->|\\|`|\w/\w+/|\d\.\d|\w_\w+_).*|--?[a-z].*"  # code, paths and options
        r"|.*\w\.(?:py|js|txt|exe|log|conf|jpg|png|pdf|zip)\b.*"  # files
        r"|\W*(?:0x|#)?(?=[a-f-]*\d)[\da-f-]{6,}\W*"  # hashes and colours
    )

    # Characters
    blanks: str = "\u115f\u1160\u2800\u3164\uffa0"  # letters and symbols that show as a space
    accents: str = "\u0300-\u036f\u3099\u309a"  # the combining marks that may be part of a letter
    joiners: str = (  # those that spelling needs: in Persian, and after the virama of an Indian script or Burmese
        "(?<=[\u0620-\u06ff]{2})\u200c(?=[\u0620-\u06ff])|(?<=[\u094d\u0acd\u103a])[\u200c\u200d]"
    )
    tatweel: str = "(?<=[\u0620-\u0652])\u0640+(?=[\u0620-\u064a])"  # which stretches an Arabic word

    # Spacing
    gap: str = r" ?[^\w\s,;'’、，。；！？]{1,2} ?|_| {1,3}|\n"  # between spaced letters
    unspaced_gap: str = r" ?(?:[-./~]|[*_|\\+^]{1,3}) ?| {1,2}"
    initials: str = r"(?:\w\. ?){2}\w|(?:\w\. ){2,}\w"  # in capitals
    gap_cost: float = 2.5  # what closing a gap must gain
    junk: str = r"[._~^|+#%&·•]{1,2}"  # inside a word, where a star would be hiding a letter
    junk_cost: float = 6.0  # what leaving it out must gain
    stranded_cost: float = 10.5  # of a Chinese character that is seldom a word by itself
    least_letters: int = 3  # among spaced digits, for them to be a word and no sum
    sure_letters: int = 6  # so many spaced letters are no one-letter words
    context: int = 4  # characters on either side, where no spaces show a word's ends

    # Repeats
    numerals: str = "〇零一二三四五六七八九十百千万"
    roman: str = r"m{0,3}(?:c[md]|d?c{0,3})(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})"

    # Look-alikes
    signs: str = r"[$€]|(?<=[^\W_])[@!](?=[^\W_])(?![A-Z][a-z])"  # that may stand for letters, as digits do
    quantity: str = (
        r"[$€]?\d+[^\W\d]{0,3}[$€]?|[^\W\d]{1,2}\d|\d+[^\W\d]\d+|[^\W\d]+\d{2,}|\d{2,}[^\W\d]+"  # 5min, mp3, win10
    )
    script_cost: float = 2.0  # what putting a word into one script must gain
    sign_cost: float = 4.0  # likewise, reading digits and signs as letters,
    edge_sign_cost: float = 6.0  # and if they are only at its edges
    shortest_shout: int = 3

    # Learnt alphabets
    alphabet_limit: float = 10.0  # the most evidence that one chunk gives, for a table or against
    alphabet_credit: float = 2.0  # that of a chunk which it turns into letters no likelier than random ones

    # Passages that it cannot read
    passage_cost: float = 10.0
    switch_cost: float = 4.0
    word_limit: float = 4.0  # the most evidence that a word in known letters gives, for or against
    repeat_window: int = 4  # a word is no stranger for being said again within so many
    script_evidence: float = 2.5  # of each letter of an unknown script
    shape_evidence: float = 1.0  # of each different symbol in a word of them,
    shortest_shapes: int = 3  # which has at least so many
    telltale_reach: int = 15  # chunks, within which two common words of another language give it away
    shapes: str = "!-/:-@\\[-`{-~\u2190-\u2bff\ue000-\uf8ff\U00010000-\U0010ffff"
