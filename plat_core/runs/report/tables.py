"""The report's tables: a short form to read, and a longer one to download."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from plat_core.data.gene_sets import LIBRARIES
from plat_core.enrichment import SIGNIFICANT, term_title, with_joined_names
from plat_core.enrichment.leading_terms import RANKING_SIZE
from plat_core.errors import name_some
from plat_core.evaluation.caution import with_caution
from plat_core.evaluation.metrics import METRICS
from plat_core.models.registry import model_title
from plat_core.runs.gene_lists import gene_table, ranking
from plat_core.runs.store import PREDICTIONS, Run
from plat_core.runs.story.explanation import pathway_table

_GENES_SHOWN = 10
_TERMS_SHOWN = 4


@dataclass(frozen=True, eq=False)
class Table:
    """``shown`` holds text, indexed by its rows' class or by nothing. ``whole`` downloads as ``name``."""

    name: str
    caption: str
    shown: pd.DataFrame
    whole: pd.DataFrame


def metrics_table(run: Run) -> Table:
    shown = run.metrics.set_index("model")[list(METRICS)].rename(index=model_title, columns=METRICS)
    about = (
        f"The positive class is {run.classes[1]}."
        if len(run.classes) == 2
        else "Scores are averaged over the classes."
    )
    shown = shown.T.map("{:.3f}".format).rename_axis("Measure").reset_index().set_axis([""] * len(METRICS))
    return Table("metrics", f"Scores on samples that the models had not seen. {about}", shown, run.metrics)


def genes_table(run: Run) -> Table:
    parts = []
    for name in run.explained_classes:
        top = ranking(run, of_class=name).top(RANKING_SIZE)
        part = gene_table(run, None, name).loc[
            top.index, ["class", "attribution", "difference", "p_value", "fdr"]
        ]
        part = part.assign(log2_fold_change=run.fold_changes[name], label=top["label"])
        parts.append(part.reset_index(names="gene"))
    whole = pd.concat(parts, ignore_index=True)
    columns = {
        "label": ("Gene", "{}"),
        "attribution": ("Attribution", "{:.3g}"),
        "log2_fold_change": ("log2 fold change", "{:+.2f}"),
        "fdr": ("FDR of the difference", "{:.2g}"),
    }
    return Table(
        "genes",
        "The leading genes. The fold change is that of the class over the other samples. "
        f"The download holds up to {RANKING_SIZE} for each class.",
        _as_text(whole.groupby("class").head(_GENES_SHOWN), columns),
        with_caution(whole, run.caution()),
    )


def pathways_table(run: Run) -> Table:
    whole = pd.concat([pathway_table(run, name) for name in run.explained_classes], ignore_index=True)
    shown = whole.groupby(["class", "library"]).head(_TERMS_SHOWN)
    shown = shown.assign(
        term=shown["term"].map(term_title),
        library=shown["library"].map(lambda name: LIBRARIES[name].title),
        genes=shown["genes"].map(lambda genes: name_some(genes, most=3)),
    )
    columns = {
        "term": ("Pathway", "{}"),
        "library": ("Library", "{}"),
        "fold_enrichment": ("Times chance", "{:.1f}"),
        "fdr": ("FDR", "{:.2g}"),
        "genes": ("Top genes in it", "{}"),
        "direction": ("In the class", "{}"),
    }
    caption = (
        f"Each library's leading pathways. Those with an FDR of {SIGNIFICANT} or more may well be flukes."
    )
    return Table(
        "pathways", caption, _as_text(shown, columns), with_caution(with_joined_names(whole), run.caution())
    )


def samples_table(run: Run) -> Table:
    """The one table that names samples. Those that were called wrongly are shown."""
    table = run.table(PREDICTIONS)
    table = table[table["model"] == run.models[0]].reset_index(names="sample")
    whole = table.assign(
        fold=table["fold"] + 1,
        **{name: table[name].map(run.classes.__getitem__) for name in ("target", "call")},
    ).rename(columns={"target": "class", "call": "prediction"})
    columns = {"sample": ("Sample", "{}"), "prediction": ("Called", "{}")}
    return Table(
        "samples",
        "The samples that were called wrongly. The download holds all, with their folds and probabilities.",
        _as_text(whole[whole["class"] != whole["prediction"]].sort_values("class", kind="stable"), columns),
        whole,
    )


def _as_text(table: pd.DataFrame, columns: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """Each of ``columns``, under its title and in its format, with each row indexed by its class."""
    table = table.set_index("class")
    return pd.DataFrame({title: table[name].map(form.format) for name, (title, form) in columns.items()})
