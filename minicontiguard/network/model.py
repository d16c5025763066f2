"""The detector's network: encoder, cooperation gate (Eq. 6-7) and two-layer head (section 3.1)."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.data.records import FINE_LABELS
from minicontiguard.folder.weights import read_weights, write_weights
from minicontiguard.kernels import ops
from minicontiguard.network.batches import Batch, infer
from minicontiguard.network.bert import Bert, BertConfig
from minicontiguard.network.reader import Window
from minicontiguard.system.files import read_json

GATE_KERNEL = 5  # the paper leaves the convolution's width open


class CooperationGate(nn.Module):
    """Mixes in the features of auxiliary text, feature by feature, according to how they differ from the text's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(1, 1, GATE_KERNEL, padding="same")
        self.project = nn.Linear(width, width)

    def forward(self, x_p: Tensor, x_a: Tensor) -> Tensor:
        """Features of the perturbed and the auxiliary text, each [B, d], give the cooperated features f [B, d]."""
        smoothed = self.conv((x_p - x_a).square().unsqueeze(1)).squeeze(1)
        w = torch.sigmoid(self.project(smoothed))  # Eq. 6
        return (x_p + w * x_a) / (1 + w)  # Eq. 7

    def hold_open(self) -> None:
        """Fix w at 1, so that f is the plain mean of the two."""
        self.requires_grad_(False)
        self.project.weight.zero_()
        self.project.bias.fill_(20)


class Head(nn.Module):
    """Two layers, where Eq. 10 prints one: a linear head cannot give f and -f the same label."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first = nn.Linear(width, hidden)
        self.second = nn.Linear(hidden, 2)

    def forward(self, f: Tensor) -> Tensor:
        return self.second(self.hidden(f))

    def hidden(self, f: Tensor) -> Tensor:
        return F.gelu(self.first(f))

    @property
    def weights(self) -> ops.Head:
        """As the kernels take them."""
        return ops.Head(self.first.weight, self.first.bias, self.second.weight, self.second.bias)


class Model(nn.Module):
    def __init__(self, encoder: Bert, pooling: str, hidden: int) -> None:
        super().__init__()
        self.width = width = encoder.config.hidden_size * (1 if pooling == "cls" else 2)  # d
        self.pooling = pooling
        self.encoder = encoder
        self.gate = CooperationGate(width)
        self.head = Head(width, hidden)
        self.fine = nn.Linear(width, len(FINE_LABELS))  # each finer label, given that the text is toxic

    @property
    def device(self) -> torch.device:
        return self.fine.weight.device

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        """Hidden states [B, T, D] to features [B, d]."""
        if self.pooling == "cls":
            return states[:, 0]
        mean = states.sum(1) / mask.sum(1, keepdim=True)
        peak = states.masked_fill(~mask.unsqueeze(2), -torch.inf).max(1).values
        return torch.cat([mean, peak], 1)

    def embed(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.pool(self.encoder(ids, mask), mask)

    def features(self, batch: Batch, embed: Callable[[Tensor, Tensor], Tensor] | None = None) -> Tensor:
        """f [B, d]. A row without auxiliary text keeps its own features, which is the paper's ContiGuard-Eco."""
        embed = embed or self.embed
        x_p = embed(batch.ids, batch.mask)
        if not len(batch.enriched):
            return x_p
        x_a = embed(batch.aux_ids, batch.aux_mask)
        return x_p.index_copy(0, batch.enriched, self.gate(x_p[batch.enriched], x_a).to(x_p.dtype))

    def forward(self, batch: Batch) -> Tensor:
        """Log-odds [B, 1 + 5]: of toxicity, then of each finer label."""
        return self.classify(self.features(batch))

    def classify(self, f: Tensor) -> Tensor:
        return torch.cat([self.head(f).diff(), self.fine(f)], 1)

    def log_odds(self, windows: Sequence[Window]) -> np.ndarray:
        return infer(self, windows, self.device).cpu().numpy()

    def save(self, path: Path) -> dict[str, Any]:
        """Write the weights, and return what `load` needs besides them."""
        write_weights(path, {name: weight.cpu().numpy() for name, weight in self.state_dict().items()})
        return {"bert": asdict(self.encoder.config), "pooling": self.pooling, "hidden": self.head.first.out_features}

    @classmethod
    def load(cls, folder: Path) -> "Model":
        """The network of a model folder, in float32."""
        shape, path = read_json(folder / "detector.json")["network"], folder / "model.safetensors"
        with torch.device("meta"):
            model = cls(Bert(BertConfig(**shape["bert"])), shape["pooling"], shape["hidden"])
        model.load_state_dict({name: torch.from_numpy(w) for name, w in read_weights(path).items()}, assign=True)
        return model.eval()
