"""A saved model, with where it was read and how its network is to be computed."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from minicontiguard.errors import UserError
from minicontiguard.folder.manifest import PREDICTOR
from minicontiguard.folder.saved import SavedModel
from minicontiguard.network.architecture import Engine
from minicontiguard.network.engines import LIGHTEST, load_engine

if TYPE_CHECKING:
    from minicontiguard.network.model import Model


@dataclass(frozen=True)
class Source:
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
