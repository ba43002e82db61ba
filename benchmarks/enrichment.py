"""Over-representation against gseapy: the same p-values, the time for eight lists, and false alarms.

python -m benchmarks.enrichment
"""

import gseapy
import numpy as np

from benchmarks.timing import print_table, side_by_side
from plat_core import enrich, load_cohort
from plat_core.data.gene_ids import map_genes
from plat_core.data.gene_sets import BUNDLED_LIBRARIES, load_library
from plat_core.enrichment import SIGNIFICANT, enrich_list, prepare_background

RANDOM_LISTS = 1000


def speed_row(background, size):
    random = np.random.default_rng(0)
    lists = [random.choice(background, size, replace=False).tolist() for _ in range(8)]
    sets = dict(load_library("go_bp").sets)
    tables = {}

    def ours():
        # A new order makes each round match the library to the background anew.
        shuffled = random.permutation(background).tolist()
        tables["ours"] = [enrich(genes, shuffled, "go_bp") for genes in lists]

    def theirs():
        tables["theirs"] = [
            gseapy.enrich(genes, sets, background=background, no_plot=True).results for genes in lists
        ]

    our_seconds, their_seconds = side_by_side(ours, theirs)
    pairs = [
        own.merge(other, left_on="term", right_on="Term")
        for own, other in zip(tables["ours"], tables["theirs"], strict=True)
    ]
    difference = max((pair["p_value"] / pair["P-value"] - 1).abs().max() for pair in pairs)
    return size, our_seconds, their_seconds, their_seconds / our_seconds, f"{difference:.0e}"


def false_alarm_row(background, library):
    prepared, random = prepare_background(background, library), np.random.default_rng(0)
    shares = []
    for size in (15, 50, 300):
        lists = (random.choice(prepared.genes, size, replace=False) for _ in range(RANDOM_LISTS))
        shares.append(
            f"{np.mean([enrich_list(genes, prepared)['fdr'][0] < SIGNIFICANT for genes in lists]):.1%}"
        )
    return library, *shares


if __name__ == "__main__":
    measured = (
        map_genes(load_cohort("tcga_brca").expression.columns).table["symbol"].dropna().unique().tolist()
    )
    header = [
        "Genes in each of 8 lists",
        "enrich (s)",
        "gseapy (s)",
        "Times faster",
        "Largest relative gap in p",
    ]
    print_table(header, (speed_row(measured, size) for size in (15, 50, 300)))
    header = ["Random lists with a term at FDR < 0.05", "15 genes", "50 genes", "300 genes"]
    print_table(header, (false_alarm_row(measured, library) for library in BUNDLED_LIBRARIES))
