"""One table of all that a run knows about each gene."""

import numpy as np
import pandas as pd

from plat_core.evaluation.caution import with_caution
from plat_core.explanation.genes import CALLED_FDR
from plat_core.runs.checks import saved_check
from plat_core.runs.gene_lists import gene_table
from plat_core.runs.store import Run

_NCBI = "https://www.ncbi.nlm.nih.gov/gene/"
_ENSEMBL = "https://www.ensembl.org/id/"


def evidence_table(run: Run, *, model: str | None = None, of_class: str | None = None) -> pd.DataFrame:
    """A row for each gene, by attribution. ``docs/explanations.md`` says what the columns mean.

    Those that end in ``_returns`` are there once the ``stability`` check has been run. Genes that the model
    could not use come last, with only their fold change.
    """
    of_class = of_class or run.explained_classes[0]
    genes, changes = gene_table(run, model, of_class), run.fold_changes[of_class]
    unused = changes.index.difference(genes.index, sort=False)
    genes = genes.reindex(genes.index.append(unused).rename("gene"))
    ids, labels = run.table("gene_ids").loc[genes.index], run.gene_labels.to_dict()
    table = pd.DataFrame({"label": ids["label"], "symbol": ids["symbol"]})
    for by in ("attribution", "marker"):
        sizes = genes[by].abs()
        table[f"{by}_rank"] = sizes[sizes > 0].rank(ascending=False, method="first").astype("Int64")
    table = table.assign(
        direction=np.where(genes["difference"].fillna(changes) > 0, "higher", "lower"),
        log2_fold_change=changes,
        de_p_value=genes["p_value"],
        de_fdr=genes["fdr"],
    ).join(genes[["attribution", "attribution_fdr", "marker", "marker_fdr"]])
    if stability := saved_check(run, "stability", model):
        returns = stability.table("returns")
        own = returns[returns["class"] == of_class].set_index("gene").drop(columns="class")
        table = table.join(own.reindex(table.index, fill_value=0).add_suffix("_returns"))
    table = (
        table.assign(
            stand_ins=genes["stand_ins"]
            .dropna()
            .map(lambda found: ", ".join(labels[gene] for gene in found)),
            ncbi=_links(_NCBI, ids["entrez"]),
            ensembl=_links(_ENSEMBL, ids["ensembl"]),
        )
        .sort_values("attribution_rank", kind="stable")
        .reset_index()
    )
    return with_caution(table, run.caution(model))


def _links(address: str, ids: pd.Series) -> pd.Series:
    return ids.dropna().map(f"{address}{{}}".format)


def search_genes(table: pd.DataFrame, text: str) -> pd.DataFrame:
    """The rows whose name, symbol or label holds any of the words, with exact matches first."""
    words = text.replace(",", " ").upper().split()
    if not words:
        return table
    names = (
        table[["gene", "label", "symbol"]]
        .astype("string")
        .fillna("")
        .apply(lambda column: column.str.upper())
    )
    together = names["gene"] + " " + names["label"] + " " + names["symbol"]
    exact, partly = (
        names.isin(words).any(axis=1),
        together.map(lambda name: any(word in name for word in words)),
    )
    return pd.concat([table[exact], table[partly & ~exact]])


def read_genes(
    run: Run, *, model: str | None = None, of_class: str | None = None, by: str = "attribution"
) -> str:
    """How far down a ranking its genes can be trusted, in a sentence."""
    if caution := run.caution(model):
        return caution.text
    called = int((gene_table(run, model, of_class)[f"{by}_fdr"] <= CALLED_FDR).sum())
    if not called:
        return (
            "No single gene is reliable: shuffled labels give genes as strong as these. The signal may be "
            "spread thinly over many."
        )
    if called == 1:
        return "Only the top gene stands out from what shuffled labels give."
    return (
        f"Of the top {called:,} genes, at most about {CALLED_FDR:.0%} are flukes, judged by shuffled labels"
        f"{run.context.among}."
    )
