"""What a user can choose about a benchmark. The command's flags derive from these fields."""

from dataclasses import dataclass, field, fields
from typing import Any

from minicontiguard.errors import UserError

SMALLEST_SIZE = 10  # five pairs are the fewest that a 6:1:3 split leaves in every part
MOST = 10**9


def _setting(default: float, about: str, low: float = 0, high: float = MOST) -> Any:
    return field(default=default, metadata={"help": about, "range": (low, high)})


@dataclass(frozen=True)
class Settings:
    size: int = _setting(200, "rows in each domain, half of them toxic; fewer if the file has too few", SMALLEST_SIZE)
    candidates: int = _setting(2, "comments that may be attacked for each row, until one fools the detector", 1, 100)
    rate: float = _setting(0.2, "chance of also perturbing a word that was not selected", high=1)
    tries: int = _setting(5, "attempts to fool the detector with each comment", 1, 100)
    level: bool = _setting(True, "disguise harmless comments as heavily as toxic ones", high=1)
    longest: int = _setting(
        200, "leave out comments of more words than this, or of 20 times as many characters", 1, 5000
    )
    vocabulary: int = _setting(5000, "how many of the commonest words to score alone; the toxic ones are selected")
    sample: int = _setting(100, "comments on which the effect of removing each word is measured (Eq. 14)")
    min_drop: float = _setting(0.0, "select a word if removing it lowers the mean score by more than this", high=1)
    introductions: int = _setting(50, "introductions for `authorize` to ask an LLM for, if one is named", 1, 100_000)
    seed: int = _setting(0, "the same seed, file and models give the same benchmark", high=2**63)

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, (low, high) = getattr(self, spec.name), spec.metadata["range"]
            if not low <= value <= high:
                raise UserError(f"--{spec.name.replace('_', '-')} is {value}; choose from {low:,} to {high:,}")
        if self.size % 2:
            raise UserError(f"--size is {self.size}; choose an even one, since half of the rows are toxic")
