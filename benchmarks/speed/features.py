"""The features as Python calls. Each gives PLAT's job and the plain one, with their inputs ready."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import gseapy
import numpy as np
import pandas as pd
import shap
import torch
from sklearn.ensemble import RandomForestClassifier

from benchmarks.genes import Score
from benchmarks.plain import PlainFT, PlainMLP, PlainPLAT
from benchmarks.speed import plain_ways
from benchmarks.speed.stopwatch import Job, Stopwatch
from benchmarks.speed.workload import LABEL, Workload
from plat_core import enrich, read_cohort, simulate, write_report
from plat_core.data.audit import audit_cohort
from plat_core.data.design import find_design
from plat_core.data.gene_sets import load_library
from plat_core.enrichment import enrich_ranked
from plat_core.explanation.association import associate
from plat_core.explanation.genes import describe_genes
from plat_core.explanation.hybrid import mean_attention
from plat_core.explanation.shapley import explain
from plat_core.models.registry import make_model
from plat_core.runs.predict import predict
from plat_core.runs.views import PLATViews

Jobs = tuple[Job, Job | None]


@dataclass(frozen=True)
class Feature:
    title: str
    plain_way: str
    prepare: Callable[[Workload], Jobs]


def _read(work: Workload) -> Jobs:
    files = work.files
    return lambda _: read_cohort(*files, LABEL, cache=False), lambda _: plain_ways.read(*files)


def _audit(work: Workload) -> Jobs:
    return lambda _: audit_cohort(work.cohort, find_design(work.cohort)), lambda _: plain_ways.audit(
        work.cohort
    )


def _simulate(work: Workload) -> Jobs:
    size = work.samples, work.genes
    return lambda _: simulate(*size), partial(plain_ways.simulate, *size)


def _fit_some_members(name: str, work: Workload, watch: Stopwatch) -> None:
    """Stop once an eighth of the ensemble is trained, and let the time so far stand for the whole fit."""
    start = time.perf_counter()

    def monitor(share: float, _: object) -> None:
        if share >= 1 / 8:
            watch.skipped += (time.perf_counter() - start) * (1 / share - 1)
            raise TimeoutError

    with suppress(TimeoutError):
        make_model(name).fit(*work.training, monitor=monitor)


def _model(name: str, plain: Callable[..., None], work: Workload) -> Jobs:
    if name == "ft_transformer" and work.samples > 1000:
        return partial(_fit_some_members, name, work), partial(plain, *work.training)
    return lambda _: work.fit(name), partial(plain, *work.training)


def _gene_table(work: Workload) -> Jobs:
    model, genes = work.model("plat"), work.cohort.expression.columns
    probabilities = model.predict_proba(work.training[0])
    return (
        lambda _: describe_genes(
            model.attributions_, probabilities, work.whole, genes, associate(work.whole)
        ),
        partial(plain_ways.gene_table, *work.training, probabilities[:, 1]),
    )


def _inside(work: Workload) -> Jobs:
    model = work.model("plat")
    return lambda _: PLATViews(work.cohort).tables(model, work.whole), None


def _gene_attention(work: Workload) -> Jobs:
    model = work.model("bah")
    return lambda _: mean_attention(model, work.whole), None


def _network_shap(work: Workload) -> Jobs:
    model, samples = work.model("plat"), work.training[0][: plain_ways.EXPLAINED]
    standardised = torch.from_numpy(model.standardise(samples))
    return lambda _: explain(model, samples), partial(plain_ways.gradient_shap, Score(model), standardised)


def _forest_shap(work: Workload) -> Jobs:
    model, samples = work.model("random_forest"), work.training[0][: plain_ways.EXPLAINED]
    standardised = model.standardise(samples)
    forest = RandomForestClassifier(model.trees, n_jobs=-1, random_state=0)
    forest.fit(model.standardise(work.training[0]), work.training[1])
    return lambda _: explain(model, samples), lambda _: shap.TreeExplainer(forest).shap_values(standardised)


def _enrich(work: Workload) -> Jobs:
    random, genes = np.random.default_rng(0), work.cohort.expression.columns.to_numpy()
    lists = [random.choice(genes, 15, replace=False).tolist() for _ in range(8)]

    def ours(_: Stopwatch) -> object:
        # A new order makes each round match the library to the background anew.
        background = random.permutation(genes).tolist()
        return [enrich(chosen, background, "go_bp") for chosen in lists]

    return ours, lambda _: [plain_ways.enrich(chosen, genes.tolist(), "go_bp") for chosen in lists]


def _ranked(work: Workload) -> Jobs:
    scores = pd.Series(np.random.default_rng(0).standard_normal(work.genes), work.cohort.expression.columns)
    sets = {term: list(genes) for term, genes in load_library("hallmark").sets.items()}
    return (
        lambda _: enrich_ranked(scores, "hallmark"),
        lambda _: gseapy.prerank(scores, sets, min_size=10, threads=2, no_plot=True),
    )


def _analysis(work: Workload) -> Jobs:
    return lambda _: work.analyse(), partial(plain_ways.analyse, work.cohort)


def _predict(networks: int, work: Workload, *, single: bool = False) -> Jobs:
    folder = (work.single_run if single else work.run).folder
    saved = plain_ways.save_networks(work.new, work.folder / "plain.pt", count=networks)
    return lambda _: predict(folder, work.new), lambda _: plain_ways.predict(saved, work.new.expression)


def _report(work: Workload) -> Jobs:
    folder = work.run.folder
    return lambda _: write_report(folder, work.folder / "report.html"), None


_MODELS: dict[str, tuple[str, str, Callable[..., None]]] = {
    "plat": ("PLAT", "one torch.nn network", partial(plain_ways.network, PlainPLAT)),
    "mlp": ("MLP", "one torch.nn network", partial(plain_ways.network, PlainMLP)),
    "ft_transformer": ("FT-Transformer", "one torch.nn network", partial(plain_ways.network, PlainFT)),
    "bah": ("BAH", "torch.nn, PCA and SVC", plain_ways.bah),
    "ridge": ("ridge", "LogisticRegression, 15 fits", plain_ways.ridge),
    "elastic_net": ("elastic net", "saga, one fit", plain_ways.elastic_net),
    "random_forest": ("random forest", "scikit-learn's forest", plain_ways.random_forest),
}
NO_COUNTERPART = "no fair counterpart"
FEATURES = {
    "read": Feature("Read", "pandas.read_csv", _read),
    "audit": Feature("Audit", "NumPy and scikit-learn", _audit),
    "simulate": Feature("Simulate", "NumPy and bisection", _simulate),
    **{
        name: Feature(f"Fit {title}", plain_way, partial(_model, name, plain))
        for name, (title, plain_way, plain) in _MODELS.items()
    },
    "genes": Feature("Gene table", "SciPy, 100 shuffles", _gene_table),
    "inside": Feature("PLAT's attention and nodes", NO_COUNTERPART, _inside),
    "gene_attention": Feature("BAH's gene attention", NO_COUNTERPART, _gene_attention),
    "shap": Feature("SHAP of PLAT, 10 samples", "shap.GradientExplainer", _network_shap),
    "forest_shap": Feature("SHAP of the forest, 10 samples", "shap.TreeExplainer", _forest_shap),
    "enrich": Feature("Enrichment of 8 lists", "gseapy.enrich", _enrich),
    "ranked": Feature("Ranked enrichment", "gseapy.prerank", _ranked),
    "analysis": Feature("Default analysis", "plain loop, shap and gseapy", _analysis),
    "predict": Feature("Predict", "one torch.nn network", partial(_predict, 1)),
    "predict_ensemble": Feature("Predict", "as many torch.nn networks, 25", partial(_predict, 25)),
    "predict_single": Feature(
        "Predict with one network", "one torch.nn network", partial(_predict, 1, single=True)
    ),
    "report": Feature("Report", NO_COUNTERPART, _report),
}
