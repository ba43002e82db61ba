"""Go through a matrix a few genes at a time, so that temporary arrays stay small."""

from collections.abc import Iterator

import numpy as np


def gene_blocks(values: np.ndarray, *, cells: int = 2**19) -> Iterator[np.ndarray]:
    """Views of neighbouring columns of ``values`` (samples, genes), each of about so many ``cells``."""
    width = max(64, cells // len(values))
    return (values[:, start : start + width] for start in range(0, values.shape[1], width))
