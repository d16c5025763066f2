"""Stage 1 (2): finding toxicity-relevant words in the ways that need more than a list, by a model's scores."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, pstdev

from minicontiguard.data.build.comments import Comment
from minicontiguard.data.perturb import WORD
from minicontiguard.system.terminal import Progress

Score = Callable[[list[str]], Sequence[float]]  # the probability that each text is toxic
THRESHOLD = 0.5
BATCH = 64

FEWEST_COMMENTS = 5  # for Eq. 15, under which any word that one toxic comment alone uses would score highest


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


def commonest_words(comments: Iterable[Comment], count: int) -> list[str]:
    uses = Counter(word for comment in comments for word in dict.fromkeys(comment.words))
    return [word for word, _ in uses.most_common(count)]


def toxic_alone(words: Sequence[str], scores: Scores) -> set[str]:
    return {word for word, score in zip(words, scores(words), strict=True) if score >= THRESHOLD}


def expected_drops(comments: Sequence[Comment], scores: Scores) -> dict[str, float]:
    """Eq. 14: E_w is the mean of s(t) - s(t/w) over the comments t that have the word w."""
    whole = scores([comment.text for comment in comments])
    cuts = [
        (word, before, _without(comment.text, word))
        for comment, before in zip(comments, whole, strict=True)
        for word in dict.fromkeys(comment.words)
    ]
    cut_scores = scores([text for _, _, text in cuts])
    drops = defaultdict(list)
    for (word, before, _), after in zip(cuts, cut_scores, strict=True):
        drops[word].append(before - after)
    return {word: fmean(own) for word, own in drops.items()}


def _without(text: str, word: str) -> str:
    return " ".join(WORD.sub(lambda match: "" if match[0].lower() == word else match[0], text).split())


def mutual_information(comments: Sequence[Comment]) -> dict[str, float]:
    """Eq. 15 for the toxic label c: p(w, c) / (p(w, ·) p(·, c)), counting comments. The paper takes no logarithm."""
    uses = Counter(word for comment in comments for word in set(comment.words))
    toxic_uses = Counter(word for comment in comments if comment.label for word in set(comment.words))
    toxic_share = fmean(comment.label for comment in comments)
    return {word: toxic_uses[word] / n / toxic_share for word, n in uses.items() if n >= FEWEST_COMMENTS}


def spuriously_correlated(comments: Sequence[Comment]) -> set[str]:
    information = mutual_information(comments)
    if not information:
        return set()
    threshold = fmean(information.values()) + pstdev(information.values())
    return {word for word, value in information.items() if value > threshold}
