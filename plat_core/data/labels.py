"""Turn one column of the sample sheet into classes."""

from plat_core.data.cohort import Cohort, Measurements


def label_cohort(measurements: Measurements, label: str) -> Cohort:
    """Keep the samples that have a class in the column ``label``."""
    labels = measurements.samples[label].dropna()
    return Cohort(
        **vars(measurements)
        | {
            "expression": measurements.expression.loc[labels.index],
            "samples": measurements.samples.loc[labels.index],
            "labels": labels,
            "arguments": [*measurements.arguments, "--label", label],
        }
    )
