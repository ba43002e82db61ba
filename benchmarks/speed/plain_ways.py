"""Each job as a user of pandas, scikit-learn, torch, shap and gseapy would write it."""

from functools import partial
from pathlib import Path

import gseapy
import numpy as np
import pandas as pd
import shap
import torch
from scipy import stats
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import ParameterGrid, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.bah import DirectAttention, DirectSequence
from benchmarks.plain import PlainFT, PlainLoop, PlainPLAT, plain_ridge
from benchmarks.speed.stopwatch import Stopwatch
from plat_core import Cohort
from plat_core.data.gene_sets import load_library
from plat_core.explanation.association import SHUFFLES
from plat_core.networks.sizes import FTSizes, PLATSizes

EXPLAINED = 10
_CELLS_AT_ONCE = 10**7


def read(matrix: Path, sheet: Path | None = None) -> pd.DataFrame:
    table = pd.read_csv(matrix, index_col=0).T
    return table.loc[pd.read_csv(sheet, index_col=0).index] if sheet else table


def log_cpm(expression: pd.DataFrame) -> np.ndarray:
    counts = expression.to_numpy()
    return np.log2(counts / counts.sum(axis=1, keepdims=True) * 1e6 + 1)


def audit(cohort: Cohort) -> object:
    """Near-duplicates, distances from the class's mean, and how well the batch predicts the class."""
    logs = log_cpm(cohort.expression)
    variable = pd.DataFrame(logs[:, np.argsort(-logs.var(axis=0))[:2000]], cohort.labels.index)
    return (
        np.argwhere(np.triu(np.corrcoef(variable), 1) > 0.99),
        np.linalg.norm(variable - variable.groupby(cohort.labels).transform("mean"), axis=1),
        cross_val_score(LogisticRegression(), pd.get_dummies(cohort.samples["batch"]), cohort.labels),
    )


def simulate(samples: int, genes: int, watch: Stopwatch) -> None:
    """Five steps of bisection, each with one training draw and 1,000 fresh samples."""
    random, (low, high) = np.random.default_rng(0), (0.0, 2.0)
    gradient_effects, dispersions = random.normal(0, 0.3, genes), random.gamma(2, 1, genes)
    class_effects = random.normal(0.2, 0.2, genes) * (np.arange(genes) < genes // 10)

    def draw(count: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        gradient = random.standard_normal(count)
        case = gradient + random.normal(0, noise, count) > 0
        means = np.exp(np.outer(gradient, gradient_effects) + np.outer(case, class_effects))
        return np.log1p(random.negative_binomial(dispersions, dispersions / (dispersions + means))), case

    # Both drawing and a solver's pass take time in proportion to the samples, so a block stands for the rest.
    block = min(samples * 4 // 5, 400)
    for _ in watch.some(range(5)):
        noise = (low + high) / 2
        for _ in watch.some(range(samples * 4 // 5 // block)):
            model = make_pipeline(StandardScaler(), LogisticRegression()).fit(*draw(block, noise))
        error = 1 - np.mean([model.score(*draw(200, noise)) for _ in watch.some(range(5))])
        low, high = (noise, high) if error < 0.25 else (low, noise)


def write_counts(expression: pd.DataFrame, path: Path, watch: Stopwatch) -> None:
    with path.open("w") as file:
        for start in watch.some(range(0, expression.shape[1], 200)):
            expression.iloc[:, start : start + 200].T.astype(int).to_csv(file, header=not start)


def network(
    module: type[torch.nn.Module],
    values: np.ndarray,
    targets: np.ndarray,
    watch: Stopwatch,
    device: str = "cpu",
) -> None:
    sizes = FTSizes.matching(PLATSizes(), values.shape[1])
    shape = (sizes.tokens, sizes.dim, sizes.heads) if module is PlainFT else ()
    PlainLoop(module, shape, device=device, pace=watch.some).fit(values, targets)


def ridge(values: np.ndarray, targets: np.ndarray, watch: Stopwatch) -> None:
    """The fits of ``plain_ridge``'s search, one by one so that they can be cut short, without its refit."""
    search, folds = plain_ridge(), list(StratifiedKFold(3).split(values, targets))
    grid = list(ParameterGrid(search.param_grid))
    # The middle penalty goes first, since it may have to stand for all.
    fits = [(setting, *fold) for fold in folds for setting in grid[2:] + grid[:2]]
    for setting, training, test in watch.some(fits):
        model = clone(search.estimator).set_params(**setting).fit(values[training], targets[training])
        log_loss(targets[test], model.predict_proba(values[test]))


def elastic_net(values: np.ndarray, targets: np.ndarray, watch: Stopwatch) -> None:
    """One penalty with no search, for saga's default of 100 passes."""
    passes = int(np.clip(_CELLS_AT_ONCE // values.size, 1, 100))
    model = LogisticRegression(solver="saga", l1_ratio=0.5, max_iter=passes, warm_start=True)
    standardised = StandardScaler().fit_transform(values)
    for _ in watch.some(range(100 // passes)):
        model.fit(standardised, targets)


def random_forest(values: np.ndarray, targets: np.ndarray, watch: Stopwatch) -> None:
    trees = 200 if values.size <= _CELLS_AT_ONCE else 20
    for seed in watch.some(range(200 // trees)):
        _ = (
            RandomForestClassifier(trees, n_jobs=-1, random_state=seed)
            .fit(values, targets)
            .feature_importances_
        )


def bah(values: np.ndarray, targets: np.ndarray, watch: Stopwatch) -> None:
    """The parts of ``DirectBAH``'s five members, for the 3 epochs after which it can first stop.

    The PCA and the SVM see 500 samples at a time, which understates their cost beyond that.
    """
    chosen = StandardScaler().fit_transform(values[:, np.argsort(-values.var(axis=0))[:3000]])
    inputs, labels, seen = torch.from_numpy(chosen), torch.from_numpy(targets), len(values) * 4 // 5
    for _ in watch.some(range(5)):
        for network in (DirectAttention(inputs.shape[1]), DirectSequence(inputs.shape[1])):
            optimiser = torch.optim.Adam(network.parameters(), fused=True)
            for rows in watch.some(3 * torch.randperm(seen * 7 // 8).split(32)):
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(network(inputs[rows]), labels[rows]).backward()
                optimiser.step()
        for rows in watch.some(np.array_split(np.arange(seen), -(-seen // 500))):
            make_pipeline(PCA(0.9), SVC()).fit(chosen[rows], targets[rows])


def gene_table(values: np.ndarray, targets: np.ndarray, scores: np.ndarray, watch: Stopwatch) -> object:
    """t-tests on the real labels and on shuffles of them, and correlations with the score and among genes."""
    random = np.random.default_rng(0)
    labellings = [targets, *(random.permutation(targets) for _ in range(SHUFFLES))]
    tests = [stats.ttest_ind(values[labels == 1], values[labels == 0]) for labels in watch.some(labellings)]
    standardised = stats.zscore(values)
    markers = stats.zscore(scores).astype(values.dtype) @ standardised / len(values)
    leading = standardised[:, np.argsort(-np.abs(markers))[:100]]
    return stats.false_discovery_control(tests[0].pvalue), np.argsort(-np.abs(leading.T @ standardised))[
        :, :5
    ]


def gradient_shap(network: torch.nn.Module, samples: torch.Tensor, watch: Stopwatch) -> np.ndarray:
    """Each gene's mean absolute value, against the average sample."""
    explainer = shap.GradientExplainer(network, torch.zeros_like(samples[:1]))
    found = [explainer.shap_values(sample) for sample in watch.some(samples.split(1))]
    return np.abs(found).mean(axis=0).ravel()


def enrich(genes: list[str], background: list[str], library: str) -> object:
    return gseapy.enrich(genes, dict(load_library(library).sets), background=background, no_plot=True).results


def analyse(cohort: Cohort, watch: Stopwatch) -> None:
    """Five folds and a final fit of one plain PLAT, SHAP for 50 samples, and the top genes' gene sets."""
    values, targets = log_cpm(cohort.expression), np.unique(cohort.labels, return_inverse=True)[1]
    loop = PlainLoop(PlainPLAT, pace=partial(watch.some, limit=1.0))
    for training, test in watch.some(list(StratifiedKFold(5).split(values, targets))):
        loop.fit(values[training], targets[training])
        roc_auc_score(targets[test], loop.predict_proba(values[test])[:, 1])
    loop.fit(values, targets)
    sizes = gradient_shap(loop.network_.eval(), loop.standardise(values[:50]), watch)
    genes = cohort.expression.columns
    for library in ("hallmark", "go_bp"):
        enrich(genes[np.argsort(-sizes)[:100]].tolist(), genes.tolist(), library)


def predict(saved: Path, expression: pd.DataFrame) -> pd.DataFrame:
    """Load the genes, the scaler and the networks' weights, and score with no checks."""
    state = torch.load(saved)
    network, chances = PlainPLAT(len(state["genes"])).eval(), []
    values = (torch.from_numpy(log_cpm(expression[state["genes"]])) - state["means"]) / state["deviations"]
    for weights in state["networks"]:
        network.load_state_dict(weights, assign=True)
        with torch.no_grad():
            chances.append(network(values.float()).sigmoid().numpy())
    return pd.DataFrame(np.mean(chances, axis=0), expression.index)


def save_networks(cohort: Cohort, path: Path, *, count: int) -> Path:
    """What ``predict`` loads. The weights are untrained, which makes no difference to its time."""
    genes = cohort.expression.columns.tolist()
    deviations, means = torch.std_mean(torch.from_numpy(log_cpm(cohort.expression)), dim=0)
    networks = [PlainPLAT(len(genes)).state_dict() for _ in range(count)]
    torch.save({"genes": genes, "means": means, "deviations": deviations, "networks": networks}, path)
    return path
