"""Check our BERT on real checkpoints: against transformers, and against two figures of the paper's Table 1."""

import argparse
import sys

import torch
import transformers

from minicontiguard.data import domains
from minicontiguard.measure.metrics import measure
from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import load_bert
from minicontiguard.network.classifier import BertClassifier
from minicontiguard.network.encoders import encoder_folder

TABLE_1 = {"swap": "61.90", "homoglyph": "56.96"}  # Detoxify (original), as the paper prints them
TOLERANCE = 1e-4


@torch.no_grad()
def hidden_state_error(name: str, texts: list[str]) -> float:
    folder = encoder_folder(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
    mask = batch["attention_mask"].bool()
    theirs = transformers.BertModel.from_pretrained(folder)(**batch).last_hidden_state
    rows = [ids[real].tolist() for ids, real in zip(batch["input_ids"], mask, strict=True)]
    ours = load_bert(folder)(Tokens.of(rows, mask.device))
    return (ours - theirs[mask]).abs().max().item()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="dynescape")
    dataset = domains.load(parser.parse_args().data, list(TABLE_1))
    transformers.logging.set_verbosity_error()
    passed = []
    for name in ("sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"):
        error = hidden_state_error(name, [example.text for example in dataset.domains[0].valid[:8]])
        print(f"{name}: hidden states within {error:.1e} of transformers", flush=True)
        passed.append(error < TOLERANCE)
    detoxify = BertClassifier(encoder_folder("unitary/toxic-bert"))
    for domain in dataset.domains:
        figures = measure(detoxify.score(e.text for e in domain.test), [e.label for e in domain.test])
        accuracy = f"{100 * figures['accuracy']:.2f}"
        print(f"unitary/toxic-bert on {domain.name}: {accuracy} (the paper: {TABLE_1[domain.name]})", flush=True)
        passed.append(accuracy == TABLE_1[domain.name])
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
