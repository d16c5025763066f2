"""Parting a text into passages, each under one hypothesis about its language: a hidden Markov model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from minicontiguard.restore.language.evidence import CIPHER, ENGLISH, OTHER_SCRIPT
from minicontiguard.restore.language.settings import LanguageSettings
from minicontiguard.restore.restoration import Span


def likeliest_hypotheses(evidence: np.ndarray, settings: LanguageSettings) -> list[int]:
    """For each chunk, the hypothesis on the best path. `evidence` is of shape [chunk, hypothesis]."""
    passage_costs = np.full(evidence.shape[1], settings.passage_cost)
    passage_costs[ENGLISH] = 0.0
    passage_costs[CIPHER] = settings.cipher_passage_cost
    passage_costs[OTHER_SCRIPT] = settings.script_passage_cost
    if (best_single_passages(evidence, settings.switch_cost) <= passage_costs).all():
        return [ENGLISH] * len(evidence)  # as in most texts, and found without a loop over the chunks
    return viterbi(evidence, passage_costs, settings.switch_cost)


def best_single_passages(evidence: np.ndarray, switch_cost: float) -> np.ndarray:
    """For each hypothesis, the most evidence in one run of chunks, less the switches from and back to English."""
    after = evidence.cumsum(axis=0)
    before = after - evidence
    before[1:] += switch_cost
    after[:-1] -= switch_cost
    return (after - np.minimum.accumulate(before)).max(axis=0)


def viterbi(evidence: np.ndarray, passage_costs: np.ndarray, switch_cost: float) -> list[int]:
    """A switch costs the same from any hypothesis, so it always comes from the one that is in the lead."""
    scores = evidence[0] - passage_costs
    leaders, switched = [], []
    for row in evidence[1:]:
        leader = int(scores.argmax())
        by_switching = scores[leader] - switch_cost - passage_costs
        leaders.append(leader)
        switched.append(by_switching > scores)
        scores = np.maximum(scores, by_switching) + row

    path = [int(scores.argmax())]
    for leader, came_by_switch in zip(reversed(leaders), reversed(switched), strict=True):
        path.append(leader if came_by_switch[path[-1]] else path[-1])
    return path[::-1]


def runs(flags: Sequence[bool]) -> Iterator[Span]:
    """The start and end of each run of true flags."""
    start = 0
    for flag, run in groupby(flags):
        end = start + len(list(run))
        if flag:
            yield start, end
        start = end
