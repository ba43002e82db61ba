"""Check a cohort for outliers, repeated samples, uneven classes and confounding."""

import argparse

from plat_core.commands._design import add_design_arguments
from plat_core.commands._reading import add_reading_arguments, read_from_arguments
from plat_core.commands._terminal import show_notices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_reading_arguments(parser)
    add_design_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from plat_core.data.audit import audit_cohort
    from plat_core.data.design import find_design
    from plat_core.data.labels import label_cohort

    cohort = label_cohort(read_from_arguments(arguments, listed_only=True), arguments.label)
    show_notices(cohort.notices)
    design = find_design(cohort, group=arguments.group, batch=arguments.batch, ignore=arguments.ignore)
    audit = audit_cohort(cohort, design)

    for sentence in [*audit.findings, *design.notices] or ["Nothing needs attention."]:
        print(f"- {sentence}")
    flagged = audit.samples["outlier"] | audit.samples["shallow"] | (audit.samples["missing"] > 0.5)
    for title, table in {
        "Classes": audit.classes,
        "Sheet columns as predictors": audit.columns,
        "Samples to check": audit.samples[flagged],
        "Near-duplicates": audit.duplicates,
    }.items():
        if len(table):
            print(f"\n{title}\n{table.to_string(index=False, float_format='{:.3g}'.format)}")
