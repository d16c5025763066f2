"""A model's scores, which are what a build spends its time on."""

from collections.abc import Callable, Sequence

from minicontiguard.system.terminal import Progress

Score = Callable[[list[str]], Sequence[float]]  # the probability that each text is toxic
THRESHOLD = 0.5
BATCH = 64


class Scores:
    """Asks in batches of like length, never for one text twice, and shows how long a task has left."""

    def __init__(self, score: Score) -> None:
        self.score = score
        self.known: dict[str, float] = {}
        self.begin("scoring", 0)

    def begin(self, task: str, most: int) -> None:
        """Start on a task that asks for, or skips, this many scores in all."""
        self.task, self.progress, self.done = task, Progress(most), 0

    def skip(self, count: int) -> None:
        """Some of the task's scores turn out not to be needed."""
        self.done += count

    def __call__(self, texts: Sequence[str]) -> list[float]:
        unscored = dict.fromkeys(text for text in texts if text not in self.known)
        new = sorted(unscored, key=len, reverse=True)
        self.skip(len(texts) - len(new))
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            self.known.update(zip(batch, self.score(batch), strict=True))
            self.done += len(batch)
            if self.progress.total:
                self.progress.update(self.done, self.task)
        return [self.known[text] for text in texts]
