"""The ranked gene lists of a run, which the Explain and Enrichment pages and the report share."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from plat_core.enrichment.leading_terms import RANKING_SIZE, list_size
from plat_core.models.registry import model_title
from plat_core.runs.store import Run

NODE_SIZE = 15


@dataclass(frozen=True, kw_only=True, eq=False)
class GeneList:
    """Genes, strongest first.

    Attributes
    ----------
    table : DataFrame indexed by gene
        ``score``, which may have a sign; ``direction``, 1 where the gene is higher in ``of_class`` than in the
        other samples and otherwise -1; and ``label``, its name for charts.
    size : int
        How many to take by default.
    complete : bool
        Whether it ranks all genes of the background, as a ranked analysis needs.
    background : list of str, optional
        The genes that the list was drawn from, where those are fewer than the run's.
    """

    title: str
    table: pd.DataFrame
    of_class: str
    size: int
    complete: bool = False
    background: list[str] | None = None

    def top(self, count: int | None = None) -> pd.DataFrame:
        """The strongest genes. One that scores 0 is never among them."""
        top = self.table.head(count or self.size)
        return top[top["score"] != 0]


def gene_table(run: Run, model: str | None = None, of_class: str | None = None) -> pd.DataFrame:
    """What ``describe_genes`` found for one class, indexed by gene."""
    table = run.table(f"genes/{run.choose_model(model)}")
    return table[table["class"] == (of_class or run.explained_classes[0])].set_index("gene")


def background(run: Run) -> list[str]:
    """The genes that the models could have chosen."""
    return gene_table(run).index.tolist()


def ranking(
    run: Run,
    *,
    model: str | None = None,
    by: Literal["attribution", "marker"] = "attribution",
    of_class: str | None = None,
) -> GeneList:
    """The genes that the whole model uses most, or those that best mark what it found."""
    scores = gene_table(run, model, of_class)[by]
    title = f"{model_title(run.choose_model(model))}: {'genes it uses' if by == 'attribution' else 'marker genes'}"
    listing = _listing(run, title, scores, of_class, size=list_size(RANKING_SIZE, len(scores)), complete=True)
    if by == "attribution" and run.choose_model(model) == "bah":
        # BAH can use only the genes that vary most, and those are enriched for some sets whatever the label.
        return replace(listing, background=run.table("hybrid/attention").index.tolist())
    return listing


def node_deltas(run: Run, of_class: str | None = None) -> pd.DataFrame:
    """Each ``branch`` and ``node``'s difference between one class and the rest."""
    nodes = run.table("network/nodes")
    return nodes[nodes["class"] == (of_class or run.explained_classes[0])]


def top_nodes(run: Run, of_class: str | None = None) -> dict[int, int]:
    """Each branch's node of largest absolute difference, beginning with the branch whose is largest."""
    nodes = node_deltas(run, of_class)
    if nodes.empty:
        nodes = run.table("network/nodes")
    strongest = nodes.sort_values("difference", key=np.abs, ascending=False, kind="stable").drop_duplicates(
        "branch"
    )
    return dict(zip(strongest["branch"].tolist(), strongest["node"].tolist(), strict=True))


def node_list(run: Run, branch: int, node: int | None = None, *, of_class: str | None = None) -> GeneList:
    """A node's genes by absolute weight. By default the node is the branch's top one."""
    node = node or top_nodes(run, of_class)[branch]
    genes = run.table("network/node_genes")
    weights = genes[(genes["branch"] == branch) & (genes["node"] == node)].set_index("gene")["weight"]
    return _listing(run, f"Branch {branch}, node {node}", weights, of_class, size=NODE_SIZE)


def published_list(run: Run, *, of_class: str | None = None, each: int = NODE_SIZE) -> GeneList:
    """The publication's list: the ``each`` top-weighted genes of every branch's top node, together."""
    tops = [
        node_list(run, *place, of_class=of_class).top(each)["score"]
        for place in top_nodes(run, of_class).items()
    ]
    weights = pd.concat(tops).abs().groupby(level=0).max()
    return _listing(run, "Top nodes of all branches", weights, of_class, size=len(weights))


def attention_list(run: Run, *, of_class: str | None = None) -> GeneList:
    """BAH's genes by mean attention weight. By default the important ones are taken."""
    table = run.table("hybrid/attention")
    size = max(1, int(table["important"].sum()))
    listing = _listing(run, "BAH: genes it attends to", table["weight"], of_class, size=size, complete=True)
    return replace(listing, background=table.index.tolist())


def _listing(
    run: Run, title: str, scores: pd.Series, of_class: str | None, *, size: int, complete: bool = False
) -> GeneList:
    scores = scores.sort_values(key=np.abs, ascending=False, kind="stable")
    difference = gene_table(run, None, of_class)["difference"].reindex(scores.index)
    table = pd.DataFrame(
        {
            "score": scores,
            "direction": np.where(difference > 0, 1, -1),
            "label": run.gene_labels.reindex(scores.index),
        }
    )
    return GeneList(
        title=title, table=table, of_class=of_class or run.explained_classes[0], size=size, complete=complete
    )
