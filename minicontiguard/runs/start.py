"""Where training starts from: a network, and the detector around it."""

import random
from dataclasses import replace
from typing import NamedTuple

import torch
from tokenizers import Tokenizer

from minicontiguard.config import Config
from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.detector import Detector, Enriches
from minicontiguard.errors import UserError
from minicontiguard.folder.saved import new_restorer
from minicontiguard.folder.tensors import dequantised, quantised
from minicontiguard.network.batches import CPU_TOKENS, Tokens
from minicontiguard.network.bert import load_bert
from minicontiguard.network.calibration import Calibration
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.engines.eager import TorchEngine
from minicontiguard.network.model import Model
from minicontiguard.network.narrowing import narrow
from minicontiguard.network.ngrams import NgramModel
from minicontiguard.network.tokenizer import load_tokenizer, pruned
from minicontiguard.network.windows import Windower, WindowSettings, by_length
from minicontiguard.reader import Reader
from minicontiguard.records import Dataset
from minicontiguard.scripts import SENTENCE_ENDS

NARROWING_TEXTS = 2000


class Start(NamedTuple):
    model: Model
    detector: Detector
    parent: str | None = None  # the id of the model that these are a copy of


def untrained(config: Config, enricher: Enriches | None) -> Start:
    """A pretrained encoder, with everything else new."""
    folder = encoder_folder(config.encoder)
    encoder, tokenizer = load_bert(folder, config.dropout, config.layers or None), load_tokenizer(folder)
    if tokenizer.get_vocab_size() > encoder.config.vocab_size:
        raise UserError(f"the tokenizer of {config.encoder} has more tokens than its weights; use its own")
    if 0 < config.vocabulary < tokenizer.get_vocab_size():
        tokenizer, kept = pruned(tokenizer, config.vocabulary)
        encoder.keep_words(kept)
    if config.word_bits < 8:  # such coarse rounding comes first, so that training can make up for it
        words = encoder.words.weight.detach().numpy()
        words[:] = dequantised(*quantised(words, config.word_bits))
    if config.exit_layer >= len(encoder.layers):
        raise UserError(f"the encoder has {len(encoder.layers)} layers; choose a lower --exit-layer, or 0 for none")
    if config.heads or config.feed_forward:
        whole = encoder.config
        heads = min(config.heads or whole.heads, whole.heads)
        units = min(config.feed_forward or whole.intermediate_size, whole.intermediate_size)
        narrow(encoder, heads, units, our_sentences(tokenizer, whole.max_position_embeddings))
    torch.manual_seed(config.seed)
    own_words = config.own_words if config.restore and not config.is_multilingual else 0
    exits = len(encoder.layers) - config.exit_layer
    model = Model(encoder, config.pooling, config.hidden, config.exit_layer, config.word_bits, own_words, exits)
    restorer = new_restorer(tokenizer, config.language_codes, own_words) if config.restore else None
    windows = WindowSettings(min(config.window, encoder.config.max_position_embeddings), config.whole_text)
    if config.is_multilingual:  # in English, another script's full stop is only a look-alike
        windows = replace(windows, sentence_ends=SENTENCE_ENDS)
    detector = Detector(
        reader=Reader(restorer, Windower(tokenizer, windows), config.skip_foreign),
        engine=TorchEngine(model),
        early_exit=None,
        ngrams=NgramModel.untrained() if config.ngrams else None,
        calibration=Calibration.initial(views=2 if config.ngrams else 1),
        languages=config.language_codes,
        gate_trained=enricher is not None,
        enricher=enricher,
    )
    return Start(model, detector)


def our_sentences(tokenizer: Tokenizer, longest: int) -> list[Tokens]:
    """Some batches that belong to no domain."""
    drawn = Counterfactuals(Dataset([], [])).draw(NARROWING_TEXTS, [], random.Random(0))
    windower = Windower(tokenizer, WindowSettings(longest))
    windows = [window for example in drawn for window in windower(example.text)]
    batches = by_length(windows, CPU_TOKENS)
    return [Tokens.of([windows[n].ids for n in numbers], torch.device("cpu")) for numbers in batches]


def inherited(parent: Detector, new_words: int) -> Start:
    """A copy of a saved detector, for training to change. If words have embeddings of their own, so many more may."""
    source = parent.loaded_from()
    model, saved = source.model(), source.saved
    restorer = saved.restorer(parent.engine)
    if restorer and model.encoder.own:
        own_words = max(len(restorer.own) + new_words, model.architecture.own_words)
        model.encoder.add_own_words(own_words)
        model.architecture = replace(model.architecture, own_words=own_words)
        restorer.adopt({**restorer.state, "settings": restorer.state["settings"] | {"own_words": own_words}})
    reader = replace(parent.reader, restorer=restorer, terms=None)
    detector = replace(parent, reader=reader, engine=TorchEngine(model), ngrams=saved.ngrams(), source=None)
    return Start(model, detector, parent.id)
