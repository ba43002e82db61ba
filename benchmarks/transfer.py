"""How well a run scores whole files and panels from other platforms, and whom it refuses.

Usage: python -m benchmarks.transfer [FOLDER [MODEL]], where the folder holds the cohorts gse3143, expo and vdx.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from plat_core import Cohort, InputError, load_cohort, read_cohort
from plat_core.runs.pipeline import analyse
from plat_core.runs.predict import predict
from plat_core.runs.settings import Settings
from plat_core.runs.store import Run

COHORTS = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[2] / "shared" / "cohorts")
MODEL = sys.argv[2] if len(sys.argv) > 2 else "plat"
BREAST = ("tcga_brca", "expo", "gse3143", "vdx")
TRANSFERS = [("er_status", *pair) for pair in permutations(BREAST, 2)]
TRANSFERS += [("grade", *pair) for pair in permutations(("expo", "vdx"))]
GENES, SAMPLES = (10, 20, 30, 50, 100, 200), (1, 5, 10, 30, 150)
KINDS = ("random", "top", "markers")
MARKERS = ["ESR1", "CA12", "TFF1", "AGR2", "CCNE1", "TBC1D9", "SOX11", "VGLL1", "FOXC1", "GATA3"]


@cache
def read(name: str, label: str) -> Cohort:
    if name == "tcga_brca":
        return load_cohort(name, label)
    return read_cohort(COHORTS / name / "expression.tsv.gz", COHORTS / name / "samples.tsv", label=label)


def train(cohort: Cohort, folder: Path) -> Run:
    return analyse(cohort, Settings(models=(MODEL,)), out=Path(tempfile.mkdtemp(dir=folder)))


def cut(cohort: Cohort, rows: np.ndarray | slice = slice(None), genes: pd.Index | None = None) -> Cohort:
    expression = cohort.expression.iloc[rows]
    return replace(
        cohort,
        expression=expression if genes is None else expression[genes],
        samples=cohort.samples.iloc[rows],
        labels=cohort.labels.iloc[rows],
    )


def calls(run: Run, cohort: Cohort) -> pd.DataFrame:
    """Each sample's true class and its call, which is missing if it was refused."""
    try:
        called = predict(run, cohort).table["prediction"].to_numpy()
    except InputError:
        called = None
    return pd.DataFrame({"truth": cohort.labels.to_numpy(), "call": called})


def summary(found: pd.DataFrame) -> str:
    """The balanced accuracy over all that were scored, and their share."""
    scored = found.dropna(subset="call")
    if scored.empty:
        return "refused"
    recalls = (scored["truth"] == scored["call"]).groupby(scored["truth"]).mean()
    return f"{recalls.mean():.2f} ({len(scored) / len(found):.0%})"


def choose_genes(run: Run, cohort: Cohort, kind: str, count: int, random: np.random.Generator) -> pd.Index:
    """Of the shared genes: any, the model's best, or known markers and a draw from the model's leaders."""
    ranked = run.gene_index[run.preprocessor.kept_[np.argsort(-run.model().feature_importances_)]]
    shared = ranked[ranked.isin(cohort.expression.columns)]
    if kind == "random":
        return pd.Index(random.permutation(shared))[:count]
    if kind == "top":
        return shared[:count]
    leaders = pd.Index(random.permutation(shared[: 3 * count]))
    return shared[shared.isin(MARKERS)].append(leaders).unique()[:count]


def files(cohort: Cohort, samples: int, genes: pd.Index | None, random: np.random.Generator) -> list[Cohort]:
    """Random samples, in enough files for ten samples in all."""
    draws = (random.permutation(len(cohort.labels))[:samples] for _ in range(max(1, 10 // samples)))
    return [cut(cohort, rows, genes) for rows in draws]


def whole_files(runs: dict[tuple[str, str], Run]) -> Iterator[list[object]]:
    for label, source, target in TRANSFERS:
        run, cohort = runs[label, source], read(target, label)
        try:
            prediction = predict(run, cohort, label=label)
        except InputError:
            yield [label, source, target, "", "refused", "", "", ""]
            continue
        assert prediction.validation is not None
        scores = [prediction.validation.metrics[name] for name in ("roc_auc", "balanced_accuracy")]
        alone = [
            summary(calls(run, cut(cohort, np.flatnonzero(cohort.labels == name)))) for name in run.classes
        ]
        yield [label, source, target, prediction.genes_used, *scores, *alone]


def panels(runs: dict[tuple[str, str], Run]) -> pd.DataFrame:
    """The calls for every ordered pair of cohorts at every size. The kinds of gene list take turns."""
    random, found = np.random.default_rng(0), []
    for turn, (source, target) in enumerate(permutations(BREAST, 2)):
        run, cohort = runs["er_status", source], read(target, "er_status")
        for step, (count, samples) in enumerate(product(GENES, SAMPLES)):
            genes = choose_genes(run, cohort, KINDS[(turn + step) % len(KINDS)], count, random)
            where = {"Trained on": source, "Scored": target, "Genes": count, "samples": samples}
            found += [calls(run, file).assign(**where) for file in files(cohort, samples, genes, random)]
    return pd.concat(found, ignore_index=True)


def own_and_other_samples(folder: Path) -> Iterator[list[object]]:
    """Runs on half of tcga_brca, with all genes or ten: its other half, the arrays, and another tissue."""
    random, breast = np.random.default_rng(0), read("tcga_brca", "er_status")
    old, own = cut(breast, slice(0, None, 2)), cut(breast, slice(1, None, 2))
    whole, arrays, uterus = train(old, folder), read("gse3143", "er_status"), load_cohort("cptac_ucec")
    ten, fifty = pd.Index(MARKERS), choose_genes(whole, arrays, "markers", 50, random)
    for title, run, genes in (
        ("All genes", whole, None),
        ("All genes, given 50 markers", whole, fifty.intersection(uterus.expression.columns)),
        ("All genes, given 10 markers", whole, ten),
        ("10 markers", train(cut(old, genes=ten), folder), ten),
    ):
        for name, cohort in (("tcga_brca", own), ("gse3143", arrays), ("cptac_ucec", uterus)):
            # A refit takes seconds, and a stored model or a refusal no time.
            repeats = 1 if cohort is own and run is whole and genes is not None else 10
            row: list[object] = [title, name]
            for samples in (1, 5, 14, 100):
                drawn = [file for _ in range(repeats) for file in files(cohort, samples, genes, random)]
                found = pd.concat([calls(run, file) for file in drawn], ignore_index=True)
                scored = found["call"].notna().mean()
                row.append(f"({scored:.0%})" if cohort is uterus and scored else summary(found))
            yield row


def print_grid(found: pd.DataFrame, rows: str, columns: str) -> None:
    grid = found.groupby([rows, columns])[["truth", "call"]].apply(summary).unstack(fill_value="")
    print_table([rows, *map(str, grid.columns)], grid.reset_index().to_numpy().tolist())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sources = dict.fromkeys((label, source) for label, source, _ in TRANSFERS)
        trained = {(label, name): train(read(name, label), Path(scratch)) for label, name in sources}
        header = ["Label", "Trained on", "Scored", "Shared genes", "AUC", "Balanced accuracy"]
        print_table([*header, "Negative class alone", "Positive class alone"], whole_files(trained))
        panel_calls = panels(trained)
        print_grid(panel_calls, "Genes", "samples")
        print_grid(panel_calls, "Trained on", "Scored")
        print_table(["Run", "Samples of", "1", "5", "14", "100"], own_and_other_samples(Path(scratch)))
