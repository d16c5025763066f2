"""Ways to sum up a domain's features [N, d] in little space."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.distributions import MultivariateNormal

STEPS = 10  # of Lloyd's algorithm, and of EM
SHRINKAGE = 0.01


def herd(features: Tensor, count: int) -> list[int]:
    """Pick rows one by one, each time the one that brings the mean of the picks nearest to the mean of all."""
    centred = F.normalize(features) - F.normalize(features).mean(0)
    picks: list[int] = []
    for _ in range(min(count, len(features))):
        distance = (centred + centred[picks].sum(0)).norm(dim=1)
        distance[picks] = torch.inf
        picks.append(int(distance.argmin()))
    return picks


def k_means(features: Tensor, count: int) -> Tensor:
    """Centres [count, d], seeded as in k-means++."""
    centres = features[torch.randint(len(features), (1,))]
    while len(centres) < count:
        odds = torch.cdist(features, centres).amin(1).square() + 1e-12
        centres = torch.cat([centres, features[odds.multinomial(1)]])
    for _ in range(STEPS):
        members = F.one_hot(torch.cdist(features, centres).argmin(1), count).T.to(features)  # [count, N]
        sizes = members.sum(1, keepdim=True)
        centres = torch.where(sizes > 0, members @ features / sizes, centres)
    return centres


def exemplars(features: Tensor, count: int) -> list[int]:
    """The rows nearest to that many k-means centres."""
    return torch.cdist(k_means(features, count), features).argmin(1).unique().tolist()


def cholesky(covariance: Tensor) -> Tensor:
    """Of the covariance with a little added to its diagonal: after LayerNorm, features lie in a hyperplane."""
    ridge = SHRINKAGE * covariance.diagonal(0, -2, -1).mean() + 1e-8
    return torch.linalg.cholesky(covariance + ridge * torch.eye(covariance.shape[-1], device=covariance.device))


class GaussianMixture(NamedTuple):
    """Of K Gaussians."""

    shares: Tensor  # [K]
    means: Tensor  # [K, d]
    factors: Tensor  # [K, d, d]: the Cholesky factors of their covariances

    @classmethod
    def fit(cls, features: Tensor, count: int) -> "GaussianMixture":
        """By EM, from k-means."""
        belonging = F.one_hot(torch.cdist(features, k_means(features, count)).argmin(1), count).T.to(features)
        for _ in range(STEPS):
            weights = F.normalize(belonging, p=1)  # [K, N]
            means = weights @ features
            centred = features - means[:, None]  # [K, N, d]
            mixture = cls(belonging.mean(1), means, cholesky((centred * weights[:, :, None]).mT @ centred))
            density = MultivariateNormal(means, scale_tril=mixture.factors).log_prob(features[:, None])
            belonging = (density + mixture.shares.log()).softmax(1).T
        return mixture

    def sample(self, count: int) -> Tensor:
        """[count, d]"""
        noise = torch.randn(count, self.means.shape[1], device=self.means.device)
        from_each = self.means[:, None] + noise @ self.factors.mT
        return from_each[self.shares.multinomial(count, replacement=True), range(count)]
