"""Why the unlearning loss (Eq. 11) stays at ln 2, and whether more weight on it changes anything.

The labels train only the difference between the head's two rows. What the rows share stays as it was drawn, and Eq. 9
masks a feature where its effect on that shared part outweighs its effect on the difference. So the masked features
hardly move the verdict to begin with, and ln 2, the loss of an even verdict, is the least that Eq. 11 can be.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.detector import Detector
from minicontiguard.experiments.lab import Lab, Trained
from minicontiguard.experiments.result import Cell, Figure, ResultTable, share
from minicontiguard.kernels import ops
from minicontiguard.measure import evaluation
from minicontiguard.methods.contiguard import ContiGuardOptions
from minicontiguard.network.batches import infer
from minicontiguard.network.model import Head
from minicontiguard.runs.preparing import Preparer

WEIGHTS = (0.0, 1.0, 30.0)  # lambda, for this loss alone
TEXTS = 32  # test texts a domain
COLUMNS = ("accuracy (%)", "masked (%)", "loss above ln 2", "gradient, against L_cls's", "masked once centred (%)")
NOTE = (
    f"The last four columns are of the final model, on {TEXTS} test texts a domain. Gradients are with respect to the "
    "features, and before any weight. Centring takes from the head's two rows what they share, which changes no score."
)


def unlearning(lab: Lab) -> list[ResultTable]:
    rows: dict[str, list[Cell]] = {}
    for weight in WEIGHTS:
        run = lab.run("contiguard", less_weight=weight)
        rows[f"weight {weight:g}"] = [share(run.right()), *diagnosis(*features_of(run))]
    return [ResultTable("The unlearning loss by its weight", COLUMNS, rows, NOTE, "bars", 1)]


def features_of(run: Trained) -> tuple[Tensor, Tensor, Head]:
    """The features [B, d] and labels [B] of some test texts, and the head that judges them."""
    detector = Detector.load(run.folder)
    model = detector.loaded_from().model().requires_grad_(False)
    examples = [domain.test[n] for domain in run.plan.dataset.domains for n in evaluation.sample(domain, TEXTS)]
    windows = [sample.window for sample in Preparer(detector).samples(examples)]
    labels = torch.tensor([example.label for example in examples])
    return infer(model.features, windows, model.device), labels, model.head


def diagnosis(f: Tensor, labels: Tensor, head: Head) -> list[Figure]:
    """The last four of COLUMNS."""
    f, weights = f.clone().requires_grad_(), head.weights
    mask = mask_of(f, weights)
    less = ops.unlearning_loss(f, mask, weights, "torch")
    cls = F.cross_entropy(head(f), labels)
    less_gradient, cls_gradient = (torch.autograd.grad(loss, f)[0].norm().item() for loss in (less, cls))
    centred = weights._replace(w2=weights.w2 - weights.w2.mean(0))
    return [
        Figure(100 * mask.float().mean().item()),
        Figure(less.item() - math.log(2), ".4f"),
        Figure(less_gradient / cls_gradient, ".3f"),
        Figure(100 * mask_of(f, centred).float().mean().item()),
    ]


def mask_of(f: Tensor, head: ops.Head) -> Tensor:
    return ops.less_discriminative_mask(f, head, ContiGuardOptions.path_steps, "torch")
