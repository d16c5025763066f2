"""What every reader returns and the trainer consumes."""

from dataclasses import dataclass

DOMAINS = ("insert", "repeat", "swap", "remove", "homoglyph", "maskword", "abbr", "authorize", "distractor")
FINE_LABELS = ("severe_toxic", "obscene", "threat", "insult", "identity_hate")
SPLITS = ("train", "valid", "test")


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: int  # 1 is toxic
    original: str | None = None  # the text before it was disguised, where the data has it
    fine: tuple[int | None, ...] = (None,) * len(FINE_LABELS)  # in the order of FINE_LABELS; None is unknown
    hate_only: bool = False  # labelled 0 by raters who looked for hate alone, though it may be other abuse
    spans: tuple[tuple[int, int], ...] | None = None  # the offending parts of `text`, where the data marks them

    @property
    def is_harmless(self) -> bool:
        return not self.label and not self.hate_only


@dataclass(frozen=True)
class Domain:
    """One kind of evasion: the paper's D_p."""

    name: str
    train: list[Example]
    valid: list[Example]
    test: list[Example]


@dataclass(frozen=True)
class Dataset:
    domains: list[Domain]  # in the order in which they are to be learnt
    notes: list[str]  # what the data is and how it was split; printed, and kept beside every figure
    together: bool = False  # whether the domains are platforms to learn in one moment, and not evasions in turn
