"""Small invented cohorts whose right answer is known."""

import numpy as np
import pandas as pd

from plat_core import Cohort


def planted(samples=60, genes=80, *, classes=2, shares=None, effect=2.0, seed=0):
    """Log values in which genes 3k to 3k + 2 are raised in class k, and the class numbers.

    The classes take turns, unless their ``shares`` are given.
    """
    generator = np.random.default_rng(seed)
    targets = (
        np.arange(samples) % classes if shares is None else generator.choice(len(shares), samples, p=shares)
    )
    values = generator.normal(8, 1, (samples, genes))
    return values + effect * (np.arange(genes) // 3 == targets[:, None]), targets


def as_cohort(values, targets, *, names=None, genes=None, **columns):
    ids = pd.Index([f"sample{number:03}" for number in range(len(values))], name="sample")
    labels = [names[target] if names else f"class{target}" for target in targets]
    sheet = pd.DataFrame({"status": labels} | columns, index=ids).astype(str)
    genes = genes or [f"gene{number}" for number in range(values.shape[1])]
    expression = pd.DataFrame(values, index=ids, columns=pd.Index(genes, name="gene"))
    return Cohort(expression=expression, samples=sheet, labels=sheet["status"], scale="log")
