"""How much PLAT reads. The largest public compendium, 60,498 genes × 19,131 samples, fits."""

from plat_core.errors import InputError

MOST_GENES = 500_000
MOST_SAMPLES = 100_000
MOST_CELLS = 2_000_000_000
MOST_CLASSES = 100
MOST_UNPACKED_BYTES = 32 * 2**30
MOST_WHOLE_FILE_BYTES = 2**30
"""For what cannot be streamed: the contents of a workbook, or of a packed Parquet or h5ad file."""

MOST_EMPTY_CELLS = 200_000
"""A worksheet may span this many cells however small its table is, and four times its table."""

MOST_SHEET_BYTES = 2**28
MOST_LINE_BYTES = 16 * 2**20

LARGE_CELLS = 50_000_000
"""A matrix with more cells is held in single precision."""


def check_size(*, genes: int, samples: int) -> None:
    """Refuse a matrix that is past a limit."""
    for count, most, what in (
        (genes, MOST_GENES, "genes"),
        (samples, MOST_SAMPLES, "samples"),
        (genes * samples, MOST_CELLS, "values"),
    ):
        if count > most:
            raise InputError(
                f"The data hold at least {count:,} {what}, and PLAT reads up to {most:,}. "
                "Keep fewer genes, or choose fewer samples."
            )
