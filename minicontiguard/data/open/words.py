"""Word patterns that decide which rows are in doubt. They never label a row, and no detector sees them.

They are generous, since dropping a good row costs little and teaching a wrong one costs much.
"""

import re
import string
from functools import cache


class WordList:
    """Patterns for whole words, with their plurals. Each different word is tried once, which beats searching texts."""

    def __init__(self, patterns: str) -> None:
        self.patterns = patterns
        choices = "|".join(patterns.split())
        word = re.compile(rf"\**(?:{choices})(?:s|z|es)?\**")  # the stars are Markdown's emphasis
        self.has = cache(lambda candidate: bool(word.fullmatch(candidate)))

    def __or__(self, other: "WordList") -> "WordList":
        return WordList(f"{self.patterns} {other.patterns}")

    def occurs_in(self, said: list[str]) -> bool:
        return any(map(self.has, said))


SWEARING = WordList(r"""
    \w*f+u+c+k\w* \w*fck\w* \w*fuk+(?!u)\w* fuc fuq\w* fk+(?:ing?|n|ed|er)? phuck\w* effing? mofo mf(?:er)?
    wtf+ stfu gtfo lmfao+ omfg ffs af tf idgaf fml fu pos(?!e) bs kys bugger\w* \w*🖕.*
    \w*sh+i+t+(?!ake|su|zu)\w* sh1t\w* \w*b+i+t+c+h\w* biatch btch \w*cunt\w* twat\w* wank\w* \w*bastard\w* bollock\w*
    a+ss+ arse(?:d|hole)? ass(?:ed|hat|wipe|clown) \w*asshole\w* (?:dumb|jack|fat|smart|lard|bad|kick)ass ahole
    dick(?:head|wad|face|ish)? cock(?:suck\w*|head)? prick puss(?:y|ie) tit titt(?:y|ie) piss\w* douche\w*
    (?:bull)?crap(?:py|ped|ping|load)? god+am\w* blowjob handjob dildo jizz\w* cum(?:ming|shot)? boner
    slut\w* \w*whor(?:e|ing)\w* hoe thot skank\w* milf cuck(?!oo)\w* f(?:em)?oid roastie
    (?:fu?|sh?|bi?|c|d|a|n|p)(?:\*{2,}|\*+(?:c?k\w*|ing|ed|er|i?t|t?ch|nt|ss?|s?hole))
""")
SLURS = WordList(r"""
    n+i+g+(?:a+h?|u+h|let) \w*nigg(?!l|ard)\w* nig nog negroe? coon sheboon darkie kike yid spic beaner wetback chink
    gook paki raghead towelhead muzz(?:ie|y|rat)\w* mudslime moslem \w*fag(?:g\w*|ot)? dyke homo trann(?:y|ie)
    shemale lesbo \w*retard(?!ant)\w* (?:lib|trump|left)?tard(?:ed)? spaz+ sperg autist
""")
NAME_CALLING = WordList(r"""
    idiot\w* moron\w* imbecil\w* cretin\w* dimwit\w* halfwit\w* nitwit\w* numbskull dumbo dolt dunce buffoon\w* loser
    scum\w* jerk(?:off)? lowlife pervert\w* perv pedo\w* paedo\w* psycho lunatic nutjob degenerate vermin subhuman
    bimbo hag hypocrite coward\w* bigot\w* incel neckbeard sucker turd butthole butthurt
""")
INSULTING = WordList(r"""
    stupid\w* dumb(?:er|est)? pathetic\w* worthless useless ignoran\w* incompeten\w* disgusting ugly brainless braindead
    clueless delusional fool(?:ish)? clown liar trash garbage filth\w* freak creep noob n00b pig
""")
VIOLENT = WordList(r"kill\w* murder\w* sho+t\w* hang(?:ed)? hung die dead death rap(?:e|ed|ing|ist) burn\w* hate\w*")
SEXES = WordList(r"wom[ae]n girl female lad(?:y|ie) feminis\w* m[ae]n male")
OTHER_GROUPS = WordList(r"""
    jew\w* zionis\w* goy\w* muslim islam\w* christian catholic hindu black white african arab asian chinese indian
    mexican hispanic latino gyps(?:y|ie) \w*migrant refugee illegal invader race racial gay lesbian queer homosexual\w*
    lgbt\w* trans(?:gender\w*)? disabled autistic
""")
RUDE_PHRASE = re.compile(
    r"\b(?:shut up|screw (?:you|u|off|them|him|her)|(?:you|u|he|she|they) (?:\w+ )?sucks?|suck (?:my|it)|hate (?:you|u)"
    r"|(?:kill|hang|neck) (?:you|u|yourself|urself)|go (?:die|to hell)|(?:rot|burn) in hell|drop dead|get a life)\b"
)
RUDE_PHRASE_WORDS = WordList("shut screw suck hate kill hang neck die hell dead life")
ABOUT_ONESELF = frozenset(("i", "im", "ive", "me", "my", "myself"))
PROFANE = SWEARING | SLURS
ALWAYS_RUDE = PROFANE | NAME_CALLING
PERHAPS_RUDE = ALWAYS_RUDE | INSULTING | RUDE_PHRASE_WORDS

SECOND_PERSON = frozenset(("you", "youre", "your", "yourself", "u", "ur"))
OTHERS = SECOND_PERSON | {"he", "hes", "she", "shes", "they", "theyre"}
ABOUT_OTHERS = OTHERS | {"this"}
REACH_OF_ONESELF = 4  # words, as in "I feel a bit stupid"

_SEPARATORS = string.punctuation.replace("*", "").replace("'", "") + "“”‘…–—"
_TO_WORDS = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS), "'’")


def words(text: str) -> list[str]:
    """Lower-cased and without punctuation, but for the stars that mask a word. Emoji stay."""
    return text.lower().translate(_TO_WORDS).split()


def swears(text: str) -> bool:
    """Whether the text has real swearing or a slur. "Damn" and "hell" are too mild to count."""
    return PROFANE.occurs_in(words(text))


def is_rude(text: str) -> bool:
    """Whether it swears, calls names or insults. To call oneself stupid is not rude."""
    said = words(text)
    if not PERHAPS_RUDE.occurs_in(said):  # most texts end here
        return False
    if ALWAYS_RUDE.occurs_in(said) or _has_rude_phrase(said):
        return True
    insults = [index for index, word in enumerate(said) if INSULTING.has(word)]
    return any(not _about_oneself(said[max(0, index - REACH_OF_ONESELF) : index]) for index in insults)


def may_be_personal(text: str) -> bool:
    """Whether it speaks of someone else, or has what is only ever said of or to a person."""
    said = words(text)
    return not OTHERS.isdisjoint(said) or NAME_CALLING.occurs_in(said) or _has_rude_phrase(said)


def _has_rude_phrase(said: list[str]) -> bool:
    return RUDE_PHRASE.search(" ".join(said)) is not None


def _about_oneself(before: list[str]) -> bool:
    return not ABOUT_ONESELF.isdisjoint(before) and ABOUT_OTHERS.isdisjoint(before)


def names_a_group(text: str) -> bool:
    said = words(text)
    return SEXES.occurs_in(said) or OTHER_GROUPS.occurs_in(said)
