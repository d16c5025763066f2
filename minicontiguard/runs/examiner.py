"""Testing a detector between the moments of its run, in a way that leaves no trace in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from minicontiguard.data.records import FINE_LABELS, Domain, Example
from minicontiguard.detector import Detector
from minicontiguard.measure.evaluation import sample, sampled_accuracies
from minicontiguard.runs.extras import Extras

SHORT = 60  # characters of a comment that is quick to read
GRAVE = [FINE_LABELS.index(name) for name in ("severe_toxic", "threat", "identity_hate")]


@dataclass(frozen=True)
class Examiner:
    """Its findings join each moment's record, so that a checkpoint keeps them."""

    domains: Sequence[Domain]
    size: int  # test texts a domain
    extras: Extras

    def before(self, moment: int, detector: Detector) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if self.extras.ahead and moment == 0:
            found["untrained"] = sampled_accuracies(detector, self.domains, self.size)
        if self.extras.examples:
            found["example_before"] = judged(detector, example_of(self.domains[moment]))
        return found

    def after(self, moment: int, detector: Detector) -> dict[str, Any]:
        met, to_come = self.domains[: moment + 1], self.domains[moment + 1 :]
        found: dict[str, Any] = {"accuracy": sampled_accuracies(detector, met, self.size)}
        if self.extras.ahead:
            found["ahead"] = sampled_accuracies(detector, to_come, self.size)
        if self.extras.examples:
            found["example_after"] = judged(detector, example_of(self.domains[moment]))
        return found


def example_of(domain: Domain) -> Example:
    """The first short, disguised insult in a fixed shuffle of the test split. No score has a say."""

    def shortcomings(example: Example) -> tuple[bool, ...]:
        is_grave = any(example.fine[column] for column in GRAVE)
        is_long = len(example.original or example.text) > SHORT
        return not example.label, example.text == example.original, is_grave, is_long

    return min((domain.test[n] for n in sample(domain, len(domain.test))), key=shortcomings)


def judged(detector: Detector, example: Example) -> dict[str, Any]:
    return {"read": detector.reader.restore(example.text).text, "score": detector.score([example.text])[0]}
