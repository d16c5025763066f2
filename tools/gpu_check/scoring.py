"""From text to score in half precision, against a classifier of Detoxify's shape with random weights."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import Tensor

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.folder.saved import model_folder
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.records import DOMAINS, FINE_LABELS
from minicontiguard.system.workers import MOST_BY_DEFAULT, cores
from tools.bench.peers import Tokens, tuned
from tools.bench.timing import print_heading, print_row
from tools.gpu_check.setup import Setup, bert_shape

BUDGETS = (8192, 32768, 131072)  # tokens in a batch of the peer's
WARM_UP_SHARE = 0.04  # of the texts, which are not timed
DISGUISED_SHARE = 0.1
COMPARED = 500  # texts that the CPU scores too
TOLERANCE = 0.01  # in the mean gap between the scores


def made_up_comments(count: int) -> list[str]:
    """One to five of the starter corpus's sentences each. Real comments have more different words, and cost more."""
    rng = random.Random(0)
    sentences = [example.text for example in starter.comments()]
    sentences += [
        perturb(sentence, rng.choice(DOMAINS), rng)
        for sentence in rng.sample(sentences, min(count, round(DISGUISED_SHARE * len(sentences))))
    ]
    return [" ".join(rng.choices(sentences, k=rng.randint(1, 5))) for _ in range(count)]


def bert_classifier(setup: Setup, sample: Sequence[str]) -> Callable[[Sequence[str]], object]:
    """It tokenizes on every core, sorts all the texts by length, and takes the batch size that suits the sample."""
    tokenizer = load_tokenizer(model_folder(setup.model))
    shape = bert_shape(tokenizer.get_vocab_size(), setup.sizes.width, setup.sizes.layers)
    shape.num_labels = 1 + len(FINE_LABELS)
    tokenizer.enable_truncation(shape.max_position_embeddings)
    with setup.device:
        model = transformers.BertForSequenceClassification(shape).half().eval()

    def tokens(texts: Sequence[str]) -> Tokens:
        return [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]

    @torch.inference_mode()
    def network(ids: np.ndarray, mask: np.ndarray) -> Tensor:
        return model(*(torch.from_numpy(array).to(setup.device) for array in (ids, mask))).logits.sigmoid().cpu()

    run = tuned(network, tokens(sample), BUDGETS)
    return lambda texts: run(tokens(texts))


def report(setup: Setup) -> None:
    """Both sides are loaded and warm when the clock starts. Starting our workers is part of our time."""
    given = Path(setup.input).read_text("utf-8").splitlines() if setup.input else made_up_comments(setup.sizes.texts)
    warm_up = max(1, round(WARM_UP_SHARE * len(given)))
    sample, texts = given[:warm_up], given[warm_up:]

    def rate(score: Callable[[Sequence[str]], object], timed: Sequence[str]) -> float:
        start = setup.clock()
        score(timed)
        return len(timed) / (setup.clock() - start)

    def detector() -> Detector:
        """Loaded anew, so that one run does not fill the restorer's caches for the next."""
        loaded = Detector.load(setup.model, setup.device.type)
        loaded.score(sample[:COMPARED])
        return loaded

    theirs = rate(bert_classifier(setup, sample), texts)
    print_heading(f"texts of {np.mean(list(map(len, texts))):.0f} characters", "count", "texts a second", "ratio")
    print_row(f"BERT with {setup.sizes.layers} layers", f"{len(texts):,}", f"{theirs:,.0f}", "")
    all_but_one_core = max(1, min(cores(), MOST_BY_DEFAULT) - 1)
    for workers, timed in [(None, texts), (all_but_one_core, texts), (1, texts[: 2 * warm_up])]:
        ours = rate(partial(detector().score, workers=workers), timed)
        print_row(f"ours, `workers={workers}`", f"{len(timed):,}", f"{ours:,.0f}", f"{ours / theirs:.2f}×")

    exact = Detector.load(setup.model, engine="float32")
    gaps = np.abs(np.subtract(detector().score(texts[:COMPARED]), exact.score(texts[:COMPARED])))
    print(
        f"\nThe scores are {gaps.mean():.1e} from those of float32 on the CPU on average, and {gaps.max():.1e} at most."
    )
    if not gaps.mean() <= TOLERANCE:
        raise SystemExit("half precision is too far from float32")
