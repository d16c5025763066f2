"""Where training starts from: a network, and the detector around it."""

from dataclasses import replace
from pathlib import Path

from minicontiguard.config import Config
from minicontiguard.detector import Detector, Enriches
from minicontiguard.errors import UserError
from minicontiguard.network.bert import load_bert
from minicontiguard.network.calibration import Calibration
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.model import Model
from minicontiguard.network.ngrams import NgramView
from minicontiguard.network.reader import Reader
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.restore import Restorer


def untrained(config: Config, enricher: Enriches | None) -> tuple[Model, Detector]:
    """A pretrained encoder, with everything else new."""
    folder = encoder_folder(config.encoder)
    encoder, tokenizer = load_bert(folder, config.dropout, config.layers or None), load_tokenizer(folder)
    if tokenizer.get_vocab_size() > encoder.config.vocab_size:
        raise UserError(f"the tokenizer of {config.encoder} has more tokens than its weights; use its own")
    model = Model(encoder, config.pooling, config.hidden)
    restorer = Restorer.from_vocabulary(tokenizer.get_vocab()) if config.restore else None
    return model, Detector(
        Reader(tokenizer, min(config.window, encoder.config.max_position_embeddings), restorer, config.whole_text),
        model.log_odds,
        NgramView() if config.ngrams else None,
        Calibration.initial(1 + config.ngrams, config.length_penalty),
        config.settle,
        gate_trained=enricher is not None,
        enricher=enricher,
    )


def inherited(parent: Path) -> tuple[Model, Detector]:
    """A copy of a saved detector, which will record that one as its parent."""
    detector = Detector.load(parent, engine="float32")
    return detector.model(), replace(detector, folder=None, id="", parent=detector.id)
