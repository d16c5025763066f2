"""Finds the passages of a text that are in no language that the model reads.

A small network gives each chunk a log-likelihood in each language, from its hashed character n-grams, and a Viterbi
pass chooses a language for each chunk. Disguised English and ciphers count as languages. tools/languages trains it.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from safetensors.numpy import load

ENGLISH = 0  # the first of the languages
STEPS_PER_NAT = 4  # scores and costs are whole numbers of steps, so that a batch's rounding errors decide nothing
EDGE_PUNCTUATION = ".,!?;:\"'()[]*…“”„‘’«»¿¡"
LONGEST_CHUNK = 32  # characters that are looked at
BLOCK = 2048  # chunks that are scored or decoded at once
MAX_CACHED = 1 << 16
LARGE_SCRIPTS = 0x3400  # from here on, a script takes thousands of code points
GAP = "   "
WINDOW = np.arange(len(GAP) + 1)[:, None]

Evidence = tuple[bytes, int, bool]  # of a chunk: its int8 scores, its lead over English, and whether it is known


def hashed(words: Sequence[str], multipliers: np.ndarray, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Each position's buckets, for Unicode blocks, 1- to 4-grams and whole words, and each word's first position."""
    codes = np.frombuffer(GAP.join(["", *words, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.array([len(word) + len(GAP) for word in words])
    ends = lengths.cumsum()
    starts = ends - lengths
    windows = codes.take(WINDOW + np.arange(ends[-1]))  # [4, positions]
    hashes = np.einsum("cf,cp->fp", multipliers, windows)  # [5, positions]: the last character twice, then 2, 3 and 4
    last = windows[-1]
    hashes[0] = ~np.where(last < LARGE_SCRIPTS, last >> 7, last >> 11 << 7) * multipliers[-1, 0]
    hashes *= hashes >> 15 | 1
    whole_words = np.add.reduceat(hashes[-1], starts, dtype=np.uint32)
    hashes[:2, ends - 1] = multipliers[-1, :2, None] * whole_words  # in the place of a space's features
    return (hashes >> 7) % buckets, starts


def by_rows(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`. As one product it would wake numpy's threads, which then spin on the cores that torch needs."""
    return (rows[:, None] @ matrix)[:, 0]


def best_run(values: Iterable[int]) -> int:
    """The largest sum of consecutive values."""
    best = run = 0
    for value in values:
        run = run + value if run > 0 else value
        if run > best:
            best = run
    return best


def viterbi(scores: np.ndarray, entry_costs: np.ndarray, switch_cost: int) -> np.ndarray:
    """The best language for each chunk. Each passage pays its language's entry cost, and all but the first a switch."""
    totals = scores.copy()  # [chunks, languages]
    totals[0] -= entry_costs
    change_costs = entry_costs + switch_cost
    for before, total in pairwise(totals):
        total += np.maximum(before, before[before.argmax()] - change_costs)
    path, best = totals.argmax(axis=1), totals.max(axis=1)
    for n in reversed(range(len(path) - 1)):
        if totals[n, path[n + 1]] >= best[n] - change_costs[path[n + 1]]:
            path[n] = path[n + 1]
    return path


class Identifier:
    """English is always read. If one of the `languages` is new to it, any passage may be that: only ciphers count."""

    def __init__(self, content: bytes, languages: Sequence[str], known: Container[str]) -> None:
        tensors = load(content)
        codes = [name.partition("-")[0] for name in tensors["names"].tobytes().decode().split()]
        read = {"en", "zxx", *languages} if set(languages) <= set(codes) else set(codes) - {"cipher"}
        is_read = np.array([code in read for code in codes])
        order = np.argsort(~is_read, kind="stable")
        self.first_unread = int(is_read.sum())
        self.entry_costs = np.where(is_read, tensors["read_costs"], tensors["unread_costs"])[order]
        self.least_cost = int(self.entry_costs[self.first_unread :].min())
        self.switch_cost = int(tensors["switch_cost"])
        packed = tensors["embeddings"]  # two signed 4-bit numbers in a byte
        self.embeddings = np.hstack([packed >> 4, packed << 4 >> 4])
        floats = {name: each.astype(np.float32) for name, each in tensors.items() if each.dtype.kind == "f"}
        self.weights = tensors | floats
        self.loans = np.ascontiguousarray(self.weights["loans"][:, order])
        self.lower_case = tensors["lower_case"].tobytes().decode("utf-16-le")
        self.known = known
        self.cache: dict[str, Evidence] = {}

    def unread(self, texts: Sequence[Sequence[str]]) -> list[list[range]]:
        """For each text, given as its chunks, the ranges of chunks that cannot be read."""
        found: list[list[range]] = [[] for _ in texts]
        for blocks in _batches(texts):
            if len(self.cache) >= MAX_CACHED:
                self.cache = {}
            cache = self.cache  # another thread may replace it
            if new := list({chunk for _, _, chunks in blocks for chunk in chunks if chunk not in cache}):
                cache.update(zip(new, self._evidence(new), strict=True))
            for n, offset, chunks in blocks:
                for passage in self._passages(*zip(*map(cache.__getitem__, chunks), strict=True)):
                    start, stop = offset + passage.start, offset + passage.stop
                    if found[n] and found[n][-1].stop == start:
                        start = found[n].pop().start
                    found[n].append(range(start, stop))
        return found

    def _evidence(self, chunks: Sequence[str]) -> Iterable[Evidence]:
        weights = self.weights
        written = [chunk.strip(EDGE_PUNCTUATION) or chunk for chunk in chunks]
        words = [word.translate(self.lower_case) for word in written]
        is_known = [word in self.known for word in words]
        capitals = [(a[:1] != b[:1]) + (a[1:] != b[1:]) for a, b in zip(written, words, strict=True)]

        features, starts = hashed(words, weights["multipliers"], len(self.embeddings))
        by_position = self.embeddings.take(features, axis=0).sum(axis=0, dtype=np.int8)  # [positions, width]
        sums = np.add.reduceat(by_position, starts, dtype=np.int16)
        pooled = sums / np.sqrt([len(word) + len(GAP) for word in words], dtype=np.float32)[:, None]
        hidden = np.maximum(by_rows(pooled, weights["hidden"]) + weights["hidden_bias"], 0)
        logits = by_rows(hidden, weights["output"]) + weights["output_bias"]  # [chunks, languages]
        likelihoods = np.exp(logits - logits.max(axis=1, keepdims=True))
        likelihoods *= likelihoods > weights["least_likelihood"]
        likelihoods[:, ENGLISH] += weights["known_likelihood"] * is_known
        with_loans = np.log(by_rows(likelihoods, self.loans))  # a text in one language has words from others
        scores = np.rint(with_loans * weights["steps_by_capitals"].take(capitals)[:, None]).astype(np.int8)
        return zip(map(np.ndarray.tobytes, scores), self._leads(scores, ENGLISH), is_known, strict=True)

    def _leads(self, scores: np.ndarray, language: int) -> list[int]:
        """By how much each chunk's likeliest unread language is ahead of this one."""
        return np.subtract(scores[:, self.first_unread :].max(axis=1), scores[:, language], dtype=int).tolist()

    def _may_lose(self, leads: Sequence[int], entry_cost: int) -> bool:
        """Whether an unread language may win the whole text, or a passage of it, from the one with that cost."""
        return sum(leads) > self.least_cost - entry_cost or best_run(leads) > self.least_cost + self.switch_cost

    def _passages(self, rows: Sequence[bytes], leads: Sequence[int], is_known: Sequence[bool]) -> list[range]:
        if all(is_known) or not self._may_lose(leads, 0):
            return []
        scores = np.frombuffer(b"".join(rows), np.int8).reshape(len(rows), -1).astype(np.int32)
        main = int((scores.sum(axis=0) - self.entry_costs)[: self.first_unread].argmax())
        if not self._may_lose(self._leads(scores, main), int(self.entry_costs[main])):
            return []
        path = viterbi(scores, self.entry_costs, self.switch_cost)

        # A word that is much likelier in a language that is read stays in view, as does a plausible word beside it.
        lead_of_read = scores[:, : self.first_unread].max(axis=1) - scores[np.arange(len(path)), path]
        margins = np.where(is_known, self.weights["known_margin"], self.weights["margin"])
        in_view = (path < self.first_unread) | (lead_of_read >= margins)
        in_view |= np.convolve(in_view, [True, True, True])[1:-1] & ((lead_of_read >= 0) | is_known)
        runs = [list(run) for seen, run in groupby(range(len(path)), in_view.tolist().__getitem__) if not seen]
        return [range(run[0], run[-1] + 1) for run in runs if not all(is_known[n] for n in run)]


def _batches(texts: Sequence[Sequence[str]]) -> Iterator[list[tuple[int, int, list[str]]]]:
    """Blocks of chunks, each with its text's number and its place in that, about BLOCK chunks at a time."""
    blocks, size = [], 0
    for n, text in enumerate(texts):
        for offset in range(0, len(text), BLOCK):
            chunks = [chunk[:LONGEST_CHUNK] for chunk in text[offset : offset + BLOCK]]
            blocks.append((n, offset, chunks))
            size += len(chunks)
            if size >= BLOCK:
                yield blocks
                blocks, size = [], 0
    yield blocks
