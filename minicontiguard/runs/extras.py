"""What a run may do for its report alone. None of it changes the detector, so none is part of the run's identity."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Extras:
    ahead: bool = False  # score the domains that are still to come too, from before the first moment on
    examples: bool = False  # quote one test text of each domain
    control: bool = False  # train plain fine-tuning on the same data


NO_EXTRAS = Extras()
