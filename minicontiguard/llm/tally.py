"""Counting what became of the questions put to an LLM."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

OUTCOMES = ("cached", "answered", "refused", "failed", "skipped")


@dataclass
class Tally:
    """A question counts once in each batch that holds it."""

    cached: int = 0  # answered by an earlier call
    answered: int = 0
    refused: int = 0  # by the model or the server, now or earlier
    failed: int = 0  # the call did not finish, or its reply was of no use
    skipped: int = 0  # blank, too long, or not in the cache while there is no endpoint
    tokens: int = 0
    reasons: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter), compare=False)

    @property
    def any_answer(self) -> bool:
        return self.cached + self.answered > 0

    def add(self, outcome: str, reason: str = "", count: int = 1) -> None:
        setattr(self, outcome, getattr(self, outcome) + count)
        if reason:
            self.reasons[outcome][reason] += count

    def describe(self, outcome: str) -> str:
        """Such as "3 failed (ran out of tokens: 2; came back empty: 1)"."""
        counted = f"{getattr(self, outcome):,} {outcome}"
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in self.reasons[outcome].most_common())
        return f"{counted} ({reasons})" if reasons else counted

    def summary(self) -> str:
        return f"LLM: {', '.join(map(self.describe, OUTCOMES))}, {self.tokens:,} tokens"
