"""Texts in, scores out; and the model folder that holds a detector."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from safetensors import SafetensorError

from minicontiguard.data.records import FINE_LABELS
from minicontiguard.errors import UserError
from minicontiguard.network.calibration import Calibration, sigmoid
from minicontiguard.network.engines import Network, load_network
from minicontiguard.network.ngrams import NgramView
from minicontiguard.network.reader import Reader, Window
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.network.views import Opinions, Views
from minicontiguard.restore import Restorer, upgraded
from minicontiguard.system.files import read_json, weights_dir

if TYPE_CHECKING:
    from minicontiguard.methods.base import Method
    from minicontiguard.network.model import Model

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
    network: Network
    ngrams: NgramView | None
    calibration: Calibration
    settle: float = 0.0  # how sure the n-gram view must be to spare a window the encoder; 0 for never
    labels: list[str] = field(default_factory=list)  # the finer labels that it has learnt
    gate_trained: bool = False
    enricher: Enriches | None = None
    ask_within: float = 0.5  # the enricher is asked about texts whose score without it is this near to one half
    folder: Path | None = None  # where it was loaded from
    id: str = ""  # a digest of that folder's content
    parent: str | None = None  # the id of the model that `learn` made it from
    predictor: str | None = None  # the method that scores in the place of the network's own head, if any

    def __post_init__(self) -> None:
        if self.enricher and not self.gate_trained:
            raise UserError("this model was trained without an LLM and cannot use one; train it with --llm-model")

    def score(self, texts: Iterable[str]) -> list[float]:
        """The probability that each text is toxic."""
        return [assessment.score for assessment in self.assess(texts, finer=False)]

    def assess(self, texts: Iterable[str], finer: bool = True) -> Iterator[Assessment]:
        """The score and the finer labels of each text. It reads `texts` lazily, so they may be a stream."""
        labels = self.labels if finer else []
        for some in batched(texts):
            windows = [self.reader.read(text) for text in some]
            found = {n: Assessment(0.0, dict.fromkeys(labels, 0.0)) for n in range(len(some))}
            pending = {n: own for n, own in enumerate(windows) if own[0].text}  # nothing to read is nothing toxic
            if self.enricher:
                if self.ask_within < 0.5:
                    found |= self.judge(pending, labels)
                    pending = {n: own for n, own in pending.items() if abs(found[n].score - 0.5) <= self.ask_within}
                answers = zip(pending, self.enricher([some[n] for n in pending]), strict=True)
                pending = {n: self.reader.enriched(windows[n], answer) for n, answer in answers}
            yield from (found | self.judge(pending, labels)).values()

    def judge(self, texts: dict[int, list[Window]], labels: list[str]) -> dict[int, Assessment]:
        found = {}
        for n, (_, views, fine) in zip(texts, self.consult(list(texts.values()), bool(labels)), strict=True):
            toxic = sigmoid(self.calibration.log_odds(views))
            # A finer label may come from any window, in so far as that window is toxic. None can exceed the score.
            finer = dict(zip(FINE_LABELS, (toxic[:, None] * sigmoid(fine)).max(0).tolist(), strict=True))
            found[n] = Assessment(float(toxic.max()), {name: finer[name] for name in labels}, bool(texts[n][0].aux))
        return found

    def consult(self, texts: Sequence[Sequence[Window]], finer: bool = False) -> list[Opinions]:
        return Views(self.reader, self.network, self.ngrams, self.settle).consult(texts, finer)

    def model(self) -> "Model":
        """A new float32 copy of the saved network, for `explain` and `learn` to take gradients through."""
        from minicontiguard.network.model import Model

        if self.folder is None:
            raise UserError("this detector has not been saved; get one from Detector.load")
        if self.predictor:
            raise UserError(f"only {self.predictor} can follow how {self.folder} scores; use a model of another method")
        return Model.load(self.folder)

    def save(self, folder: Path, method: "Method", about: dict[str, Any]) -> None:
        """Write a model folder. `method` is what `network` computes with, and `about` says how it was trained."""
        from minicontiguard.methods.saved import save_predictor

        folder.mkdir(parents=True)
        manifest = {
            "format": FORMAT,
            "parent": self.parent,
            "network": method.model.save(folder / "model.safetensors"),
            "predictor": save_predictor(folder, method),
            "window": self.reader.window,
            "whole_text": self.reader.whole_text,
            "restorer": self.reader.restorer is not None,
            "ngrams": self.ngrams is not None,
            "calibration": asdict(self.calibration),
            "settle": self.settle,
            "labels": self.labels,
            "gate_trained": self.gate_trained,
            "about": about,
        }
        (folder / "tokenizer.json").write_text(self.reader.tokenizer.to_str(), "utf-8")
        if self.reader.restorer:
            (folder / "restorer.json").write_text(json.dumps(self.reader.restorer.state()))
        if self.ngrams:
            self.ngrams.write(folder / "ngrams.safetensors")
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
        engine: str = "auto",
        enricher: Enriches | None = None,
        ask_within: float = 0.5,
    ) -> "Detector":
        """The detector in a model folder, or in the `model` folder of a run; by default, the shipped one."""
        path = weights_dir() / "detector" if path is None else path
        folder = Path(path) / "model" if (Path(path) / "model").is_dir() else Path(path)
        if not (folder / "detector.json").is_file():
            raise UserError(f"{folder} has no detector.json; name the model folder that `train` wrote")
        manifest = read_json(folder / "detector.json")
        if manifest.get("format") != FORMAT:
            raise UserError(f"{folder} has format {manifest.get('format')}, not {FORMAT}; upgrade minicontiguard")
        try:
            restorer = (
                Restorer.from_state(upgraded(read_json(folder / "restorer.json"))) if manifest["restorer"] else None
            )
            predictor = manifest.get("predictor")
            return cls(
                Reader(load_tokenizer(folder), manifest["window"], restorer, manifest["whole_text"]),
                load_network(folder, engine, device, predictor),
                NgramView.read(folder / "ngrams.safetensors") if manifest["ngrams"] else None,
                Calibration(**manifest["calibration"]),
                manifest["settle"],
                manifest["labels"],
                manifest["gate_trained"],
                enricher,
                ask_within,
                folder,
                manifest["id"],
                manifest["parent"],
                predictor["method"] if predictor else None,
            )
        except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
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
