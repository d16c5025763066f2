"""BERT (Devlin et al., 2019), and a strict loader for Hugging Face checkpoints of it.

Shapes: B texts, T tokens in the longest, N real tokens in all, D hidden width. Only attention sees padding:
everything else works on the N real tokens, which is where the time goes.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from minicontiguard.errors import UserError
from minicontiguard.network.architecture import BertConfig
from minicontiguard.network.batches import Tokens
from minicontiguard.system.files import read_json


class Steering(NamedTuple):
    """What a method may add to a layer whose own weights it leaves alone."""

    prefix: Tensor | None = None  # [2, P, D]: further keys and values, for every token to attend to
    adapter: Callable[[Tensor], Tensor] | None = None  # a branch beside the feed-forward block


class Dropout(nn.Dropout):
    """On a CPU, torch draws a random number for each element, on one thread. Here one number serves four elements."""

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cuda or not (self.training and self.p):
            return super().forward(x)
        bits = torch.empty(math.ceil(x.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
        is_kept = draws.ge_(round((self.p - 0.5) * 2**16))
        return x * is_kept.to(x.dtype).div_(1 - self.p)


class Layer(nn.Module):
    def __init__(self, config: BertConfig, dropout: float) -> None:
        super().__init__()
        width, attention_width = config.hidden_size, config.heads * config.head_size
        self.heads = config.heads
        self.qkv = nn.Linear(width, 3 * attention_width)
        self.attention_out = nn.Linear(attention_width, width)
        self.attention_norm = nn.LayerNorm(width, config.layer_norm_eps)
        self.up = nn.Linear(width, config.intermediate_size)
        self.down = nn.Linear(config.intermediate_size, width)
        self.norm = nn.LayerNorm(width, config.layer_norm_eps)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, tokens: Tokens, steering: Steering) -> Tensor:
        prefix, adapter = steering
        x = self.attention_norm(x + self.dropout(self.attention_out(self.attend(x, tokens, prefix))))
        fed = x + self.dropout(self.down(F.gelu(self.up(x))))
        return self.norm(fed + adapter(x) if adapter else fed)

    def attend(self, x: Tensor, tokens: Tokens, prefix: Tensor | None) -> Tensor:
        q, k, v = tokens.pad(self.qkv(x)).chunk(3, 2)
        mask = tokens.mask
        if prefix is not None:
            keys, values = prefix[:, None].to(k.dtype).expand(-1, len(q), -1, -1)
            k, v = torch.cat([keys, k], 1), torch.cat([values, v], 1)
            mask = F.pad(mask, (prefix.shape[1], 0), value=True)
        q, k, v = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in (q, k, v))  # [B, heads, T, _]
        mixed = attention(q, k, v, mask[:, None, None], self.dropout)
        return tokens.pack(mixed.transpose(1, 2).flatten(2))


def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, dropout: Dropout) -> Tensor:
    """On a CPU it is written out, as torch's fused operator takes up to 20 times as long to go backwards there."""
    if q.is_cuda or not q.requires_grad:
        return F.scaled_dot_product_attention(q, k, v, mask, dropout.p * dropout.training)
    scores = (q * q.shape[-1] ** -0.5) @ k.mT + mask.to(q.dtype).log()
    return dropout(scores.softmax(-1)) @ v


def embedding(count: int, width: int) -> nn.Embedding:
    """Left blank for a checkpoint to fill. Drawing it at random on the meta device would import torch's compiler."""
    return nn.Embedding.from_pretrained(torch.empty(count, width), freeze=False)


def weighted_sums(table: nn.Embedding, ids: Tensor, weights: Tensor) -> Tensor:
    """[M, D], from the ids and weights [M, parts]."""
    return F.embedding_bag(ids, table.weight, mode="sum", sparse=table.sparse, per_sample_weights=weights)


class Bert(nn.Module):
    def __init__(self, config: BertConfig, dropout: float = 0.0) -> None:
        super().__init__()
        self.config = config
        self.words = embedding(config.vocab_size, config.hidden_size)
        self.own: nn.Embedding | None = None  # see `add_own_words`
        self.positions = embedding(config.max_position_embeddings, config.hidden_size)
        self.segments = embedding(config.type_vocab_size, config.hidden_size)
        self.norm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(Layer(config, dropout) for _ in range(config.num_hidden_layers))

    def forward(self, tokens: Tokens, words: Tensor | None = None, steering: Sequence[Steering] = ()) -> Tensor:
        """The last hidden states [N, D]. Attributions and prompts bring word embeddings [N, D] of their own."""
        *_, last = self.states(tokens, words, steering)
        return last

    def states(
        self, tokens: Tokens, words: Tensor | None = None, steering: Sequence[Steering] = ()
    ) -> Iterator[Tensor]:
        """The hidden states after each layer in turn, so that a caller may stop early."""
        x = self.first_states(tokens, words)
        for n, layer in enumerate(self.layers):
            x = layer(x, tokens, steering[n] if steering else Steering())
            yield x

    def first_states(self, tokens: Tokens, words: Tensor | None = None) -> Tensor:
        """The states [N, D] that enter the first layer."""
        words = self.embed(tokens) if words is None else words
        x = self.positions(tokens.positions).add_(words).add_(self.segments.weight[0])
        return self.dropout(self.norm(x))

    def embed(self, tokens: Tokens) -> Tensor:
        """The word embeddings [N, D]. A negative id is a mixture's, and a negative part is a word's own embedding."""
        ids, parts = tokens.ids, tokens.parts
        pieces = self.words(ids.clamp(min=0))
        if self.own is None or not len(parts):
            return pieces
        weights = tokens.weights.to(pieces.dtype)
        mixtures = weighted_sums(self.words, parts.clamp(min=0), weights * (parts >= 0))
        mixtures = mixtures + weighted_sums(self.own, (-1 - parts).clamp(min=0), weights * (parts < 0))
        is_mixture = (ids[:, None] < 0).to(pieces.dtype)  # as a weight, since `where` takes three times as long
        return pieces.lerp(F.embedding((-1 - ids).clamp(min=0), mixtures), is_mixture)

    def resume(self, x: Tensor, tokens: Tokens, done: int, stop: int | None = None) -> Tensor:
        """From the hidden states after the first `done` layers, those after the first `stop`, or else the last."""
        for layer in islice(self.layers, done, stop):
            x = layer(x, tokens, Steering())
        return x

    def add_own_words(self, count: int) -> None:
        """Room for so many words in all to learn an embedding of their own, which is added to that of their pieces."""
        rows = self.own.weight.data if self.own else torch.zeros(0, self.config.hidden_size)
        self.own = nn.Embedding.from_pretrained(F.pad(rows, (0, 0, 0, count - len(rows))), freeze=False)

    def keep_words(self, ids: Sequence[int]) -> None:
        """Drop every other word's embedding, and number these anew from 0."""
        self.words = nn.Embedding.from_pretrained(self.words.weight[ids], freeze=False)
        self.config = replace(self.config, vocab_size=len(ids))


# Our module, and the checkpoint's modules that are stacked to make it. "{}" is the layer's number.
WEIGHT_NAMES = {
    "words": ["embeddings.word_embeddings"],
    "positions": ["embeddings.position_embeddings"],
    "segments": ["embeddings.token_type_embeddings"],
    "norm": ["embeddings.LayerNorm"],
    "layers.{}.qkv": [f"encoder.layer.{{}}.attention.self.{part}" for part in ("query", "key", "value")],
    "layers.{}.attention_out": ["encoder.layer.{}.attention.output.dense"],
    "layers.{}.attention_norm": ["encoder.layer.{}.attention.output.LayerNorm"],
    "layers.{}.up": ["encoder.layer.{}.intermediate.dense"],
    "layers.{}.down": ["encoder.layer.{}.output.dense"],
    "layers.{}.norm": ["encoder.layer.{}.output.LayerNorm"],
}


def read_config(path: Path) -> BertConfig:
    given = read_json(path)
    for key, wanted in {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}.items():
        if given.get(key, wanted) != wanted:
            raise UserError(f"{path}: {key} is {given[key]!r}, not {wanted!r}; choose a BERT encoder")
    try:
        return BertConfig(**{field.name: given[field.name] for field in fields(BertConfig) if field.name in given})
    except (TypeError, ValueError) as error:
        raise UserError(f"{path} does not describe a BERT encoder ({error}); choose one that is") from None


def read_tensors(path: Path) -> dict[str, Tensor]:
    """A checkpoint's tensors in float32, without the `bert.` prefix and with LayerNorm's old names renewed."""
    if not path.is_file():
        raise UserError(f"{path} is missing; the weights must be in safetensors format")
    try:
        tensors = load_file(path)
    except SafetensorError as error:
        raise UserError(f"{path} is corrupt ({error}); fetch or copy it again") from None
    return {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor.float()
        for name, tensor in tensors.items()
    }


def load_bert(folder: Path, dropout: float = 0.0, layers: int | None = None) -> Bert:
    """The encoder in `folder`, or its first `layers` layers. Task heads aside, every weight must be accounted for."""
    config, path = read_config(folder / "config.json"), folder / "model.safetensors"
    given = read_tensors(path)
    with torch.device("meta"):
        bert = Bert(config, dropout)

    state = {}
    for name, wanted in bert.state_dict().items():
        module, _, kind = name.rpartition(".")
        number = re.findall(r"\d+", module)
        sources = [f"{source.format(*number)}.{kind}" for source in WEIGHT_NAMES[re.sub(r"\d+", "{}", module)]]
        shape = (wanted.shape[0] // len(sources), *wanted.shape[1:])
        for source in sources:
            if source not in given or given[source].shape != shape or not given[source].isfinite().all():
                raise UserError(f"{path} has no finite {source} of shape {list(shape)}; choose a whole BERT checkpoint")
        state[name] = torch.cat([given.pop(source) for source in sources])
    for name in given:
        if name.startswith(("embeddings.", "encoder.")) and not name.endswith("_ids"):
            raise UserError(f"{path} has {name}, which its config.json has no place for; choose a BERT checkpoint")
    bert.load_state_dict(state, assign=True)

    bert.layers = bert.layers[:layers]
    bert.config = replace(config, num_hidden_layers=len(bert.layers))
    return bert.eval()
