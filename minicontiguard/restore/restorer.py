"""The restorer: from a text as written to its best reading, with the speller's guesses for the network to settle."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from minicontiguard.network.languages import Identifier
from minicontiguard.network.speller import Guess, Speller
from minicontiguard.restore.alphabets import Alphabets
from minicontiguard.restore.cache import Bounded
from minicontiguard.restore.characters import Characters
from minicontiguard.restore.chunks import Chunk, Chunker, borders_of, span_of
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.markup import Markup
from minicontiguard.restore.restoration import Edit, Guessed, Restoration
from minicontiguard.restore.rotation import Rotation
from minicontiguard.restore.settings import RestorerSettings
from minicontiguard.restore.tricks import Tricks
from minicontiguard.restore.words import Part, Splitter


class Languages(NamedTuple):
    codes: Sequence[str]  # of those that the model reads
    identifier: bytes  # the weights that tell them from others


class Normalised(NamedTuple):
    restoration: Restoration
    chunks: list[Chunk]  # of its text


class Restorer:
    """Its state is JSON. That and the weights of the speller and the identifier decide a reading."""

    def __init__(
        self, state: Mapping[str, Any], speller: Speller, languages: Languages, terms: Iterable[str] = ()
    ) -> None:
        """`terms` are words of a site's own, which join the lexicon and are not saved."""
        self.speller, self.languages, self.terms = speller, languages, tuple(terms)
        self.adopt(state)

    def adopt(self, state: Mapping[str, Any]) -> None:
        self.state = state
        self.settings = settings = RestorerSettings(**state["settings"])
        self.characters = characters = Characters(state["characters"], settings.punctuation)
        terms = dict.fromkeys(map(characters.folded, self.terms), settings.term_cost)
        self.lexicon = lexicon = Lexicon(state["prior"], state["counts"], terms, settings)
        self.slang = slang_guesses(state["slang"], lexicon)
        self.own = {word: row for row, word in enumerate(state["own"])}

        self.markup, self.rotation = Markup(lexicon), Rotation(characters, lexicon)
        self.alphabets = Alphabets(state["alphabets"], state["fonts"], characters, lexicon)
        self.tricks = Tricks(state.get("tricks", ()), lexicon, self.slang)
        self.chunker = Chunker(Splitter(characters, lexicon, self.slang, self.own))
        self.identifier = Identifier(self.languages.identifier, self.languages.codes, lexicon.readable_words())
        self.use(self.speller.with_words(lexicon.candidates()))

    def use(self, speller: Speller) -> None:
        """Go on with this speller, which has the same words."""
        self.speller = speller
        self.guesses = Bounded[str, Guess]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Restorer, (self.state, self.speller, self.languages, self.terms)

    def learn(self, texts: Sequence[tuple[str, str | None]], words: Iterable[str] = ()) -> None:
        """Learn an alphabet, words and slang from one domain's texts, each with its original or None.

        `words` are nobody's secret, so they join the lexicon however rare they are.
        """
        from minicontiguard.restore.learning import teach  # which reading has no need of

        teach(self, texts, words)

    def restore(self, text: str) -> Restoration:
        return self.restore_all([text])[0]

    def restore_all(self, texts: Sequence[str]) -> list[Restoration]:
        """The speller is called once, for all the spellings that it has not met."""
        normalised = list(map(self.normalise, texts))
        unread = self.identifier.unread([list(map(attrgetter("sample"), chunks)) for _, chunks in normalised])
        changed = list(map(self.changed_chunks, map(attrgetter("chunks"), normalised), unread))
        parts = (part for by_chunk in changed for own in by_chunk.values() for part in own)
        guesses = self.guess({part.text for part in parts if part.is_guessed})
        restorations = [restoration for restoration, _ in normalised]
        return [best_reading(*each, guesses) for each in zip(restorations, changed, unread, strict=True)]

    def normalise(self, text: str) -> Normalised:
        """Undo the disguises that reach beyond one chunk, and split each chunk into words."""
        restoration = Restoration.of(text, self.markup.edits(text))
        for edits in (self.chunker.cuts, self.rotation.edits, self.alphabets.edits, self.tricks.edits):
            restoration = restoration.then(edits(restoration.text))
        chunks = self.chunker(restoration.text)
        if respacing := self.chunker.respacing(restoration.text, chunks):
            restoration = restoration.then(respacing)
            chunks = self.chunker(restoration.text)
        return Normalised(restoration, chunks)

    def changed_chunks(self, chunks: Sequence[Chunk], unread: Sequence[range]) -> dict[int, Sequence[Part]]:
        """The parts of each chunk that does not stand as written, by its number.

        An unread one does, unless it is a word that the network has learnt, as it has some foreign insults.
        """
        changed: dict[int, Sequence[Part]] = {n: chunk.parts for n, chunk in enumerate(chunks) if chunk.parts}
        for n in chain.from_iterable(unread):
            if n in changed and not self.is_own_word(changed[n]):
                del changed[n]
        return changed

    def is_own_word(self, parts: Sequence[Part]) -> bool:
        guessed = {part.text.lower() for part in parts if part.is_guessed}
        return bool(guessed) and guessed <= self.own.keys() and Part(" ") not in parts

    def guess(self, words: Iterable[str]) -> dict[str, Guess]:
        """What each may mean. Slang is looked up, a known word is itself, and the speller has the rest."""
        found, new = {}, {}
        for word in words:
            lower, spelling = word.lower(), as_spelling(word)
            if lower in self.slang:
                found[word] = self.slang[lower]
            elif lower in self.lexicon.costs:
                found[word] = ((lower, 1.0),)
            elif cached := self.guesses.get(spelling):
                found[word] = cached
            else:
                new[word] = spelling
        spelt = {spelling: self.usable(spelling, guess) for spelling, guess in self.speller(set(new.values())).items()}
        return found | {word: self.guesses.keep(spelling, spelt[spelling]) for word, spelling in new.items()}

    def usable(self, spelling: str, guess: Guess) -> Guess:
        """A network that reads only the best reading takes it for certain, and "favs" is no slur."""
        _, probability = guess[0]
        is_doubtful = spelling.isalpha() and probability < self.settings.sure
        return ((spelling, 1.0),) if is_doubtful and not self.settings.own_words else guess


def as_spelling(word: str) -> str:
    """As the speller takes it: in lower case, but for the capital of what may be a name."""
    return word if word[0].isupper() and word[1:] == word[1:].lower() else word.lower()


def slang_guesses(slang: Mapping[str, Mapping[str, int]], lexicon: Lexicon) -> dict[str, Guess]:
    """Each meaning has its share of a spelling's uses. One that is nearly always meant as written is no slang."""
    guesses = {}
    for spelling, meanings in slang.items():
        uses = {**meanings, spelling: max(meanings.get(spelling, 0), lexicon.expected_uses(spelling))}
        shares = [(meaning, round(count / sum(uses.values()), 1)) for meaning, count in uses.items()]
        guess = tuple(sorted((option for option in shares if option[1]), key=lambda option: -option[1]))
        if guess and guess[0] != (spelling, 1.0):
            guesses[spelling] = guess
    return guesses


def best_reading(
    normal: Restoration, changed: Mapping[int, Sequence[Part]], unread: Sequence[range], guesses: Mapping[str, Guess]
) -> Restoration:
    """The normalised text with each changed chunk written out, and each guess as its likeliest meaning."""
    if not changed and not unread:
        return normal
    text, borders = normal.text, borders_of(normal.text)
    edits, guessed = [], []
    shift = 0  # of the best reading against the normalised text
    for n, parts in changed.items():
        start, end, reading = borders[2 * n], borders[2 * n + 1], ""
        for word, is_guessed in parts:
            if is_guessed:
                guess = guesses[word]
                best, place = recased(guess[0][0], word), start + shift + len(reading)
                guessed.append(Guessed(place, place + len(best), word, guess))
                reading += best
            else:
                reading += word.lstrip(" ") if reading[-1:] in ("", " ") else word
        reading = reading.rstrip(" ")
        if reading != text[start:end]:
            edits.append(Edit(start, end, reading))
            shift += len(reading) - (end - start)
    passages = [span_of(passage, borders) for passage in unread]
    return normal.finished(edits, guessed, passages)


def recased(meant: str, written: str) -> str:
    if written.islower():
        return meant
    if meant.lower() == written.lower():
        return written
    if written.isupper():
        return meant.upper()
    return meant.capitalize() if written[0].isupper() else meant
