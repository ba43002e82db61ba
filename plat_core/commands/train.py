"""Cross-validate models on a cohort, explain them, and save the run."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from plat_core.commands._design import add_design_arguments
from plat_core.commands._reading import add_reading_arguments, read_from_arguments
from plat_core.commands._terminal import show_notices, show_progress
from plat_core.models.registry import MODELS, ModelOptions, model_title
from plat_core.networks.recipes import RECIPES
from plat_core.runs.settings import Settings

if TYPE_CHECKING:
    from plat_core.runs.store import Run


def add_arguments(parser: ArgumentParser) -> None:
    add_reading_arguments(parser)
    add_design_arguments(parser)
    parser.add_argument(
        "--out", type=Path, metavar="RUN", help="a new folder; by default one that the dashboard lists"
    )
    parser.add_argument("--name", help="the run's name")

    design = parser.add_argument_group("validation")
    design.add_argument(
        "--positive", metavar="CLASS", help="of two classes, the one that sensitivity is about"
    )
    design.add_argument(
        "--leave-batch-out", action="store_true", help="test on batches that the model has not seen"
    )
    design.add_argument("--folds", type=int, default=Settings.folds, metavar="N", help="default %(default)s")

    models = parser.add_argument_group("models")
    models.add_argument(
        "--model", action="append", choices=MODELS, help="may be repeated; default plat and ridge"
    )
    for name, meaning in (("branches", "q"), ("dim", "d, the nodes in a branch"), ("heads", "h")):
        default = getattr(ModelOptions, name)
        models.add_argument(
            f"--{name}", type=int, default=default, metavar="N", help=f"{meaning}; default {default}"
        )
    models.add_argument("--recipe", choices=RECIPES, default=ModelOptions.recipe, help="default %(default)s")
    models.add_argument("--epochs", type=int, metavar="N", help="by default the recipe's")
    models.add_argument("--batch-size", type=int, metavar="N", help="by default the recipe's")
    models.add_argument(
        "--search", action="store_true", help="choose PLAT's sizes and BAH's settings inside each fold"
    )
    models.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    models.add_argument("--seed", dest="random_state", type=int, default=0, metavar="N", help="default 0")


def run(arguments: Namespace) -> None:
    from plat_core.data.labels import label_cohort
    from plat_core.runs.destination import choose_destination

    choose_destination(arguments.out)
    chosen = vars(arguments).copy()
    chosen["models"] = tuple(dict.fromkeys(arguments.model or Settings.models))
    chosen["ignore"] = tuple(arguments.ignore)
    chosen["options"] = ModelOptions(**{each.name: chosen[each.name] for each in fields(ModelOptions)})
    settings = Settings(**{each.name: chosen[each.name] for each in fields(Settings)})
    cohort = label_cohort(read_from_arguments(arguments, listed_only=True), arguments.label)
    if cohort.simulated:
        from plat_core.simulation.files import attach_truth

        cohort = attach_truth(cohort, arguments.expression[0])
    show_notices(cohort.notices)

    from plat_core.runs.pipeline import analyse

    _summarise(analyse(cohort, settings, name=arguments.name, out=arguments.out, progress=show_progress))


def _summarise(run: "Run") -> None:
    from plat_core.evaluation.metrics import METRICS
    from plat_core.runs.gene_lists import ranking

    show_notices([*run.record["design"], *run.record["findings"]])
    verdict = run.verdict()
    print(
        ("Simulated data. " if run.simulated else "") + verdict.headline,
        *verdict.evidence,
        sep="\n- ",
        end="\n\n",
    )
    metrics = run.metrics.set_index("model")[list(METRICS)].rename(index=model_title, columns=METRICS)
    print(metrics.T.rename_axis(columns=None).to_string(float_format="{:.3f}".format), end="\n\n")
    if len(run.classes) == 2:
        print(f"Positive class: {run.classes[1]}")
    if verdict.caution:
        print(verdict.caution.text)
    if verdict.outcome != "none":
        for name in run.explained_classes:
            print(f"Top genes for {name}: {', '.join(ranking(run, of_class=name).top(10)['label'])}")
    print(f"Trained on the {run.record['device']} in {run.record['seconds']:.1f} s. Saved as {run.folder}")
