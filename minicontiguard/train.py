"""The continual trainer: one moment for each domain, a checkpoint after each, and the only optimiser step."""

import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from minicontiguard import __version__
from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.data.records import FINE_LABELS, Domain, Example
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.measure import evaluation, metrics
from minicontiguard.measure.page import render
from minicontiguard.methods import METHODS
from minicontiguard.methods.base import Context, Loss, Phase
from minicontiguard.methods.rehearsal import Rehearsal
from minicontiguard.methods.saved import KEPT
from minicontiguard.network.batches import Sample, collate_labelled, endless, shuffled_batches
from minicontiguard.network.reader import Window
from minicontiguard.runs.hardware import Hardware
from minicontiguard.runs.run import Plan, Run
from minicontiguard.runs.start import inherited, untrained
from minicontiguard.system.files import read_json
from minicontiguard.system.terminal import Progress, duration, say

WARM_UP = 0.1  # of a phase's steps; the rate then falls in a line to zero
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0


def train(plan: Plan, folder: Path, observe: Callable[["Trainer"], None] | None = None) -> dict[str, Any]:
    """Carry out the plan, or what is left of it, in `folder`, and report. `observe` is called after each moment."""
    trainer = Trainer(plan)  # before the folder is claimed, so that a bad encoder leaves nothing behind
    say(f"Training {plan.method} on {trainer.hardware}.")
    with Run.open(folder, plan.identity()) as run:
        if report := run.report():
            say(f"{folder} holds this run, finished.")
            return report
        if checkpoints := run.checkpoints():
            trainer.resume(checkpoints[-1])
            say(f"Resuming after {trainer.moments[-1]['domain']}.")

        domains, done = plan.dataset.domains, len(trainer.moments)
        progress = Progress(len(domains) + 1, done)  # the final test counts as one more domain

        def show(moment: int, title: str, share: float) -> None:
            progress.update(moment + share, title)

        for moment, domain in enumerate(domains[done:], done):
            title = f"{domain.name} ({moment + 1}/{len(domains)})"
            record = trainer.learn(domain, partial(show, moment, title))
            record["accuracy"] = evaluation.sampled_accuracies(
                trainer.detector, domains[: moment + 1], plan.config.eval_sample
            )
            if observe:
                observe(trainer)
            with run.checkpoint(moment + 1) as path:
                trainer.save(path)
            terms = ", ".join(f"{name} {value:.3f}" for name, value in record["terms"].items())
            say(f"{title}: {fmean(record['accuracy']):.1%} so far; {terms}; {duration(record['seconds'])}")

        say(f"Scoring all {sum(len(domain.test) for domain in domains):,} test texts.")
        saved = Detector.load(run.checkpoints()[-1], trainer.hardware.device.type, enricher=plan.enricher)
        report = {
            "version": __version__,
            "settings": plan.identity(),
            "data": plan.dataset.notes,
            "hardware": str(trainer.hardware),
            "parameters": sum(parameter.numel() for parameter in trainer.model.parameters()),
            "moments": trainer.moments,
            "forgetting": metrics.forgetting([moment["accuracy"] for moment in trainer.moments]),
            **evaluation.evaluate(saved, domains, by_text=True),
        }
        run.finish(report, render(report))
        return report


class Trainer:
    def __init__(self, plan: Plan, parent: Path | None = None) -> None:
        """It starts from a pretrained encoder, or from the model folder `parent`, which has no memory to replay."""
        self.plan, self.config = plan, (config := plan.config)
        self.hardware = Hardware.choose(config)
        self.rng = random.Random()
        self.moments: list[dict[str, Any]] = []

        torch.manual_seed(config.seed)
        model, detector = inherited(parent) if parent else untrained(config, plan.enricher)
        self.model, self.detector = model.to(self.hardware.device).eval(), replace(detector, network=self.log_odds)
        encoder = model.encoder
        encoder.requires_grad_(not config.frozen_layers).layers[config.frozen_layers :].requires_grad_()
        encoder.words.requires_grad_(config.tune_embeddings)

        self.method = (Rehearsal if parent else METHODS[plan.method])(self.model, plan.options)
        self.method.context = Context(0, self.prepare, self.rng, self.hardware.backend)
        self.counterfactuals = Counterfactuals(plan.dataset)
        self.windows = cache(lambda text: self.detector.reader.read(text))  # good until the restorer learns

    def learn(self, domain: Domain, on_progress: Callable[[float], None]) -> dict[str, Any]:
        """One moment. It sees this domain's training and validation splits, and the method's memory."""
        started, detector = time.monotonic(), self.detector
        self.rng.seed(f"{self.config.seed} {len(self.moments)}")
        torch.manual_seed(self.rng.getrandbits(32))
        examples = domain.train if self.config.originals else [replace(e, original=None) for e in domain.train]
        domain = Domain(domain.name, examples, [replace(e, original=None) for e in domain.valid], test=[])

        met = [*(moment["domain"] for moment in self.moments), domain.name]
        extra = self.counterfactuals.draw(round(self.config.counterfactuals * len(examples)), met, self.rng)
        if detector.reader.restorer:
            ours = [(e.original or e.text,) * 2 for e in extra]
            detector.reader.restorer.learn([(example.text, example.original) for example in examples] + ours)
        self.windows.cache_clear()
        if detector.ngrams:
            originals = [replace(e, text=e.original) for e in examples if e.original]
            lesson = examples + originals + extra[::2]  # more of ours than that would crowd out the data's cues
            shuffled = self.rng.sample(lesson, len(lesson))
            texts = [([window.text for window in self.windows(e.text)], e.label) for e in shuffled]
            detector.ngrams.study(texts, self.config.ngram_passes)

        enricher = self.plan.enricher
        if enricher and not self.moments and not any(enricher([example.text for example in examples])):
            raise UserError(
                f"{enricher.name} has no answer for any text of {domain.name}; run `enrich`, or give --llm-url"
            )
        history: dict[str, list[float]] = defaultdict(list)
        self.method.context = replace(self.method.context, moment=len(self.moments))
        with self.hardware.level_memory():
            for phase in self.method.phases(domain):
                samples = self.prepare(phase.train) + self.prepare(extra if phase.counterfactuals else [], enrich=False)
                self.fit(phase, samples, history, on_progress)

        if self.config.calibrate:
            consulted = [opinions.views for opinions in detector.consult(self.read(domain.valid))]
            detector.calibration = detector.calibration.updated(consulted, [example.label for example in domain.valid])
        detector.labels = [
            name
            for column, name in enumerate(FINE_LABELS)
            if name in detector.labels or any(example.label and example.fine[column] for example in examples)
        ]
        self.moments.append(
            {
                "domain": domain.name,
                "examples": len(examples),
                "steps": max(map(len, history.values()), default=0),
                "terms": {name: fmean(values) for name, values in history.items()},
                "memories": len(self.method.memory),
                "seconds": time.monotonic() - started,
            }
        )
        return self.moments[-1]

    def fit(
        self, phase: Phase, samples: list[Sample], history: dict[str, list[float]], on_progress: Callable[[float], None]
    ) -> None:
        """Minimise a phase's loss, and end on the epoch with the lowest validation loss."""
        config, loss_of = self.config, phase.loss or self.method.loss
        per_epoch = math.ceil(len(samples) / config.batch_size)
        epochs = max(phase.epochs or config.epochs, math.ceil(config.min_steps / per_epoch))
        parameters = list(phase.parameters or self.model.trainable().values())
        optimiser, schedule = self.optimiser(parameters, phase.rate or config.head_learning_rate, epochs * per_epoch)
        memories = endless(len(phase.replay), self.rng)
        valid = self.prepare(phase.valid) if epochs > 1 else []

        best_loss, best_epoch, best_weights = math.inf, 0, None
        for epoch in range(epochs):
            self.model.train()
            for new in shuffled_batches(samples, config.batch_size, self.rng):
                replayed = list(islice(memories, min(phase.replay_per_step, len(phase.replay))))
                mixed = [self.withheld(sample) for sample in new + [phase.replay[n] for n in replayed]]
                batch = collate_labelled(mixed, self.hardware.device, replayed)
                with self.hardware.autocast():
                    terms = loss_of(batch)
                    loss = self.method.total(terms)
                optimiser.zero_grad()
                loss.backward()
                self.method.adjust_gradients()
                if not nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM).isfinite():
                    raise UserError("training diverged; lower --learning-rate")
                optimiser.step()
                schedule.step()
                for name, value in terms.items():
                    history[name].append(value.item())
                on_progress(schedule.last_epoch / (epochs * per_epoch))
            self.model.eval()

            if valid and (valid_loss := self.validation_loss(loss_of, valid)) < best_loss:
                best_loss, best_epoch, best_weights = valid_loss, epoch, [p.detach().clone() for p in parameters]
            if valid and epoch - best_epoch >= config.patience:
                break
        if best_weights:
            for parameter, best in zip(parameters, best_weights, strict=True):
                parameter.data.copy_(best)

    def optimiser(
        self, parameters: list[Tensor], head_rate: float, steps: int
    ) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LambdaLR]:
        pretrained = set(self.model.encoder.parameters())
        groups = [
            {"params": [p for p in parameters if p in pretrained], "lr": self.config.learning_rate},
            {"params": [p for p in parameters if p not in pretrained], "lr": head_rate},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)

        def rate(step: int) -> float:
            return min(1, (step + 1) / (WARM_UP * steps), (steps - step) / ((1 - WARM_UP) * steps))

        return optimiser, torch.optim.lr_scheduler.LambdaLR(optimiser, rate)

    @torch.no_grad()
    def validation_loss(self, loss_of: Loss, samples: Sequence[Sample]) -> float:
        batches = shuffled_batches(samples, self.config.batch_size, random.Random(0))
        with self.hardware.autocast():
            losses = [loss_of(collate_labelled(batch, self.hardware.device))["cls"].item() for batch in batches]
        return fmean(losses, list(map(len, batches)))

    def prepare(self, examples: Sequence[Example], enrich: bool = True) -> list[Sample]:
        """Training reads one window of each text: the worst in the n-gram view's eyes, or without it the last."""
        ngrams = self.detector.ngrams
        return [
            Sample(example, max(windows, key=lambda window: ngrams.log_odds(window.text) if ngrams else 0))
            for example, windows in zip(examples, self.read(examples, enrich), strict=True)
        ]

    def read(self, examples: Sequence[Example], enrich: bool = True) -> list[list[Window]]:
        """Each text's windows. An enricher is given the text, and never the label or the original."""
        texts = [example.text for example in examples]
        answers = self.plan.enricher(texts) if self.plan.enricher and enrich else [None] * len(texts)
        return list(map(self.detector.reader.enriched, map(self.windows, texts), answers))

    def withheld(self, sample: Sample) -> Sample:
        """Now and then the sample without its auxiliary text, so that the detector also learns to do without."""
        if sample.window.aux and self.rng.random() < self.config.aux_dropout:
            return replace(sample, window=replace(sample.window, aux=()))
        return sample

    def log_odds(self, windows: Sequence[Window]) -> Any:
        with self.hardware.level_memory(), self.hardware.autocast():
            return self.method.log_odds(windows)

    def save(self, checkpoint: Path) -> None:
        about = {"version": __version__, "method": self.plan.method, "domains": [m["domain"] for m in self.moments]}
        self.detector.save(checkpoint / "model", self.method, about)
        (checkpoint / "unrounded.safetensors").write_bytes(save(self.model.state_dict()))
        (checkpoint / "method.safetensors").write_bytes(save(self.method.tensors))
        state = {"moments": self.moments, "memory": [astuple(example) for example in self.method.memory]}
        (checkpoint / "state.json").write_text(json.dumps(state))

    def resume(self, checkpoint: Path) -> None:
        self.detector = replace(Detector.load(checkpoint / "model", enricher=self.plan.enricher), network=self.log_odds)
        self.model.load_state_dict(load_file(checkpoint / "unrounded.safetensors"))
        self.method.tensors = load_file(checkpoint / "method.safetensors", str(self.hardware.device))
        if self.detector.predictor:
            self.method.kept = load_file(checkpoint / "model" / KEPT, str(self.hardware.device))
        state = read_json(checkpoint / "state.json")
        self.moments = state["moments"]
        self.method.memory = [Example(text, y, original, tuple(fine)) for text, y, original, fine in state["memory"]]
