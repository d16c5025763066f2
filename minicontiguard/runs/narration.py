"""What a run tells the user while it trains."""

from collections.abc import Sequence

from minicontiguard.data.records import Domain
from minicontiguard.measure import learning
from minicontiguard.system.terminal import Progress, duration, say


class Narrator:
    def __init__(self, domains: Sequence[Domain]) -> None:
        self.titles = [f"{domain.name} ({n}/{len(domains)})" for n, domain in enumerate(domains, 1)]
        self.progress = Progress(len(domains))

    def within(self, moment: int, share: float) -> None:
        self.progress.update(moment + share, self.titles[moment])

    def after(self, moments: learning.Moments) -> None:
        """One line on the last of these moments."""
        record = moments[-1]
        own, mean = learning.by_domain(moments)[record["domain"]], learning.means_so_far(moments)[-1]
        change = "" if own.before is None else f"from {own.before:.1%} to {own.after:.1%}; "
        terms = ", ".join(f"{name} {value:.3f}" for name, value in record["terms"].items())
        say(f"{self.titles[len(moments) - 1]}: {change}{mean:.1%} so far; {terms}; {duration(record['seconds'])}")
