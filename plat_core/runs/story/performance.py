"""The steps about the question, how well it is answered, and how far to trust the answer."""

import numpy as np

from plat_core.evaluation.intervals import format_interval
from plat_core.evaluation.metrics import count_confusion
from plat_core.evaluation.verdict import BATCH, COLUMNS, DEPTH_ALONE
from plat_core.figures.overview import counts_figure
from plat_core.figures.performance import auc_figure, confusion_figure
from plat_core.figures.theme import class_colours
from plat_core.models.registry import model_title
from plat_core.runs.checks import saved_check
from plat_core.runs.store import Run
from plat_core.runs.story.step import RESEARCH_ONLY, Step, own_scores, quoted


def tell_question(run: Run, of_class: str) -> Step:
    record, sizes = run.record, dict(zip(run.classes, run.record["class_sizes"], strict=True))
    samples, colours = sum(sizes.values()), class_colours(run.classes)
    who = f"{samples:,} {'simulated ' * run.simulated}samples"
    if record["patients"] < samples:
        who += f" from {record['patients']:,} independent patients"
    if len(sizes) == 2:
        who += ": " + " and ".join(f"{size:,} {quoted(name)}" for name, size in sizes.items())
    else:
        span = " to ".join(f"{size:,}" for size in sorted({min(sizes.values()), max(sizes.values())}))
        who += f" in {len(sizes)} classes, of {span} each"
    how = "made up by a computer" if run.simulated else "measured"
    return Step(
        "The question and the patients",
        [
            f"Can gene expression tell a sample's {quoted(run.label)}?",
            f"We have {who}.",
            f"In every sample, the expression of {record['genes']:,} genes was {how}.",
        ],
        counts_figure(sizes, x="Samples", colours=[colours[name] for name in sizes]),
        ["Gene expression", "Class"],
    )


def tell_prediction(run: Run, of_class: str) -> Step:
    scores, own = own_scores(run), run.metrics.iloc[0]
    confusion = count_confusion(scores["target"].to_numpy(), scores["call"].to_numpy(), len(run.classes))
    right, found = confusion.trace(), confusion.diagonal() / confusion.sum(axis=1)
    best, worst = (
        f"{found[place]:.0%} of {quoted(run.classes[place])}"
        for place in np.argsort(-found, kind="stable")[[0, -1]]
    )
    doubt = {
        "none": ", which is not clearly better than chance",
        "confounded": ", but this may reflect the batch, the depth or one patient, and not the biology",
        "shifted": ", but its calls fail in some new batches",
    }.get(run.verdict().outcome, "")
    interval = f"95% interval {format_interval(own['roc_auc_low'], own['roc_auc_high'])}"
    return Step(
        "How well it predicts",
        [
            f"On samples that it had not seen, {model_title(run.models[0])} named the right class for "
            f"{right:,} of {len(scores):,} ({right / len(scores):.0%}); always naming the largest class "
            f"gives {run.shares.max():.0%}.",
            f"It found {best} and {worst}." if len(found) == 2 else f"It found from {worst} to {best}.",
            f"Its AUC is {own['roc_auc']:.2f} ({interval}){doubt}.",
        ],
        confusion_figure(confusion, run.classes),
        ["Called", "AUC", "95% interval"],
    )


def tell_trust(run: Run, of_class: str) -> Step:
    truth, references = run.record["truth"], run.record["references"]
    limit = "The data are simulated" if run.simulated else "It was tested within one data set only"
    if run.settings.leave_batch_out:
        limit = "It was tested on batches that it had not seen"
    if shuffled := saved_check(run, "permutation"):
        areas = shuffled.table("shuffles")["roc_auc"]
        as_good = (areas >= shuffled.record["observed"]).sum()
        limit = f"Shuffled labels did as well in {as_good} of {len(areas)} tries; {limit.lower()}"
    terms = {"Batch": BATCH, "Depth": DEPTH_ALONE, "Sheet columns": COLUMNS}
    drawn = {term: name in references for term, name in terms.items()} | {"Ceiling": truth}
    return Step(
        "How far to trust it",
        [run.verdict().headline, f"{limit}, and the result is {RESEARCH_ONLY}."],
        auc_figure(run.metrics, run.reference_aucs(), ceiling=truth and truth["bayes_auc"]),
        ["AUC", "Ridge", *(term for term, is_drawn in drawn.items() if is_drawn)],
    )
