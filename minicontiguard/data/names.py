"""Matching the domains that a user asks for to those that a source has."""

from collections.abc import Iterable, Sequence

from minicontiguard.errors import UserError
from minicontiguard.records import DOMAINS

SHORT_NAMES = {
    "insert": ("ins", "insertion"),
    "repeat": ("rep", "repetition"),
    "remove": ("mv", "rm", "removal"),
    "homoglyph": ("homo",),
    "maskword": ("mask",),
    "abbr": ("abbrev", "abbreviation"),
    "authorize": ("auth", "authorise", "authorization"),
    "distractor": ("dis", "distract"),
}


def canonical(name: str) -> str:
    """DynEscape's name for a domain, given any of the papers' names for it. Other names only lose their case."""
    name = name.strip().lower()
    return next((domain for domain, short in SHORT_NAMES.items() if name in short), name)


def choose(names: Sequence[str] | None, available: Iterable[str]) -> list[str]:
    """The source's own names for the domains asked for. None is all: the benchmark's in its order, then the rest."""
    rank = {domain: index for index, domain in enumerate(DOMAINS)}
    available = sorted(available, key=lambda name: rank.get(canonical(name), len(rank)))
    if names is None:
        return available
    listing = ", ".join(available[:30]) + (", …" if len(available) > 30 else "")
    if not names:
        raise UserError(f"no domain is named; choose from {listing}")
    by_canonical = {canonical(name): name for name in available}
    by_spelling = {name.lower(): name for name in available}
    chosen: list[str] = []
    for name in names:
        match = by_spelling.get(name.strip().lower()) or by_canonical.get(canonical(name))
        if match is None:
            raise UserError(f"the data has no domain '{name}'; choose from {listing}")
        if match in chosen:
            raise UserError(f"the domain '{match}' is named twice; name each one once")
        chosen.append(match)
    return chosen
