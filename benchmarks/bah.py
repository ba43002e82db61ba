"""BAH beside a direct PyTorch and scikit-learn version, and BAH at the size of its publication's data.

Run as ``python -m benchmarks.bah``. Both versions get the same genes, outer and inner folds, checking
samples, most epochs and patience. Nearly all the time goes to the direct CNN-LSTM.
"""

import argparse
import copy
import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

from benchmarks.large_matrix import time_and_peak
from benchmarks.timing import print_table
from plat_core import BAHClassifier, RidgeClassifier, load_cohort
from plat_core.data.resampling import Resampling
from plat_core.models.gene_sequence import order_genes


class DirectAttention(nn.Module):
    def __init__(self, genes: int) -> None:
        super().__init__()
        self.scores = nn.Sequential(nn.Linear(genes, 512), nn.ReLU(), nn.Dropout(0.25), nn.Linear(512, genes))
        self.head = nn.Linear(genes, 2)

    def weigh(self, values: torch.Tensor) -> torch.Tensor:
        return values * (self.scores(values) / 0.5).softmax(1) * values.shape[1]

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return self.head(self.weigh(values))


class DirectSequence(nn.Module):
    def __init__(self, genes: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            *(nn.Conv1d(1, 64, 3, padding=1), nn.BatchNorm1d(64), nn.ReLU(), nn.MaxPool1d(2)),
            *(nn.Conv1d(64, 32, 3, padding=1), nn.BatchNorm1d(32), nn.ReLU(), nn.MaxPool1d(2)),
        )
        self.lstm = nn.LSTM(32, 32, batch_first=True, bidirectional=True)
        # Reading every step, as ours does: the two final states would know only the ends of the sequence.
        self.output = nn.Linear(64 * (genes // 4), 2)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return self.output(self.lstm(self.convolutions(values.unsqueeze(1)).mT)[0].flatten(1))


def train(network: nn.Module, values: torch.Tensor, labels: np.ndarray, rate: float) -> None:
    """Adam on balanced cross-entropy, for at most 10 epochs, with a patience of 2."""
    targets, checking = (
        torch.tensor(labels),
        torch.tensor(Resampling.of(range(len(labels))).folds(labels, count=8, seed=0) == 0),
    )
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    loss = nn.CrossEntropyLoss(1 / targets.bincount())
    fitting, history = (~checking).nonzero()[:, 0], []
    while len(history) < 10 and (not history or np.argmin(history) >= len(history) - 2):
        network.train()
        for rows in fitting[torch.randperm(len(fitting))].split(32):
            optimiser.zero_grad()
            loss(network(values[rows]), targets[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            history.append(loss(network.eval()(values[checking]), targets[checking]).item())
        if history[-1] == min(history):
            best = copy.deepcopy(network.state_dict())
    network.load_state_dict(best)


class DirectBAH:
    """BAH for two classes, as one would write it from the publication."""

    def fit(self, values: np.ndarray, labels: np.ndarray) -> "DirectBAH":
        torch.manual_seed(0)
        genes = np.argsort(-values.var(axis=0))[:3000]
        self.genes = genes[order_genes(StandardScaler().fit_transform(values[:, genes]))]
        self.scaler = StandardScaler().fit(values[:, self.genes])
        inputs, folds = self.prepare(values), Resampling.of(range(len(labels))).folds(labels, count=5, seed=0)
        self.members, left_out = [], np.empty((len(labels), 2))
        for fold in range(5):
            seen = folds != fold
            attention, sequence = DirectAttention(len(genes)), DirectSequence(len(genes))
            train(attention, inputs[seen], labels[seen], 0.0001)
            weighted = attention.weigh(inputs[seen]).detach()
            train(sequence, weighted, labels[seen], 0.001)
            machine = make_pipeline(PCA(0.9), SVC(class_weight="balanced"))
            self.members.append((attention, machine.fit(weighted.numpy(), labels[seen]), sequence))
            left_out[~seen] = self.scores(self.members[-1], inputs[~seen])
        self.fusion = LogisticRegression().fit(left_out, labels)
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        scores = [self.scores(member, self.prepare(values)) for member in self.members]
        return self.fusion.predict_proba(np.mean(scores, axis=0))

    def prepare(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(self.scaler.transform(values[:, self.genes]))

    @torch.no_grad()
    def scores(self, member: tuple, inputs: torch.Tensor) -> np.ndarray:
        attention, machine, sequence = member
        weighted = attention.weigh(inputs)
        return np.column_stack([machine.decision_function(weighted.numpy()), sequence(weighted).diff()])


def compare(label: str, folds: int) -> Iterator[tuple[object, ...]]:
    cohort = load_cohort("tcga_brca", label)
    values, labels = cohort.expression.to_numpy(np.float32), np.unique(cohort.labels, return_inverse=True)[1]
    outer = Resampling.of(range(len(labels))).folds(labels, count=folds, seed=0)
    makers = {"Direct BAH": DirectBAH, "BAHClassifier": BAHClassifier, "Ridge": RidgeClassifier}
    results = np.empty((folds, len(makers), 2))
    for fold in range(folds):
        test = outer == fold
        for place, make in enumerate(makers.values()):
            start = time.perf_counter()
            model = make().fit(values[~test], labels[~test])
            taken = time.perf_counter() - start
            results[fold, place] = roc_auc_score(labels[test], model.predict_proba(values[test])[:, 1]), taken
    means = results.mean(axis=0)
    for name, (auc, taken) in zip(makers, means, strict=True):
        yield name, f"{auc:.3f}", taken, means[0, 1] / taken


def fit_large(genes: int, samples: int) -> tuple[float, float, float]:
    """Seconds, peak GiB and AUC on new samples, when one gene in 100 is shifted in the second class."""
    generator = np.random.default_rng(0)
    labels = generator.integers(2, size=samples + 1000)
    values = generator.standard_normal((len(labels), genes), np.float32)
    values[:, ::100] += 0.3 * labels[:, None]
    model = BAHClassifier()
    taken, peak = time_and_peak(lambda: model.fit(values[:samples], labels[:samples]))
    return taken, peak, roc_auc_score(labels[samples:], model.predict_proba(values[samples:])[:, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label", default="er_status", choices=["er_status", "pr_status", "her2_status"])
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--genes", type=int, default=11_000)
    parser.add_argument("--samples", type=int, default=5758)
    options = parser.parse_args()
    # First, and in a process of its own, so that the peak is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        large = pool.submit(fit_large, options.genes, options.samples).result()
    print_table(
        ["Genes × samples", "Seconds", "Peak GiB", "AUC"],
        [(f"{options.genes:,} × {options.samples:,}", *large)],
    )
    print_table(
        [f"tcga_brca {options.label}", f"Mean AUC of {options.folds} folds", "Seconds a fit", "Speed-up"],
        compare(options.label, options.folds),
    )


if __name__ == "__main__":
    main()
