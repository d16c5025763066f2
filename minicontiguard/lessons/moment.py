"""A lesson as a moment of ContiGuard, with three departures that keep it from wearing away what the model knew.

Only the embeddings of the lesson's own tokens learn, so the network scores any other text exactly as before. Each is
pulled back towards where it was, as in EWC. And each replayed text is held to the answers that the parent gave it, as
in Dark Experience Replay (Buzzega et al., 2020).

Shapes: M replayed texts, B in a batch, whose first ones are new, T tokens in the longest.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.detector import Detector
from minicontiguard.methods.base import Losses, Phase
from minicontiguard.methods.contiguard import ContiGuard
from minicontiguard.methods.supervision import distillation, finer
from minicontiguard.network.batches import Batch
from minicontiguard.network.bert import Bert
from minicontiguard.network.mixtures import Mixture
from minicontiguard.network.model import Output
from minicontiguard.network.samples import LabelledBatch, Sample
from minicontiguard.network.windows import Window
from minicontiguard.records import FINE_LABELS, Domain, Example

# The embeddings that a lesson changes, and how fast. An id is a word piece's, or -1 - n for row n of the own words

# What an embedding has learnt so far counts for its uses in so many ordinary texts, and for a few more.
ORDINARY_TEXTS, FEW_MORE = 150_000, 9
LEAST_WEIGHT = 0.4  # in a mixture, for an embedding to count as used
ENOUGH_USES = 10  # to replay an embedding in. One with fewer is replayed less, or it would learn them by heart


class Rows:
    """Some rows of a table of embeddings, each of which learns at its own pace. The others stay exactly as they are."""

    def __init__(self, table: nn.Embedding, paces: Mapping[int, float]) -> None:
        self.table, table.sparse = table.requires_grad_(), True
        self.numbers = torch.tensor(list(paces), dtype=torch.long)
        self.paces = torch.tensor(list(paces.values()))[:, None]
        self.before = table.weight.data[self.numbers]
        self.change = torch.zeros_like(self.before, requires_grad=True)  # which the optimiser is given

    def strain(self) -> Tensor:
        """How far the rows have moved, squared, each weighted by its earlier evidence against the lesson's."""
        moves, earlier_against_new = self.paces * self.change, (1 - self.paces) / self.paces
        return (earlier_against_new * moves.square()).sum()

    def take_gradient(self) -> None:
        if (gradient := self.table.weight.grad) is not None:
            self.change.backward(self.paces * gradient.index_select(0, self.numbers).to_dense())  # added to strain's
            self.table.weight.grad = None

    def store(self) -> None:
        self.table.weight.data[self.numbers] = self.before + self.paces * self.change.data


def learning_rows(encoder: Bert, paces: Mapping[int, float]) -> list[Rows]:
    rows = [Rows(encoder.words, {n: pace for n, pace in paces.items() if n >= 0})]
    if encoder.own:
        rows.append(Rows(encoder.own, {-1 - n: pace for n, pace in paces.items() if n < 0}))
    return rows


def paces_of(taught: Sequence[Sample], book: Sequence[Sample], ordinary: Sequence[Sample]) -> dict[int, float]:
    """The lesson's share of all the evidence on each of its embeddings: most for a new word, and none for "the"."""
    uses, book_uses, ordinary_uses = map(uses_in, (taught, book, ordinary))
    earlier = {n: FEW_MORE + book_uses[n] + ORDINARY_TEXTS * ordinary_uses[n] / len(ordinary) for n in uses}
    return {n: uses[n] / (uses[n] + earlier[n]) for n in sorted(uses)}


def uses_in(samples: Sequence[Sample]) -> Counter[int]:
    return Counter(n for sample in samples for n in ids_in(sample))


def affected(count: int, samples: Sequence[Sample], paces: Mapping[int, float], rng: random.Random) -> list[Sample]:
    """So many draws from the samples that have an embedding which learns, the more often the faster it does."""
    having = defaultdict(list)
    for sample in samples:
        for n in ids_in(sample) & paces.keys():
            having[n].append(sample)
    ids = sorted(having)
    weights = [paces[n] * min(len(having[n]), ENOUGH_USES) for n in ids]
    return [rng.choice(having[n]) for n in rng.choices(ids, weights, k=count)] if ids else []


def ids_in(sample: Sample) -> set[int]:
    """Without a guess's long shots. A word with an embedding of its own leaves its pieces to other words."""
    found = set()
    for token in sample.window.ids[1:-1]:
        parts = zip(*token, strict=True) if isinstance(token, Mixture) else [(token, 1.0)]
        ids = [n for n, weight in parts if weight >= LEAST_WEIGHT]
        found.update([n for n in ids if n < 0] or ids)
    return found


# The moment

LEAST_COPIES = 4  # of each row in a pass
LEAST_REPLAYED = 300  # draws from the book, and as many from ordinary text
CONTRASTS_FOR_EACH = 4  # of those, at most
BOOK_MARGIN = 2.0  # how far the logit of a row of the book is held on the side of its label, at least
KEEP_WEIGHT = 0.8  # of the replayed texts, against the new ones
STRAIN_WEIGHT = 0.003  # so that a word which merely stands in a taught row moves no further than that row needs
FINE_RATE = 1e-3


class Syllabus(NamedTuple):
    taught: list[Example]  # the rows that the detector has yet to learn
    causes: list[Example]  # the part of each whose embeddings learn
    variants: list[Example]  # more sentences like them
    finer: list[Example]  # the rows with finer labels
    book: list[Sample]  # to replay: every other row that a person has labelled,
    contrasts: list[Sample]  # other uses of what the lesson is about,
    ordinary: list[Sample]  # and text on every subject


class LessonMoment(ContiGuard):
    detector: Detector
    syllabus: Callable[[], Syllabus | None]  # asked once the restorer has learnt, which may leave nothing to teach
    rows: Sequence[Rows] = ()

    def phases(self, domain: Domain) -> Iterator[Phase]:
        syllabus = self.syllabus()
        if syllabus and syllabus.taught:
            yield self.phase_of_embeddings(syllabus)
            self.store_embeddings()
        if syllabus and syllabus.finer:
            yield self.phase_of_finer_labels(syllabus)

    # The verdicts

    def phase_of_embeddings(self, syllabus: Syllabus) -> Phase:
        taught, causes, variants, _, book, contrasts, ordinary = syllabus
        paces = paces_of(self.context.prepare(causes), book, ordinary)
        self.rows = learning_rows(self.model.requires_grad_(False).encoder, paces)

        count = max(LEAST_REPLAYED, len(contrasts) // CONTRASTS_FOR_EACH)
        book, ordinary = (affected(count, samples, paces, self.context.rng) for samples in (book, ordinary))
        replay = self.remembered(book, contrasts + ordinary)
        copies = max(LEAST_COPIES, len(variants) // len(taught))
        parameters = [rows.change for rows in self.rows]
        return Phase(copies * taught + variants, (), replay, self.options.replay, parameters, counterfactuals=False)

    def remembered(self, book: list[Sample], others: list[Sample]) -> list[Sample]:
        """The samples, each under the verdict that it is held to. Their answers are kept for the loss."""
        replay = book + others
        if not replay:
            return []
        sizes = [self.model.width, 1 + len(FINE_LABELS), self.window]
        self.f_old, self.old_logits, self.old_evidence = self.over(replay, self.answers).split(sizes, 1)

        windows = [sample.window for sample in replay]
        logits = calibrated(self.detector, self.old_logits[:, 0], windows)
        signs = torch.tensor([2 * sample.example.label - 1 for sample in book] + [0] * len(others))
        shifts = signs * F.relu(BOOK_MARGIN - signs * logits)
        self.old_logits[:, 0] += shifts / self.detector.calibration.weights[0]
        verdicts = (logits + shifts > 0).tolist()
        return [Sample(Example(each.text, int(toxic)), each) for each, toxic in zip(windows, verdicts, strict=True)]

    @property
    def window(self) -> int:
        return self.detector.reader.windower.settings.size

    def answers(self, batch: Batch) -> Tensor:
        """Each window's features, logits and tokens' evidence, side by side."""
        f, logits, evidence, _ = self.model.output(batch, with_early=False)
        evidence = f.new_zeros(len(f), 0) if evidence is None else evidence
        return torch.cat([f, logits, F.pad(evidence, (0, self.window - evidence.shape[1]))], 1)

    def loss(self, batch: LabelledBatch) -> Losses:
        """ContiGuard's terms, with L_cls on the new texts alone, and on their scores as they will be calibrated."""
        self.store_embeddings()
        output, new = self.model.output(batch), len(batch.labels) - len(batch.replayed)
        terms = self.terms(output, batch)
        logits = calibrated(self.detector, output.logits[:new, 0], batch.windows[:new])
        terms["cls"] = F.binary_cross_entropy_with_logits(logits, batch.labels[:new].float())
        terms["strain"] = torch.stack([rows.strain() for rows in self.rows]).sum()
        if len(batch.replayed):
            terms["keep"] = self.departure(output, batch, new)
        return terms

    def weights(self) -> dict[str, float]:
        return super().weights() | {"keep": KEEP_WEIGHT, "strain": STRAIN_WEIGHT}

    def departure(self, output: Output, batch: LabelledBatch, new: int) -> Tensor:
        """Of the replayed texts' answers from those that they are held to."""
        evidence = old_evidence = None
        if output.evidence is not None:
            evidence = output.evidence[new:]
            old_evidence = F.pad(self.old_evidence[batch.replayed], (0, evidence.shape[1] - self.window))
        now = Output(output.f[new:], output.logits[new:], evidence)
        before = Output(self.f_old[batch.replayed], self.old_logits[batch.replayed], old_evidence)
        return distillation(now, before, batch.tokens.inner()[new:])

    def adjust_gradients(self) -> None:
        for rows in self.rows:
            rows.take_gradient()

    def store_embeddings(self) -> None:
        for rows in self.rows:
            rows.store()

    # The finer labels

    def phase_of_finer_labels(self, syllabus: Syllabus) -> Phase:
        """They have layers of their own, which take no part in the score. Our sentences are replayed under theirs."""
        model = self.model.requires_grad_(False)
        layers = [model.fine, model.early_fine] if model.architecture.exit_layer else [model.fine]
        parameters = [weight for layer in layers for weight in layer.requires_grad_().parameters()]

        def loss(batch: LabelledBatch) -> Losses:
            output = model.output(batch)
            heads = [output, *output.early]
            return {"fine": torch.stack([finer(head.logits[:, 1:], batch.labels, batch.fine) for head in heads]).sum()}

        replay = [sample for sample in syllabus.book + syllabus.ordinary if has_finer_labels(sample.example)]
        per_step = self.options.replay
        return Phase(syllabus.finer, (), replay, per_step, parameters, loss, rate=FINE_RATE, counterfactuals=False)


def has_finer_labels(example: Example) -> bool:
    return bool(example.label) and any(value is not None for value in example.fine)


def calibrated(detector: Detector, network_logits: Tensor, windows: Sequence[Window]) -> Tensor:
    """[B]: the logit of each window's score, with the n-gram model's say in it."""
    weights, bias = detector.calibration.weights, detector.calibration.bias
    logits = weights[0] * network_logits + bias
    if detector.ngrams:
        ngram_logits = detector.ngrams.logits([window.text for window in windows])
        logits = logits + weights[1] * torch.from_numpy(ngram_logits).float()
    return logits
