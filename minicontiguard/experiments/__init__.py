"""The experiments of the two papers, by name. Each is a function from a Lab to tables."""

from collections.abc import Callable, Iterator, Sequence

from minicontiguard.errors import UserError
from minicontiguard.experiments import continual, static, unlearning
from minicontiguard.experiments.lab import Lab
from minicontiguard.experiments.result import Result, ResultTable

EXPERIMENTS: dict[str, tuple[Callable[[Lab], list[ResultTable]], str]] = {
    "detectors": (static.detectors, "Existing detectors before and after perturbation (Table 1)"),
    "cross-pattern": (static.cross_pattern, "Static detectors on other patterns (Fig. 2)"),
    "combined": (static.combined, "Static detectors on pairs of perturbations (DynEscape paper, Table 7)"),
    "methods": (continual.methods, "Continual methods by moment, order and domain (Table 2, Fig. 3)"),
    "ablations": (continual.ablations, "ContiGuard without each of its parts (Table 3)"),
    "memory": (continual.memory, "ContiGuard by the size of its memory (Fig. 4)"),
    "retention": (continual.retention, "Retention of discriminative features (Fig. 5)"),
    "unlearning": (unlearning.unlearning, "What the unlearning loss does (Eq. 11)"),
    "attribution": (continual.attribution, "Integrated gradients against Shapley values (Table 4)"),
    "noisyhate": (continual.noisyhate, "Continual methods on disguises that people wrote (Fig. 6)"),
    "fractions": (continual.fractions, "Less training data, and scoring without the LLM (Fig. 7)"),
    "llm": (static.llm, "The LLM asked directly (Table 6)"),
    "tuning": (continual.tuning, "The main settings of each method, chosen on validation texts"),
}


def conduct(names: Sequence[str], lab: Lab) -> Iterator[Result]:
    """Carry out the experiments in turn, and write each one's files. What one lacks is refused before any starts."""
    if "llm" in names and not lab.enricher:
        raise UserError("the llm experiment needs an LLM; name one with --llm-url and --llm-model")
    if "noisyhate" in names and not lab.noisyhate:
        raise UserError("the noisyhate experiment needs that data set; name its CSV file with --noisyhate")
    for name in names:
        experiment, title = EXPERIMENTS[name]
        lab.used.clear()
        tables = experiment(lab)
        result = Result(name, title, lab.notes(), tables, list(lab.used))
        result.write(lab.out)
        yield result
