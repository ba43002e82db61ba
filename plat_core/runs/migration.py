"""What a run of format 1 lacks, made up from what it has. Its folder and its scores stay as they are."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from plat_core.enrichment.leading_terms import enrichment_table
from plat_core.evaluation.verdict import BATCH, CHANCE, Context
from plat_core.runs.folders import Results

# Format 1 has no score within batches. It doubted a model if the batch alone had this share of its lead.
_CONFOUNDED = 0.7


def upgrade_context(run: Results) -> Context:
    batch, columns = run.record["references"].get(BATCH), run.table("confounders").set_index("column")
    if run.record["settings"]["leave_batch_out"] or not columns["predicts"].get(batch):
        return Context()
    rows = run.table("comparisons").drop_duplicates("reference").set_index("reference")
    explains = rows["reference_auc"][BATCH] - 0.5 >= _CONFOUNDED * (rows["value"][CHANCE] - 0.5)
    return Context(confounders=[batch] if explains or columns["determines"][batch] else [])


def upgrade_samples(run: Results, samples: pd.DataFrame) -> pd.DataFrame:
    batches = samples["fold"] if run.record["settings"]["leave_batch_out"] else -1
    return samples.assign(stratum=0, unit=samples["group"], batch=batches)


def upgrade_fold_changes(run: Results) -> pd.DataFrame:
    genes = run.table(f"genes/{run.record['settings']['models'][0]}")
    differences = genes.pivot(index="gene", columns="class", values="difference")
    # Simulated counts are on the scale of natural logarithms, and all else on that of log2.
    return differences / (np.log(2) if run.record["scale"] == "simulated" else 1)


def upgrade_enrichment(run: Results, symbols: Mapping[str, str]) -> pd.DataFrame:
    """Format 1 counted unrecognised genes in the background, which made its p-values too small."""
    model = run.record["settings"]["models"][0]
    attended = run.table("hybrid/attention").index if model == "bah" else None
    return enrichment_table(run.table(f"genes/{model}"), symbols, among=attended)
