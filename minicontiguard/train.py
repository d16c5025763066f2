"""The continual trainer. It takes every optimiser step, and reads from the top down.

A run is one moment for each domain (`Trainer.learn`). A moment is the phases that its method asks for (`Trainer.fit`),
and a phase is steps (`Trainer.step`). The run's files and its report are in `runs/`.
"""

import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from minicontiguard import __version__
from minicontiguard.data.counterfactuals import Counterfactuals, innocent_doubles, lone_words
from minicontiguard.data.edits import with_misspellings
from minicontiguard.data.splits import about_training
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.folder.saved import SavedModel
from minicontiguard.methods import METHODS
from minicontiguard.methods.base import Context, Loss, Method, Phase
from minicontiguard.network.engines.eager import TorchEngine
from minicontiguard.network.engines.onednn import round_to_steps
from minicontiguard.network.samples import (
    LabelledBatch,
    Sample,
    collate_labelled,
    endless,
    group_sizes,
    shuffled_batches,
    with_some_mixed,
)
from minicontiguard.records import Domain, Example
from minicontiguard.runs import checkpoints, fitting, report, spelling
from minicontiguard.runs.checkpoints import PhaseProgress
from minicontiguard.runs.hardware import GraphedStep, Hardware
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.preparing import Preparer
from minicontiguard.runs.report import NO_EXTRAS, Extras, Reporter
from minicontiguard.runs.run import Run
from minicontiguard.runs.start import Start, untrained
from minicontiguard.system.terminal import say

WARM_UP = 0.1  # of a phase's steps; the rate then falls in a line to zero
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
CHECK_EVERY = 50  # steps. Losses are summed on the device, as each read makes the host wait for it
SAVE_EVERY = 180.0  # seconds
SPELLER_RATE = 1e-3
LONE_WORD_SHARE = 0.15  # of the number of our sentences

OnProgress = Callable[[float], None]  # told the share of a phase that is done
OnePass = Callable[[random.Random], list[Sample]]  # gives as many samples each time
Observer = Callable[["Trainer"], None]


class Trainer:
    def __init__(self, plan: Plan, start: Start | None = None, method: type[Method] | None = None) -> None:
        """By default it starts from the plan's pretrained encoder, and looks the plan's method up by name."""
        self.plan, self.config = plan, plan.config
        self.hardware = Hardware.choose(plan.config)
        self.rng = random.Random()
        self.moments: list[dict[str, Any]] = []

        model, self.detector, self.parent = start or untrained(plan.config, plan.enricher)
        self.model = model.to(self.hardware.device).eval()
        self.freeze()
        self.method = (method or METHODS[plan.method])(self.model, plan.options)
        predict = self.method.predict if self.method.predicts else None
        self.detector.engine = TorchEngine(self.model, predict, self.hardware.autocast)
        if restorer := self.detector.reader.restorer:
            restorer.use(self.detector.engine.own_speller(restorer.speller))

        self.preparer = Preparer(self.detector)
        self.method.context = Context(0, self.prepare, self.rng, self.hardware.backend)
        self.counterfactuals = Counterfactuals(plan.dataset, self.detector.languages)

    def freeze(self) -> None:
        """The pretrained embeddings and the first layers learn only if the settings say so."""
        config, encoder = self.config, self.model.encoder
        encoder.requires_grad_(config.frozen_layers == 0)
        encoder.layers[config.frozen_layers :].requires_grad_()
        encoder.words.requires_grad_(config.tune_embeddings)
        if encoder.own:
            encoder.own.requires_grad_()

    # A moment

    def learn(self, domain: Domain, on_progress: OnProgress, run: Run | None = None) -> dict[str, Any]:
        """One moment. It sees this domain's training and validation splits, and the method's memory."""
        started, moment, config = time.monotonic(), len(self.moments), self.config
        self.rng.seed(f"{config.seed} {moment}")
        torch.manual_seed(self.rng.getrandbits(32))
        self.method.context = replace(self.method.context, moment=moment)

        examples = domain.train if config.originals else without_originals(domain.train)
        domain = Domain(domain.name, examples, without_originals(domain.valid), test=[])
        met = [*(earlier["domain"] for earlier in self.moments), domain.name]
        self.require_answers(domain)

        ours = self.counterfactuals.draw(round(config.counterfactuals * len(examples)), met, self.rng)
        fitting.teach_restorer(self.preparer, examples, ours)
        self.teach_speller([*examples, *self.method.memory])
        fitting.teach_ngrams(self.preparer, examples, ours, config.ngram_passes, self.rng)

        phases = []
        with self.hardware.level_memory():
            for number, phase in enumerate(self.method.phases(domain)):
                one_pass = partial(self.one_pass, phase, examples, met)
                phases.append(self.fit(phase, one_pass, on_progress, run.midway(moment, number) if run else None))
            if config.round_layers:
                round_to_steps(self.model.encoder.layers)
            hard_cases = self.counterfactuals.held_out(met, self.rng) if config.exit_layer else []
            fitting.fit_to_validation(
                self.preparer, domain.valid, hard_cases, self.model.architecture.exits, config, self.rng
            )
        self.detector.labels = fitting.learnt_labels(self.detector.labels, examples)

        terms, steps = report.mean_terms(phases)
        record = {"domain": domain.name, "examples": len(examples), "steps": steps, "terms": terms}
        self.moments.append(record | {"memories": len(self.method.memory), "seconds": time.monotonic() - started})
        return self.moments[-1]

    def teach_speller(self, examples: Sequence[Example]) -> None:
        """One pass over the words of these examples, as written and as their originals have them."""
        restorer = self.detector.reader.restorer
        if not restorer or not (real := spelling.questions(restorer, examples)):
            return
        speller = restorer.speller
        weights = spelling.trainable(speller.weights, self.hardware.device)
        steps = min(math.ceil(len(real) / spelling.REAL_PER_STEP), self.config.speller_steps)
        fit_speller(weights, spelling.lexicon_losses(weights, speller, real, self.rng), steps, SPELLER_RATE)
        restorer.use(speller.rebuilt(spelling.stored(weights), speller.costs, speller.keys))
        self.preparer.forget()

    def one_pass(
        self, phase: Phase, examples: Sequence[Example], met: Sequence[str], rng: random.Random
    ) -> list[Sample]:
        """The phase's examples, and what the run adds to the moment's. All that is random is drawn afresh."""
        if not phase.counterfactuals:
            return self.preparer.samples(phase.train)
        config = self.config
        count = round(config.counterfactuals * len(examples))
        ours = self.counterfactuals.draw(count, met, rng)
        given, added = with_some_misspelt(phase.train, config.misspelt, rng)
        added += chain(*with_some_misspelt(ours, config.misspelt, rng))
        if config.rehearse_originals:
            originals = fitting.originals(examples)
            added += originals + [misspelt(each, rng) for each in originals]
        added += lone_words(examples, round(LONE_WORD_SHARE * count), rng)
        if count and (restorer := self.detector.reader.restorer):
            added += innocent_doubles(examples, restorer.slang, rng)
        return self.preparer.samples(given) + self.preparer.samples(added, enrich=False)

    # A phase

    def fit(
        self, phase: Phase, one_pass: OnePass, on_progress: OnProgress, midway: Path | None = None
    ) -> PhaseProgress:
        """Minimise a phase's loss, and end on the epoch with the lowest validation loss.

        Its progress is saved to `midway` now and then, and goes on from there after a kill.
        """
        config, loss_of = self.config, phase.loss or self.method.loss
        rng = random.Random(self.rng.random())
        first_pass = one_pass(rng)
        per_epoch = math.ceil(len(first_pass) / config.batch_size)
        epochs = max(phase.epochs or config.epochs, math.ceil(config.min_steps / per_epoch))
        steps = epochs * per_epoch
        passes = chain([first_pass], (one_pass(rng) for _ in range(1, epochs)))
        valid = self.preparer.samples(phase.valid) if epochs > 1 else []

        parameters = list(phase.parameters or self.model.trainable().values())
        optimiser = self.optimiser(parameters, phase.rate or config.head_learning_rate)
        progress = PhaseProgress(parameters, optimiser, gradient_norms=torch.zeros((), device=self.hardware.device))
        if midway and midway.exists():
            checkpoints.read_midway(midway, progress)
        step: Callable[[LabelledBatch], None] = partial(self.step, loss_of, optimiser, progress)
        if phase.graphable and self.hardware.device.type == "cuda":
            step = GraphedStep(step)

        batches = islice(self.batches(phase, passes, rng), progress.steps, None)  # past those taken before a kill
        epoch_of_last_step = max(progress.steps - 1, 0) // per_epoch  # which has yet to be validated
        saved_at = time.monotonic()
        for epoch in range(epoch_of_last_step, epochs):
            self.model.train()
            steps_left = (epoch + 1) * per_epoch - progress.steps
            for samples, replayed, groups in islice(batches, steps_left):
                for group in optimiser.param_groups:
                    group["lr"].fill_(group["peak"] * schedule(progress.steps, steps))
                step(collate_labelled(self.at_worst(samples), self.hardware.device, replayed, groups))
                progress.steps += 1
                on_progress(progress.steps / steps)

                if progress.steps % CHECK_EVERY == 0:
                    require_finite(progress)
                    if midway and time.monotonic() - saved_at >= SAVE_EVERY:
                        checkpoints.write_midway(midway, progress)
                        saved_at = time.monotonic()
            self.model.eval()
            require_finite(progress)

            if valid:
                valid_loss = self.validation_loss(loss_of, valid)
                if valid_loss < progress.best_loss:
                    progress.best_loss, progress.best_epoch = valid_loss, epoch
                    progress.best_weights = [parameter.detach().clone() for parameter in parameters]
                if epoch - progress.best_epoch >= config.patience:
                    break  # early stopping
        for parameter, best in zip(parameters, progress.best_weights, strict=False):
            parameter.data.copy_(best)
        return progress

    def step(
        self, loss_of: Loss, optimiser: torch.optim.Optimizer, progress: PhaseProgress, batch: LabelledBatch
    ) -> None:
        """Nothing here reads a value back, so the host never waits for a GPU."""
        optimiser.zero_grad()
        with self.hardware.autocast():
            terms = loss_of(batch)
            loss = self.method.total(terms)
        loss.backward()
        self.method.adjust_gradients()
        gradient_norm = nn.utils.clip_grad_norm_(progress.parameters, MAX_GRADIENT_NORM)
        optimiser.step()

        progress.gradient_norms += gradient_norm
        for name, term in terms.items():
            if name not in progress.sums:
                progress.sums[name] = torch.zeros_like(gradient_norm)
            progress.sums[name] += term.detach()

    def batches(
        self, phase: Phase, passes: Iterable[list[Sample]], rng: random.Random
    ) -> Iterator[tuple[list[Sample], list[int], list[int]]]:
        """Each step's new and replayed samples, which of the phase's the replayed ones are, and how they share windows.

        Texts that share a window pad each other at no cost. They learn that neighbours neither excuse nor accuse.
        """
        config, memories = self.config, endless(len(phase.replay), rng)
        window = self.detector.reader.windower.settings.size
        padding = config.padding if config.pooling == "evidence" else 0
        for samples in passes:
            by_length = shuffled_batches(list(map(at_longest_window, samples)), config.batch_size, rng)
            for new, is_padded in with_some_mixed(by_length, padding, rng):
                replayed = list(islice(memories, min(phase.replay_per_step, len(phase.replay))))
                both = new + [phase.replay[n] for n in replayed]
                groups = group_sizes(new, window, rng) + [1] * len(replayed) if is_padded else []
                yield [withheld(sample, config.aux_dropout, rng) for sample in both], replayed, groups

    # What those are made of

    def prepare(self, examples: Sequence[Example]) -> list[Sample]:
        return self.at_worst(self.preparer.samples(examples))

    def at_worst(self, samples: Sequence[Sample]) -> list[Sample]:
        """Judged without dropout, as in scoring."""
        was_training = self.model.training
        self.model.eval()
        decided = at_worst_windows(samples, self.own_head())
        self.model.train(was_training)
        return decided

    def optimiser(self, parameters: list[Tensor], head_rate: float) -> torch.optim.Optimizer:
        """The rates are tensors, so that a recorded step follows the schedule."""
        device, pretrained = self.hardware.device, set(self.model.encoder.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p in pretrained], "peak": self.config.learning_rate},
            {"params": [p for p in parameters if p not in pretrained], "peak": head_rate},
        ]
        for group in groups:
            group["lr"] = torch.zeros((), device=device)
        return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True, capturable=device.type == "cuda")

    @torch.no_grad()
    def validation_loss(self, loss_of: Loss, samples: Sequence[Sample]) -> float:
        batches = shuffled_batches(self.at_worst(samples), self.config.batch_size, random.Random(0))
        with self.hardware.autocast():
            sums = [len(batch) * loss_of(collate_labelled(batch, self.hardware.device))["cls"] for batch in batches]
        return torch.stack(sums).sum().item() / len(samples)

    def require_answers(self, domain: Domain) -> None:
        """A run with an LLM that has answered nothing would leave the gate untrained."""
        enricher = self.plan.enricher
        if enricher and not self.moments and not any(enricher([example.text for example in domain.train])):
            raise UserError(
                f"{enricher.name} has no answer for any text of {domain.name}; run `enrich`, or give --llm-url"
            )

    def detector_so_far(self) -> Detector:
        """Before its first moment a method has nothing of its own to predict with, so the network's head answers."""
        return self.detector if self.moments else self.own_head()

    def own_head(self) -> Detector:
        engine = TorchEngine(self.model, precision=self.hardware.autocast)
        return replace(self.detector, engine=engine, early_exit=None)

    def snapshot(self, about: dict[str, Any]) -> SavedModel:
        """The detector as it is now. `about` says how it was trained."""
        return checkpoints.snapshot(self.detector, self.method, self.parent, {"version": __version__, **about})

    def save(self, checkpoint: Path) -> None:
        about = {"method": self.plan.method, "domains": [moment["domain"] for moment in self.moments]}
        saved = self.snapshot(about | about_training(self.plan.dataset.domains))
        checkpoints.write(checkpoint, saved, self.method, self.moments)


def fit_speller(weights: Mapping[str, Tensor], losses: Iterator[Tensor], steps: int, rate: float) -> None:
    """The speller is taught apart from the encoder, and so alike under every method. Each loss is of a new batch."""
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    for step, loss in enumerate(islice(losses, steps)):
        optimiser.param_groups[0]["lr"] = rate * schedule(step, steps)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights.values(), MAX_GRADIENT_NORM)
        optimiser.step()


def schedule(step: int, steps: int) -> float:
    """The share of the peak learning rate at a step."""
    rising = (step + 1) / (WARM_UP * steps)
    falling = (steps - step) / ((1 - WARM_UP) * steps)
    return min(1, rising, falling)


def require_finite(progress: PhaseProgress) -> None:
    if not progress.gradient_norms.isfinite():
        raise UserError("training diverged; lower --learning-rate")


# What the network is shown of an example


def without_originals(examples: Sequence[Example]) -> list[Example]:
    return [replace(example, original=None) for example in examples]


def with_some_misspelt(
    examples: Sequence[Example], share: float, rng: random.Random
) -> tuple[list[Example], list[Example]]:
    """Those left as they are, and that share of the undisguised with random edits, which teach it to settle a guess."""
    kept, edited = [], []
    for each in examples:
        if each.original in (None, each.text) and rng.random() < share:
            edited.append(misspelt(each, rng))
        else:
            kept.append(each)
    return kept, edited


def misspelt(example: Example, rng: random.Random) -> Example:
    return replace(example, text=with_misspellings(example.text, rng), original=example.text, spans=None)


def at_longest_window(sample: Sample) -> Sample:
    """Which holds the place of its worst while the batches are made."""
    if not sample.choices:
        return sample
    longest = max(sample.choices, key=lambda window: len(window.ids))
    return Sample.unmarked(sample.example, longest, sample.choices)


def at_worst_windows(samples: Sequence[Sample], detector: Detector) -> list[Sample]:
    """A long text is taught at the window that the detector now finds worst, which is how scoring will judge it."""
    undecided = [n for n, sample in enumerate(samples) if sample.choices]
    windows = [window for n in undecided for window in samples[n].choices]
    logits = iter(detector.encode(windows).views @ detector.calibration.weights)
    decided = list(samples)
    for n in undecided:
        example, choices = samples[n].example, samples[n].choices
        worst = int(np.argmax(list(islice(logits, len(choices)))))
        decided[n] = Sample.unmarked(example, choices[worst])
    return decided


def withheld(sample: Sample, share: float, rng: random.Random) -> Sample:
    """Now and then the sample without its auxiliary text, so that the detector also learns to do without."""
    if sample.window.aux and rng.random() < share:
        return replace(sample, window=replace(sample.window, aux=()))
    return sample


# A run


def train(plan: Plan, folder: Path, observe: Observer | None = None, extras: Extras = NO_EXTRAS) -> dict[str, Any]:
    """Carry out the plan, or what is left of it, in `folder`, and report. `observe` is called after each moment."""
    run = Run(folder)
    plan = run.continued(plan)
    trainer = Trainer(plan)  # before the folder is claimed, so that a bad encoder leaves nothing behind
    with run.open(plan):
        if figures := run.report():
            run.verify_finished()
            say(f"{folder} holds this run, finished.")
            if not extras.control or "control" in figures:
                return figures
        else:
            reporter = Reporter(plan, extras)
            learn_in_turn(trainer, run, reporter, observe)
            figures = reporter.final(run.checkpoints()[-1], trainer.moments, trainer.hardware)
        if extras.control:
            say("Next comes the control, plain fine-tuning on raw text, which --no-control leaves out.")
            figures["control"] = report.control_figures(train(report.control_plan(plan), run.control))
        run.finish(figures)
        return figures


def learn_in_turn(trainer: Trainer, run: Run, reporter: Reporter, observe: Observer | None) -> None:
    """The moments that the run's checkpoint does not hold yet, with a checkpoint after each."""
    say(f"Training {trainer.plan.method} on {trainer.hardware}.")
    if earlier := run.checkpoints():
        trainer.moments = checkpoints.read(earlier[-1], trainer.detector, trainer.method)
        say(f"Resuming after {trainer.moments[-1]['domain']}.")

    done = len(trainer.moments)
    for moment, domain in enumerate(reporter.domains[done:], done):
        before = reporter.test_before(moment, trainer.detector_so_far())
        record = trainer.learn(domain, partial(reporter.show_progress, moment), run)
        record |= before | reporter.test_after(moment, trainer.detector)
        if observe:
            observe(trainer)
        with run.checkpoint(moment + 1) as path:
            trainer.save(path)
        reporter.sum_up(trainer.moments)
