"""A cohort whose every name looks like a formula or like markup."""

from dataclasses import replace

from tests.cohorts import as_cohort, planted

GENES = ["=SUM(1)", "**x**", "<b>", "![](x)", "</script>", "%{y}"]
CLASSES = ["=1+1", "<i>**y**</i>"]
RUN_NAME = "![](x) <b>**run**"


def odd_cohort():
    values, targets = planted(genes=40)
    cohort = as_cohort(values, targets, names=CLASSES, genes=[*GENES, *(f"gene{n}" for n in range(34))])
    ids = "=<u>" + cohort.expression.index
    return replace(
        cohort,
        expression=cohort.expression.set_axis(ids),
        samples=cohort.samples.set_axis(ids),
        labels=cohort.labels.set_axis(ids),
    )
