"""The tricks by which a word is disguised. Every edit belongs to one.

People keep to their tricks, so a word pays little for one that is prevalent in its passage and much for a novel one.
That is how "fro" can be "for" in one text and stay itself in another.
"""

Trick = str
Tricks = frozenset[Trick]

LOOKALIKE = "lookalike"  # cl0wn
RESPELL = "respell"  # klown
MASK = "mask"  # cl*wn
JUNK = "junk"  # cl~own
PAD = "pad"  # qzclownxv
REPEAT = "repeat"  # clooown
DROP = "drop"  # clwn
SWAP = "swap"  # colwn
TYPO = "typo"  # clpwn
SPLIT = "split"  # clo wn
JOIN = "join"  # youclown
REVERSE = "reverse"  # nwolc
SCRAMBLE = "scramble"  # cwoln
SLANG = "slang"  # a learnt short form
FOREIGN = "foreign"  # no disguise, but a passage in another script is as consistent as one


def only(*tricks: Trick) -> Tricks:
    return frozenset(tricks)


NONE = only()
MISSPELLINGS = only(RESPELL, DROP, SWAP, TYPO)
SYMBOLIC = only(LOOKALIKE, MASK, JUNK)  # these leave something in the word that is no letter of ours
ACCIDENTAL = MISSPELLINGS | only(REPEAT, JOIN, REVERSE, SCRAMBLE)  # an honest typo, name or compound may pass for these
ALL = SYMBOLIC | ACCIDENTAL | only(PAD, SPLIT, SLANG, FOREIGN)
