"""Texts in, scores out; and the model folder that holds a detector."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import safetensors.numpy

from minicontiguard.calibration import Calibration, sigmoid
from minicontiguard.data.records import FINE_LABELS
from minicontiguard.errors import UserError
from minicontiguard.files import read_json
from minicontiguard.ngrams import NgramView
from minicontiguard.reader import Reader, Window
from minicontiguard.restore import Restorer
from minicontiguard.wordpiece import load_tokenizer

if TYPE_CHECKING:
    from minicontiguard.model import Model

FORMAT = 1
THRESHOLD = 0.5
TEXTS_AT_ONCE = 256
CHARACTERS_AT_ONCE = 1_000_000


class Enriches(Protocol):
    """A source of the paper's auxiliary text, such as `enrichment.Enricher`."""

    @property
    def name(self) -> str: ...

    def __call__(self, texts: Sequence[str]) -> list[str | None]: ...


@dataclass(frozen=True)
class Assessment:
    score: float  # the probability that the text is toxic
    labels: dict[str, float]  # that of each finer label which the training data had
    enriched: bool = False  # whether an LLM's answer went into it


@dataclass
class Detector:
    """Scoring changes nothing that affects a result, so threads may share one."""

    reader: Reader
    network: Callable[[Sequence[Window]], np.ndarray]  # log-odds [W, 1 + 5]: toxicity, then the finer labels
    ngrams: NgramView | None
    calibration: Calibration
    labels: list[str] = field(default_factory=list)  # the finer labels that it has learnt
    gate_trained: bool = False
    enricher: Enriches | None = None
    ask_within: float = 0.5  # the enricher is asked about texts whose score without it is this near to one half
    folder: Path | None = None  # where it was loaded from
    id: str = ""  # a digest of that folder's content
    parent: str | None = None  # the id of the model that `learn` made it from

    def __post_init__(self) -> None:
        if self.enricher and not self.gate_trained:
            raise UserError("this model was trained without an LLM and cannot use one; train it with --llm-model")

    def score(self, texts: Iterable[str]) -> list[float]:
        """The probability that each text is toxic."""
        return [assessment.score for assessment in self.assess(texts)]

    def assess(self, texts: Iterable[str]) -> Iterator[Assessment]:
        """The score and the finer labels of each text. It reads `texts` lazily, so they may be a stream."""
        for some in batched(texts):
            windows = [self.reader.read(text) for text in some]
            found = {n: Assessment(0.0, dict.fromkeys(self.labels, 0.0)) for n in range(len(some))}
            pending = {n: own for n, own in enumerate(windows) if own[0].text}  # nothing to read is nothing toxic
            if self.enricher:
                if self.ask_within < 0.5:
                    found |= self.judge_all(pending)
                    pending = {n: own for n, own in pending.items() if abs(found[n].score - 0.5) <= self.ask_within}
                answers = zip(pending, self.enricher([some[n] for n in pending]), strict=True)
                pending = {n: self.reader.enriched(windows[n], answer) for n, answer in answers}
            yield from (found | self.judge_all(pending)).values()

    def judge_all(self, texts: dict[int, list[Window]]) -> dict[int, Assessment]:
        consulted = zip(texts, self.consult(list(texts.values())) if texts else (), strict=True)
        return {n: self.judge(views, fine, enriched=bool(texts[n][0].aux)) for n, (views, fine) in consulted}

    def consult(self, texts: Sequence[Sequence[Window]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each text, its windows' log-odds: of toxicity by each view [W, views], and of the finer labels [W, 5]."""
        windows = [window for own in texts for window in own]
        views, fine = np.split(self.network(windows), [1], axis=1)
        if self.ngrams:
            views = np.column_stack([views, [self.ngrams.log_odds(window.text) for window in windows]])
        borders = np.cumsum([len(own) for own in texts])[:-1]
        return zip(np.split(views, borders), np.split(fine, borders), strict=True)

    def judge(self, views: np.ndarray, fine: np.ndarray, enriched: bool) -> Assessment:
        toxic = sigmoid(self.calibration.log_odds(views))
        # A finer label may come from any window, in so far as that window is toxic. None can exceed the score.
        finer = dict(zip(FINE_LABELS, (toxic[:, None] * sigmoid(fine)).max(0).tolist(), strict=True))
        return Assessment(float(toxic.max()), {label: finer[label] for label in self.labels}, enriched)

    def save(self, folder: Path, model: "Model", about: dict[str, Any]) -> None:
        """Write a model folder. `model` is what `network` computes with, and `about` says how it was trained."""
        folder.mkdir(parents=True)
        manifest = {
            "format": FORMAT,
            "parent": self.parent,
            "network": model.save(folder / "model.safetensors"),
            "window": self.reader.window,
            "restorer": self.reader.restorer is not None,
            "ngrams": self.ngrams is not None,
            "calibration": asdict(self.calibration),
            "labels": self.labels,
            "gate_trained": self.gate_trained,
            "about": about,
        }
        (folder / "tokenizer.json").write_text(self.reader.tokenizer.to_str(), "utf-8")
        if self.reader.restorer:
            (folder / "restorer.json").write_text(json.dumps(self.reader.restorer.state()))
        if self.ngrams:
            (folder / "ngrams.safetensors").write_bytes(safetensors.numpy.save(vars(self.ngrams)))
        digest = hashlib.sha256(json.dumps(manifest).encode())
        for path in sorted(folder.iterdir()):
            digest.update(path.read_bytes())
        (folder / "detector.json").write_text(json.dumps({"id": digest.hexdigest()[:12], **manifest}, indent=2))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        *,
        enricher: Enriches | None = None,
        ask_within: float = 0.5,
    ) -> "Detector":
        """The detector in a model folder, or in the `model` folder of a run."""
        from minicontiguard.model import Model

        if path is None:
            raise UserError("no detector ships with this version; name the model folder that `train` wrote")
        folder = Path(path) / "model" if (Path(path) / "model").is_dir() else Path(path)
        if not (folder / "detector.json").is_file():
            raise UserError(f"{folder} has no detector.json; name the model folder that `train` wrote")
        manifest = read_json(folder / "detector.json")
        if manifest.get("format") != FORMAT:
            raise UserError(f"{folder} has format {manifest.get('format')}, not {FORMAT}; upgrade minicontiguard")
        try:
            restorer = Restorer.from_state(read_json(folder / "restorer.json")) if manifest["restorer"] else None
            ngrams = safetensors.numpy.load_file(folder / "ngrams.safetensors") if manifest["ngrams"] else None
            return cls(
                Reader(load_tokenizer(folder), manifest["window"], restorer),
                Model.load(folder).to(device).log_odds,
                NgramView(**ngrams) if ngrams else None,
                Calibration(**manifest["calibration"]),
                manifest["labels"],
                manifest["gate_trained"],
                enricher,
                ask_within,
                folder,
                manifest["id"],
                manifest["parent"],
            )
        except (KeyError, TypeError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
            raise UserError(f"{folder} is damaged ({repr(error)[:200]}); copy it again") from None


def batched(texts: Iterable[str]) -> Iterator[list[str]]:
    """Enough texts at a time to sort by length, and few enough that memory stays level."""
    if isinstance(texts, str):
        raise TypeError("give a list of texts, not one text")
    some, size = [], 0
    for text in texts:
        some.append(text)
        size += len(text)
        if len(some) == TEXTS_AT_ONCE or size >= CHARACTERS_AT_ONCE:
            yield some
            some, size = [], 0
    if some:
        yield some
