"""What each loss term is, and what it should do in a healthy run. Equation numbers are ContiGuard's."""

import math
from collections.abc import Mapping
from typing import Any

MEANINGS = {
    "cls": "is the error on toxic or harmless. It should fall, and rise for a moment when a hard disguise arrives.",
    "fine": "is the error on the finer labels, such as threat and insult. It should fall.",
    "spans": "is the error on which words offend. It should fall.",
    "early": "is how far the early exit is from the last layer. It should fall, though not to zero.",
    "more": "(Eq. 10) asks for the right verdict even when the features' signs are flipped. It should fall.",
    "less": "(Eq. 11) asks for a verdict of 50:50 from the masked features alone. Its minimum is ln 2 = 0.693, and "
    "it should sit there from the start, because the mask picks features that hardly move the verdict.",
    "masked": "is not a loss, but the share of the features that the mask (Eq. 9) picks. It should be neither 0 nor 1.",
    "align": "(Eq. 12) asks each remembered text to stay nearest its own old features, among all M memories. It "
    "cannot go much below ln M - 1, so it should rise with that column as the memory grows.",
    "distil": "is how far the verdicts are from the previous moment's. It should stay level, above zero.",
    "features": "is how far the features have moved since the previous moment. It should stay small.",
    "pull": "is how far the weights that earlier domains need have moved. It should stay small.",
    "selector": "is the error in telling which domain a text is from. It should be small if the domains look unlike.",
    "replay": "is the classifier's error on the memory. It rises as each domain adds two classes.",
    "prototype": "is the nearest prototype's error on the memory. It rises as each domain adds two classes.",
    "margin": "is how far a memory's own prototype is from leading the others clearly. It should stay small.",
    "focal": "is how far the old classes' probabilities have moved on hard texts. It should stay small.",
}


def alignment_reference(memories: int) -> float:
    """Eq. 12 where a memory has a cosine of 1 with its own old features, and of about 0 with the others'."""
    return math.log(memories) - 1


def meaning(term: str, settings: Mapping[str, Any]) -> str | None:
    """One line, to follow the term's name. A method from outside may have terms that we do not know."""
    if term in MEANINGS and settings.get(f"{term}_weight") == 0:
        return f"{MEANINGS[term]} Its weight is 0 in this run, so it is measured but not trained on."
    return MEANINGS.get(term)
