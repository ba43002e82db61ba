"""Find the gene sets that a run's top genes are enriched in."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from plat_core.commands._terminal import show_notices, show_progress
from plat_core.errors import InputError
from plat_core.paths import staged_output

if TYPE_CHECKING:
    import pandas as pd

    from plat_core.runs.store import Run

_DIRECTIONS = {"higher": 1, "lower": -1}
_TERMS_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, id or name")
    parser.add_argument(
        "--library",
        default="hallmark",
        help="hallmark (default), go_bp, reactome, wikipathways, signatures, kegg, disgenet, or a GMT file",
    )
    parser.add_argument("--model", metavar="NAME", help="by default the run's first")
    parser.add_argument(
        "--by", choices=["attribution", "marker"], default="attribution", help="how to rank genes"
    )
    parser.add_argument(
        "--class", dest="of_class", metavar="CLASS", help="of more than two, the one to explain"
    )
    parser.add_argument("--top", type=int, metavar="N", help="how many genes to take; default 100")
    parser.add_argument("--direction", choices=_DIRECTIONS, help="only the genes that are so in the class")
    parser.add_argument(
        "--ranked", action="store_true", help="analyse the whole ranking (GSEA), with no cut-off"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="a new file for the whole table; also .tsv or .xlsx"
    )


def run(arguments: Namespace) -> None:
    from plat_core.data.spreadsheets import write_table
    from plat_core.enrichment import with_joined_names
    from plat_core.evaluation.caution import with_caution
    from plat_core.runs.catalogue import open_run

    opened = open_run(arguments.run)
    model, of_class = opened.choose_model(arguments.model), arguments.of_class or opened.explained_classes[0]
    if of_class not in opened.explained_classes:
        other = " For the other class's genes, give --direction lower." if len(opened.classes) == 2 else ""
        raise InputError(
            f"--class must be one of {', '.join(opened.explained_classes)}, not {of_class!r}.{other}"
        )
    if arguments.top is not None and arguments.top < 1:
        raise InputError(f"--top must be at least 1, not {arguments.top}.")
    if arguments.ranked and (arguments.top or arguments.direction):
        raise InputError("--ranked uses all genes, so it takes neither --top nor --direction.")
    with staged_output(arguments.out, replace=False) if arguments.out else nullcontext() as draft:
        terms = _find_terms(arguments, opened, model, of_class)
        if draft:
            write_table(with_caution(with_joined_names(terms), opened.caution(model)), draft)


def _find_terms(arguments: Namespace, opened: "Run", model: str, of_class: str) -> "pd.DataFrame":
    """Test the gene sets, and print the leading ones."""
    from plat_core.enrichment import enrich_list
    from plat_core.runs.gene_lists import ranking
    from plat_core.runs.pathways import Cut, match_library

    genes = ranking(opened, model=model, by=arguments.by, of_class=of_class)
    background = match_library(opened, arguments.library, genes)
    background.require_terms()
    if arguments.ranked:
        from plat_core.runs.checks.ranked import RankedCheck

        check = RankedCheck(model=model, by=arguments.by, of_class=of_class, library=arguments.library)
        ranked = check.ranking(opened)
        background, terms = ranked.background, ranked.test(progress=show_progress)
        show_progress(1, "Done")
    else:
        cut = Cut(arguments.top or genes.size, _DIRECTIONS.get(arguments.direction, 0))
        terms = enrich_list(cut.take(genes), background)
    if caution := opened.caution(model):
        show_notices([caution.text])
    print(f"{'Simulated data. ' if opened.simulated else ''}Class: {of_class}. {background.describe()}\n")
    shown = terms.filter(["term", "fdr", "fold_enrichment", "normalised_score", "overlap", "set_size"])
    print(shown.head(_TERMS_SHOWN).to_string(index=False, float_format="{:.3g}".format))
    return terms
