"""A small cohort with a known answer, for tests that need a whole run."""

import numpy as np
import pandas as pd

from plat_core import Cohort


def planted_cohort(*, samples=100, genes=400, classes=("Healthy", "Ill"), effect=1.2):
    """Noise in which G1 to G8 rise from class to class, with one flat gene and one that is mostly silent."""
    targets = np.arange(samples) % len(classes)
    values = np.random.default_rng(0).normal(8, 1, (samples, genes))
    values[:, :8] += effect * targets[:, None]
    index = pd.Index([f"S{number}" for number in range(samples)])
    expression = pd.DataFrame(values, index, [f"G{number + 1}" for number in range(genes)])
    expression = expression.assign(FLAT=5.0, SILENT=np.where(np.arange(samples) < 2, 9.0, 0.0))
    labels = pd.Series(np.array(classes)[targets], index, name="status")
    return Cohort(expression=expression, samples=labels.to_frame(), scale="log", labels=labels)
