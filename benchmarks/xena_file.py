"""Write a generated cohort in the layout of Xena's Toil compendium, with its phenotype table."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

LABEL = "_sample_type"
_ZERO = -9.9658  # log2(0 + 0.001)
_LEVELS = np.arange(-9, 19, 0.0007)


def write_xena(folder: Path, *, genes: int, samples: int, seed: int = 0) -> tuple[Path, Path]:
    """Write the gzipped matrix and the sheet. One gene in a hundred differs between the two classes."""
    random = np.random.default_rng(seed)
    ids = [f"SAMPLE-{number:06d}" for number in range(samples)]
    tumour = random.random(samples) < 0.55
    sheet = pd.DataFrame(
        {
            "sample": ids,
            "_primary_site": random.choice(["Breast", "Colon", "Kidney", "Lung"], samples),
            LABEL: np.where(tumour, "Primary Tumor", "Normal Tissue"),
        }
    )
    matrix_path, sheet_path = folder / "gene_tpm.gz", folder / "phenotype.txt"
    sheet.sample(frac=1, random_state=seed).to_csv(sheet_path, sep="\t", index=False)

    # Formatting a billion numbers takes minutes, so each value is looked up among some that are ready.
    texts = np.array([f"\t{value:.4f}" for value in (_ZERO, *_LEVELS)], dtype="S8")
    with gzip.open(matrix_path, "wb", compresslevel=1) as file:
        file.write("\t".join(["sample", *ids]).encode() + b"\n")
        for gene in range(genes):
            planted = gene % 100 == 0
            values = (
                (3 if planted else random.normal(-2, 6)) + random.standard_normal(samples) + planted * tumour
            )
            places = np.clip((values - _LEVELS[0]) // 0.0007 + 1, 0, len(_LEVELS)).astype(int)
            file.write(f"ENSG{gene:011d}.1".encode() + texts[places].tobytes().replace(b"\0", b"") + b"\n")
    return matrix_path, sheet_path
