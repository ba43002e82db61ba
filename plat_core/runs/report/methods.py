"""How a run was made: the facts that ``templates/methods.html`` puts into words, and the command."""

import shlex
from itertools import takewhile
from typing import Any

import pandas as pd

from plat_core.data.gene_sets import LIBRARIES
from plat_core.enrichment.background import LARGEST_SET, SMALLEST_SET
from plat_core.evaluation.metrics import METRICS
from plat_core.evaluation.verdict import CHANCE, WITHIN, reference_title
from plat_core.explanation.association import SHUFFLES
from plat_core.models.registry import MODELS
from plat_core.networks.recipes import choose_recipe
from plat_core.runs.disclosure import without_ids
from plat_core.runs.gene_lists import background
from plat_core.runs.store import Run


def describe_methods(run: Run) -> dict[str, Any]:
    """What the methods and the DOME items say of the run's first model, beyond its record."""
    model, own, terms = run.models[0], run.metrics.iloc[0], run.enrichment
    scores, comparisons, losses = (
        table[table["model"] == model] for table in map(run.table, ("scores", "comparisons", "losses"))
    )
    return {
        "model": model,
        "entry": MODELS[model],
        "recipe": choose_recipe(run.settings.options.recipe),
        "epochs": losses["epoch"].to_numpy()[-1] if len(losses) else None,
        "parameters": None if pd.isna(own["parameters"]) else int(own["parameters"]),
        "usable_genes": len(background(run)),
        "fold_sizes": scores.groupby("fold").size().tolist(),
        "measures": [f"{title} {own[name]:.3f}" for name, title in METRICS.items()],
        "references": [
            reference_title(name, run.record["references"])
            for name in comparisons["reference"]
            if name not in (CHANCE, WITHIN)
        ],
        "libraries": [LIBRARIES[name] for name in terms["library"].unique()],
        "list_size": terms["list_size"].max(),
        "shuffles": SHUFFLES,
        "set_sizes": (SMALLEST_SET, LARGEST_SET),
    }


def repeating_command(run: Run, *, sample_ids: bool) -> str:
    """The run's command. Without ``sample_ids``, words in capitals stand for files that may name samples."""
    arguments = run.record["arguments"]
    if sample_ids or not arguments or run.record["truth"]:
        return run.command()
    files = list(takewhile(lambda word: not word.startswith("--"), arguments))
    # One file for each sample is named after it, if only by a code that an archive can look up.
    words = ["EXPRESSION", *arguments[len(files) :]] if len(files) > 1 else list(arguments)
    words = [word if word.startswith("--") else without_ids(run, word) for word in words]
    return shlex.join(["plat", "train", *words, *run.settings.arguments()])
