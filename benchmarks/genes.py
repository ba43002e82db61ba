"""How far the gene rankings, their false-discovery rates and the SHAP values can be trusted."""

import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import shap
import torch
from scipy import stats

from benchmarks.timing import print_table, side_by_side
from plat_core import Cohort, ModelOptions, analyse, enrich, load_cohort, simulate
from plat_core.data.resampling import Resampling
from plat_core.enrichment.leading_terms import RANKING_SIZE
from plat_core.evaluation.splits import Splits, split_cohort
from plat_core.evaluation.validation import cross_validate, fit_fold
from plat_core.explanation.association import associate
from plat_core.explanation.genes import CALLED_FDR, RANKINGS, describe_genes
from plat_core.explanation.planting import plant_signal
from plat_core.explanation.shapley import explain
from plat_core.models.neural import NetworkClassifier
from plat_core.networks.forward import head

TASKS = ("er_status", "pr_status", "her2_status")
TOP, SEEDS, HALVINGS, SIMULATIONS, PLANTINGS, SHUFFLES, EXPLAINED = 50, 3, 3, 10, 5, 50, 10


def split(cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> Splits:
    part = replace(cohort, expression=cohort.expression[rows], labels=cohort.labels[rows])
    return split_cohort(part, classes=cohort.classes)


def rank(splits: Splits) -> pd.DataFrame:
    """What a run of PLAT finds, and Student's t, indexed by the genes' columns."""
    whole, options = splits.whole(), ModelOptions()
    attributions = fit_fold("plat", options, whole).model.attributions_
    columns = pd.RangeIndex(splits.values.shape[1])
    table = describe_genes(
        attributions, cross_validate("plat", options, splits), whole, columns, associate(whole)
    )
    sides = (whole.training_values[splits.targets == side] for side in (0, 1))
    return table.assign(t_test=stats.ttest_ind(*sides).statistic).set_index("gene")


def top(scores: pd.Series, count: int = TOP) -> set[int]:
    return set(scores.abs().nlargest(count).index)


def stability() -> Iterator[list[object]]:
    totals = np.zeros(3)
    for task in TASKS:
        cohort = load_cohort("tcga_brca", task)
        whole = split(cohort).whole()
        models = (fit_fold("plat", ModelOptions(random_state=seed), whole).model for seed in range(SEEDS))
        lists = [top(pd.Series(model.feature_importances_)) for model in models]
        seeds = [len(one & other) for one, other in itertools.combinations(lists, 2)]
        shared = np.zeros(3)
        for seed in range(HALVINGS):
            halves = Resampling.of(range(len(cohort.labels))).folds(cohort.labels, count=2, seed=seed)
            one, other = (rank(split(cohort, halves == half)) for half in (0, 1))
            shared += [len(top(one[by]) & top(other[by])) / HALVINGS for by in (*RANKINGS, "t_test")]
        totals += shared
        yield [task, f"{min(seeds)} to {max(seeds)}", *shared]
    yield ["Sum", "", *totals]
    yield ["Over the t-test's", "", *totals / totals[-1]]


def score(table: pd.DataFrame, planted: np.ndarray) -> dict[tuple[str, str], float]:
    scores = {
        ("Precision at 50", by): np.isin(list(top(table[by])), planted).mean() for by in (*RANKINGS, "t_test")
    }
    for by in RANKINGS:
        called = table.index[table[f"{by}_fdr"] <= CALLED_FDR]
        scores["Genes called at FDR 0.1", by] = len(called)
        scores["False share of those", by] = (~called.isin(planted)).sum() / max(len(called), 1)
    return scores


def planted_pathways() -> Iterator[dict[tuple[str, str], float]]:
    for seed in range(SIMULATIONS):
        simulation = simulate(preset="planted_pathway", seed=seed)
        table, names = rank(split(simulation.cohort)), simulation.cohort.expression.columns
        scores = score(table, np.flatnonzero(simulation.truth.genes["planted"]))
        for by in (*RANKINGS, "t_test"):
            terms = enrich(names[list(top(table[by], RANKING_SIZE))], names[table.index], "hallmark")
            scores["Share of seeds with the planted set first", by] = float(
                terms["term"][0] == simulation.truth.gene_set
            )
        yield scores


def planted_in(splits: Splits) -> Iterator[dict[tuple[str, str], float]]:
    for seed in range(PLANTINGS):
        changed, planted = plant_signal(splits, genes=TOP, generator=np.random.default_rng(seed))
        yield score(rank(changed), planted)


def print_means(title: str, scores: Iterator[dict[tuple[str, str], float]]) -> None:
    means = pd.DataFrame(scores).mean().to_dict()
    measures = dict.fromkeys(measure for measure, _ in means)
    rows = (
        [measure, *(means.get((measure, by), "") for by in (*RANKINGS, "t_test"))] for measure in measures
    )
    print_table([title, "Attribution", "Marker rank", "t-test"], rows)


def runs_that_call(splits: Splits) -> list[int]:
    """Counted before the verdict, which hides the ranking of most such runs."""
    generator = np.random.default_rng(0)
    tables = (rank(splits.shuffled(generator)) for _ in range(SHUFFLES))
    calls = [[table[f"{by}_fdr"].min() <= CALLED_FDR for by in RANKINGS] for table in tables]
    return [*np.sum(calls, axis=0), np.any(calls, axis=1).sum()]


class Score(torch.nn.Module):
    """A fitted ensemble as the module that shap's own network explainer takes."""

    def __init__(self, model: NetworkClassifier) -> None:
        super().__init__()
        self.networks, self.slope, self.offset = model.networks(), model.slope_, float(model.offsets_[0])

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        logits = head(self.networks.sizes, self.networks.weights, self.networks.hidden(values))
        return self.slope * logits.mean(0).T + self.offset


def shap_values(splits: Splits, name: str) -> list[object]:
    whole = splits.whole()
    model, samples = fit_fold(name, ModelOptions(), whole).model, whole.training_values[:EXPLAINED]
    found = explain(model, samples)
    if not isinstance(model, NetworkClassifier):
        return [name, found.error, "", ""]
    values = torch.from_numpy(model.standardise(samples))
    direct = shap.GradientExplainer(Score(model), torch.zeros_like(values[:1]))
    totals = direct.shap_values(values, rseed=0).sum(axis=(1, 2))
    ours, theirs = side_by_side(
        lambda: explain(model, samples), lambda: direct.shap_values(values), repeats=1
    )
    return [name, found.error, float(np.abs(found.base + totals - found.scores).max()), theirs / ours]


def slowdown(cohort: Cohort) -> float:
    """How much longer the default run is for all of its gene tables."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = (f"{scratch}/{number}" for number in itertools.count())
        run = analyse(cohort, out=next(folders))
        whole = run.splits.whole()
        inputs = [(run.model(name).attributions_, run.probabilities(name)) for name in run.models]

        def describe() -> None:
            association = associate(whole)
            for own in inputs:
                describe_genes(*own, whole, cohort.expression.columns, association)

        everything, tables = side_by_side(lambda: analyse(cohort, out=next(folders)), describe)
    return everything / (everything - tables)


if __name__ == "__main__":
    breast = load_cohort("tcga_brca", "er_status")
    header = ["Top 50 shared", "Two seeds", "Halves: attribution", "Halves: marker rank", "Halves: t-test"]
    print_table(header, stability())
    print_means(f"Planted pathway, mean of {SIMULATIONS} seeds", planted_pathways())
    print_means(f"Planted in tcga_brca, mean of {PLANTINGS}", planted_in(split(breast)))
    cohorts = {
        "Planted pathway": split(simulate(preset="planted_pathway").cohort),
        "tcga_brca, 65 patients": split(breast, slice(None, None, 6)),
    }
    print_table(
        [f"Of {SHUFFLES} shuffled runs, those that call a gene", "Attribution", "Marker rank", "Either"],
        ([title, *runs_that_call(splits)] for title, splits in cohorts.items()),
    )
    print_table(
        ["SHAP", "Largest miss of the score", "GradientExplainer's", "Times faster than it"],
        (
            shap_values(split(breast), name)
            for name in ("plat", "mlp", "ridge", "elastic_net", "random_forest")
        ),
    )
    print_table(["Default run", "Times slower for the gene tables"], [["tcga_brca ER", slowdown(breast)]])
