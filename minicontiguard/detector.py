"""Text in, assessment out, in one straight line: restore, cut, encode, combine."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from minicontiguard.assessment import THRESHOLD, Assessment, Span, merged
from minicontiguard.errors import UserError
from minicontiguard.folder.manifest import PREDICTOR
from minicontiguard.folder.saved import SavedModel, model_folder, restorer_files
from minicontiguard.network.architecture import Engine
from minicontiguard.network.calibration import Calibration, sigmoid
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.engines import LIGHTEST, load_engine
from minicontiguard.network.ngrams import NgramModel
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reader, Reading, batched, collector_paused
from minicontiguard.records import FINE_LABELS
from minicontiguard.system.files import require_new_folder
from minicontiguard.system.workers import parallel_map
from minicontiguard.terms import Terms

if TYPE_CHECKING:
    from minicontiguard.network.model import Model

__all__ = ["THRESHOLD", "Assessment", "Detector", "Enriches", "Span"]

NOTHING_TOXIC = (0.0,) * (1 + len(FINE_LABELS))  # the probabilities of a text with nothing to read
ABUSE = ("insult", "threat", "identity_hate")  # the finer labels that attack someone


class Enriches(Protocol):
    """A source of the paper's auxiliary text, such as `enrichment.Enricher`."""

    @property
    def name(self) -> str: ...

    def __call__(self, texts: Sequence[str]) -> list[str | None]: ...


class Encoded(NamedTuple):
    """Of W windows, the longest of T tokens."""

    views: np.ndarray  # [W, 1 or 2]: the logit of toxicity by the network, and by the n-gram model if there is one
    fine: np.ndarray  # [W, 5]: the logit of each finer label, given toxicity
    evidence: np.ndarray  # [W, T]: each token's own logit of toxicity


@dataclass
class Detector:
    """Scoring changes nothing that affects a result, so threads may share one."""

    reader: Reader
    engine: Engine
    early_exit: EarlyExit | None
    ngrams: NgramModel | None
    calibration: Calibration
    labels: list[str] = field(default_factory=list)  # the finer labels that it has learnt
    own_thresholds: dict[str, float] = field(default_factory=lambda: {"toxic": THRESHOLD})  # see `thresholds`
    languages: list[str] = field(default_factory=lambda: ["en"])
    gate_trained: bool = False
    enricher: Enriches | None = None
    ask_within: float = 0.5  # the enricher is asked about texts whose score without it is this near to one half
    allow_swearing: bool = False  # if so, a score is the probability of abuse, and mere profanity is none
    source: "Source | None" = None  # none while it is in training

    def score(self, texts: Iterable[str], workers: int | None = 1) -> list[float]:
        """The probability that each text is toxic."""
        return [assessment.score for assessment in self.assess(texts, finer=False, workers=workers)]

    def mask(self, texts: Iterable[str]) -> list[str]:
        """Each text with its offending spans hidden, and all else as it was written."""
        masked: list[str] = []
        for some in batched(texts):
            masked += map(Assessment.masked, self.assess(some), some)
        return masked

    def assess(self, texts: Iterable[str], finer: bool = True, workers: int | None = 1) -> Iterator[Assessment]:
        """Each text's score and, if `finer`, its finer labels and spans. `texts` is read lazily, so it may be a stream.

        `workers` is how many processes share the work. With None, a long job takes the cores that pay.
        """
        batches = batched(texts)
        if self.enricher or not self.source or self.source.device != "cpu":  # these stay in this process
            read = self.reader.read_all if finer else self.reader.read_for_scores
            for some, readings in parallel_map(read, batches, workers):
                yield from self.assess_readings(some, readings, finer)
        else:
            for _, assessments in parallel_map(partial(self.assess_batch, finer=finer), batches, workers):
                yield from assessments

    # The path from text to score

    def assess_batch(self, texts: Sequence[str], finer: bool) -> list[Assessment]:
        """Restore each text and cut it into windows, then go on."""
        with collector_paused():
            return self.assess_readings(texts, self.reader.read_all(texts), finer)

    def assess_readings(self, texts: Sequence[str], readings: Sequence[Reading], finer: bool) -> list[Assessment]:
        if self.enricher:
            readings = self.enrich(texts, readings, self.enricher)
        windows = [window for reading in readings for window in reading.windows]
        encoded = self.encode(windows)
        probabilities = self.calibrate(encoded, readings)

        assessments = []
        first_windows = accumulate((len(reading.windows) for reading in readings), initial=0)
        by_window = probabilities.tolist()
        for text, reading, first in zip(texts, readings, first_windows, strict=False):
            own = slice(first, first + len(reading.windows))
            assessments.append(self.combine(text, reading, by_window[own], encoded.evidence[own], finer))
        return assessments

    def enrich(self, texts: Sequence[str], readings: Sequence[Reading], enricher: Enriches) -> list[Reading]:
        """The readings, with auxiliary text for those that are worth asking about."""
        asked = [n for n, reading in enumerate(readings) if reading.windows]
        if self.ask_within < 0.5:
            unaided = replace(self, enricher=None).assess_readings(texts, readings, finer=False)
            asked = [n for n in asked if abs(unaided[n].score - 0.5) <= self.ask_within]
        enriched = list(readings)
        for n, answer in zip(asked, enricher([texts[n] for n in asked]), strict=True):
            enriched[n] = self.reader.with_auxiliary(readings[n], answer)
        return enriched

    def encode(self, windows: Sequence[Window]) -> Encoded:
        if not windows:
            return Encoded(*(np.zeros((0, size)) for size in (len(self.calibration.weights), len(FINE_LABELS), 0)))
        logits, evidence, _ = self.engine(windows, self.early_exit)
        views = logits[:, :1]
        if self.ngrams:
            views = np.column_stack([views, self.ngrams.logits([window.text for window in windows])])
        return Encoded(views, logits[:, 1:], evidence)

    def calibrate(self, encoded: Encoded, readings: Sequence[Reading]) -> np.ndarray:
        """[W, 1 + 5]: each window's probability of toxicity, then of each finer label, which cannot exceed it."""
        counts = np.array([len(reading.windows) for reading in readings], int)
        logits = self.calibration.logits(encoded.views, counts.repeat(counts))
        if not (np.isfinite(logits).all() and np.isfinite(encoded.fine).all()):
            raise UserError("the model gave a score that is not a number; copy its folder again, or train it again")
        toxic, fine = sigmoid(logits), sigmoid(encoded.fine)
        if self.allow_swearing:
            toxic = toxic * (1 - mere_swearing(fine))
        return np.column_stack([toxic, toxic[:, None] * fine])

    def combine(
        self, text: str, reading: Reading, by_window: list[list[float]], evidence: np.ndarray, finer: bool
    ) -> Assessment:
        """A text is as bad as its worst window, so padding averages nothing away."""
        by_label = zip(NOTHING_TOXIC, *by_window, strict=True)
        score, *fine = map(max, by_label)
        if reading.flagged_terms:
            score = 1.0
        enriched = any(window.aux for window in reading.windows)
        if not finer:
            return Assessment(score, {}, enriched, reading.restoration.readable)
        labels = {name: value for name, value in zip(FINE_LABELS, fine, strict=True) if name in self.labels}
        spans = merged(self.spans(reading, by_window, evidence), text) if score >= self.threshold else ()
        return Assessment(score, labels, enriched, reading.restoration.readable, spans)

    def spans(self, reading: Reading, by_window: list[list[float]], evidence: np.ndarray) -> list[Span]:
        """In each flagged window: the words that are more likely toxic than not, or else the likeliest one."""
        tokens, scores = [], []
        for window, (score, *_), logits in zip(reading.windows, by_window, evidence, strict=True):
            if score >= self.threshold:
                inner = logits[1 : len(window.ids) - 1]
                if not inner.any():
                    inner = self.evidence_of_lone_words(reading, window)
                offending = np.flatnonzero(inner >= min(inner.max(), 0))
                tokens += (window.start + offending).tolist()
                scores += [score] * len(offending)
        found = zip(self.reader.locate(reading, tokens), scores, strict=True)
        listed = ((offsets, 1.0) for offsets in reading.flagged_terms)
        return [Span(start, end, score) for (start, end), score in chain(found, listed)]

    def evidence_of_lone_words(self, reading: Reading, window: Window) -> np.ndarray:
        """For a network that judges only whole windows: each word's logit by itself, against half of the highest."""
        tokens = range(window.start, window.start + len(window.ids) - 2)
        words = self.reader.words(reading, tokens)
        first, *inner, last = window.ids
        pieces = defaultdict(list)
        for word, token in zip(words, inner, strict=True):
            pieces[word].append(token)
        alone = [
            Window(reading.restoration.text[start:end], (first, *ids, last)) for (start, end), ids in pieces.items()
        ]
        logits = self.calibration.logits(self.encode(alone).views, np.ones(len(alone)))
        return (logits - max(logits.max() / 2, 0)).repeat([len(ids) for ids in pieces.values()])

    # Where it comes from

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        *,
        engine: str = "auto",
        enricher: Enriches | None = None,
        ask_within: float = 0.5,
        threshold: float | None = None,
        terms: Terms | None = None,
        allow_swearing: bool = False,
    ) -> "Detector":
        """The detector in a model folder, or in the `model` folder of a run; by default, the shipped one."""
        folder = model_folder(path)
        source = Source(SavedModel.read(folder), folder, engine, device)
        thresholds = source.saved.manifest.thresholds | checked({} if threshold is None else {"toxic": threshold})
        return cls.of(source, thresholds, terms, enricher, ask_within, allow_swearing)

    @classmethod
    def of(
        cls,
        source: "Source",
        thresholds: dict[str, float],
        terms: Terms | None = None,
        enricher: Enriches | None = None,
        ask_within: float = 0.5,
        allow_swearing: bool = False,
    ) -> "Detector":
        saved, manifest = source.saved, source.saved.manifest
        if enricher and not manifest.gate_trained:
            raise UserError("this model was trained without an LLM and cannot use one; train it with --llm-model")
        if allow_swearing and (missing := {"obscene", *ABUSE} - set(manifest.labels)):
            raise UserError(
                f"this model has not learnt the label '{min(missing)}', so it cannot tell swearing from abuse; "
                "use the shipped one, or train on data with the finer labels"
            )
        early_exit = manifest.early_exit
        if allow_swearing and early_exit:  # whom a swear word is aimed at takes all the layers to tell
            early_exit = replace(early_exit, toxic_above=[math.inf] * early_exit.exits)
        engine = source.load_engine()
        restorer = saved.restorer(engine, terms.words() if terms else ())
        if terms and restorer:
            terms = terms.also_as(restorer.characters.folded)
        return cls(
            reader=Reader(restorer, saved.windower(), manifest.skip_foreign, terms),
            engine=engine,
            early_exit=early_exit,
            ngrams=saved.ngrams(),
            calibration=manifest.calibration,
            labels=manifest.labels,
            own_thresholds=thresholds,
            languages=manifest.languages,
            gate_trained=manifest.gate_trained,
            enricher=enricher,
            ask_within=ask_within,
            allow_swearing=allow_swearing,
            source=source,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the folder's content, so it opens on a machine that lacks the folder."""
        options = self.reader.terms, self.enricher, self.ask_within, self.allow_swearing
        return Detector.of, (self.loaded_from(), self.own_thresholds, *options)

    def save_copy(self, out: str | os.PathLike[str], thresholds: Mapping[str, float]) -> str:
        """Write the same model with these thresholds to a new folder, and return its id."""
        saved = self.loaded_from().saved
        if unknown := thresholds.keys() - self.thresholds.keys():
            raise UserError(f"the model has no label '{min(unknown)}'; choose from {', '.join(self.thresholds)}")
        about = {"copy_of": self.id} | saved.manifest.about
        manifest = replace(saved.manifest, thresholds=self.own_thresholds | checked(thresholds), about=about)
        require_new_folder(Path(out))
        copy = SavedModel.of(manifest, {**saved.files, **restorer_files(saved.restorer())})
        copy.write(Path(out))
        return copy.id

    def loaded_from(self) -> "Source":
        if self.source is None:
            raise UserError("this detector has not been saved; get one from Detector.load")
        return self.source

    @property
    def threshold(self) -> float:
        """The lowest score that counts as toxic."""
        return self.own_thresholds["toxic"]

    @property
    def thresholds(self) -> dict[str, float]:
        """That of "toxic" and of each finer label, which is the same unless it has one of its own."""
        return dict.fromkeys(["toxic", *self.labels], self.threshold) | self.own_thresholds

    @property
    def id(self) -> str:
        """A digest of the model folder's content."""
        return self.source.saved.id if self.source else ""

    @property
    def parent(self) -> str | None:
        """The id of the model that `learn` made it from."""
        return self.source.saved.manifest.parent if self.source else None

    @property
    def folder(self) -> Path | None:
        return self.source.folder if self.source else None


@dataclass(frozen=True)
class Source:
    """A saved model, with where it was read and how its network is to be computed."""

    saved: SavedModel
    folder: Path
    engine: str = "auto"
    device: str = "cpu"

    def load_engine(self) -> Engine:
        manifest = self.saved.manifest
        if not manifest.predictor:
            return load_engine(manifest.network, self.saved.weights(), self.engine, self.device)
        if self.engine not in ("auto", LIGHTEST, "float32") or not find_spec("torch"):
            method = manifest.predictor["method"]
            raise UserError(f"{self.folder} scores by the method {method}; use the float32 engine, which needs torch")

        from minicontiguard.methods.predictors import predictor_engine
        from minicontiguard.network.model import Model

        model = Model.of(manifest.network, self.saved.weights()).to(self.device)
        return predictor_engine(model, self.saved.files[PREDICTOR], **manifest.predictor)

    def model(self) -> "Model":
        """A new float32 copy of the network, for `explain` and `learn` to take gradients through."""
        from minicontiguard.network.model import Model

        if predictor := self.saved.manifest.predictor:
            method = predictor["method"]
            raise UserError(f"only {method} can follow how {self.folder} scores; use a model of another method")
        return Model.of(self.saved.manifest.network, self.saved.weights())


def mere_swearing(fine: np.ndarray) -> np.ndarray:
    """[W]: the probability that a toxic window is obscene and attacks nobody, from those of its finer labels [W, 5]."""
    by_label = dict(zip(FINE_LABELS, fine.T, strict=True))
    attacks_nobody = np.prod([1 - by_label[name] for name in ABUSE], axis=0)
    return by_label["obscene"] * attacks_nobody


def checked(thresholds: Mapping[str, float]) -> dict[str, float]:
    for threshold in thresholds.values():
        if not 0 <= threshold <= 1:
            raise UserError(f"the threshold is {threshold}; choose one from 0 to 1")
    return {name: float(threshold) for name, threshold in thresholds.items()}
