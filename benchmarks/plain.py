"""The yardstick: the networks as ``torch.nn`` modules, trained one at a time on genes."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn


def plain_encoder(dim: int, heads: int) -> nn.TransformerEncoderLayer:
    return nn.TransformerEncoderLayer(dim, heads, 2 * dim, dropout=0.0, batch_first=True)


class PlainPLAT(nn.Module):
    def __init__(
        self, genes: int, branches: int = 4, dim: int = 32, heads: int = 4, outputs: int = 1
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(nn.Linear(genes, dim) for _ in range(branches))
        self.encoder = plain_encoder(dim, heads)
        self.output = nn.Linear(branches * dim, outputs)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        tokens = torch.stack([branch(values).relu() for branch in self.branches], dim=1)
        return self.output(self.encoder(tokens).flatten(1))


class PlainMLP(nn.Sequential):
    def __init__(self, genes: int, hidden: int = 128, outputs: int = 1) -> None:
        super().__init__(nn.Linear(genes, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class PlainFT(nn.Module):
    def __init__(self, genes: int, tokens: int, dim: int, heads: int, outputs: int = 1) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.empty(genes, dim).uniform_(-1, 1))
        self.reduce = nn.Linear(genes, tokens, bias=False)
        self.bias = nn.Parameter(torch.zeros(tokens, dim))
        self.encoder = plain_encoder(dim, heads)
        self.output = nn.Linear(dim, outputs)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        embedded = values[:, :, None] * self.embedding
        return self.output(self.encoder(self.reduce(embedded.mT).mT + self.bias).mean(1))


class PlainLoop(ClassifierMixin, BaseEstimator):
    """Two classes, default initial weights, fused Adam at 0.001, 50 epochs, batches of 32.

    ``pace`` goes through the batches, and may stop early to time only some of them.
    """

    def __init__(
        self,
        module: type[nn.Module] = PlainPLAT,
        sizes: tuple[int, ...] = (),
        seed: int = 0,
        device: str = "cpu",
        pace: Callable[[Sequence], Iterable] = iter,
    ) -> None:
        self.module = module
        self.sizes = sizes
        self.seed = seed
        self.device = device
        self.pace = pace

    def standardise(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(self.scaler_.transform(values), dtype=torch.float32, device=self.device)

    def fit(self, values: np.ndarray, labels: np.ndarray) -> "PlainLoop":
        torch.manual_seed(self.seed)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.scaler_ = StandardScaler().fit(values)
        inputs, targets = self.standardise(values), torch.tensor(codes, device=self.device).float()
        self.network_ = self.module(inputs.shape[1], *self.sizes).to(self.device)
        optimiser = torch.optim.Adam(self.network_.parameters(), lr=0.001, fused=True)
        epochs = (torch.randperm(len(inputs), device=self.device) for _ in range(50))
        for batch in self.pace([batch for epoch in epochs for batch in epoch.split(32)]):
            optimiser.zero_grad()
            logits = self.network_(inputs[batch])[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
            optimiser.step()
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            positive = self.network_.eval()(self.standardise(values)).double().sigmoid().cpu().numpy()
        return np.hstack([1 - positive, positive])


def plain_ridge() -> GridSearchCV:
    """Standardised, with C from 0.0001 to 1 chosen by inner 3-fold log loss."""
    return GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)),
        {"logisticregression__C": np.logspace(-4, 0, 5)},
        cv=3,
        scoring="neg_log_loss",
    )
