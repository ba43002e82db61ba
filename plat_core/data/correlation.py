"""Correlate every gene with a few per-sample scores."""

import numpy as np

_BLOCK_CELLS = 2**20


def correlate(values: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Pearson's r of shape (scores, genes), for values (samples, genes) and scores (samples, scores).

    Anything constant correlates 0.
    """
    scores = _unit_columns(scores.astype(np.float64)).astype(values.dtype)
    width = max(64, _BLOCK_CELLS // len(values))
    blocks = (values[:, start : start + width] for start in range(0, values.shape[1], width))
    return np.hstack([scores.T @ _unit_columns(block) for block in blocks], dtype=np.float64)


def contrast_weights(inside: np.ndarray) -> np.ndarray:
    """Each sample's weight in the mean inside less the mean outside, for each column of the mask ``inside``."""
    return inside / np.maximum(inside.sum(axis=0), 1) - ~inside / np.maximum((~inside).sum(axis=0), 1)


def _unit_columns(block: np.ndarray) -> np.ndarray:
    # Taking off one row first leaves a constant column exactly 0, whatever the rounding of its mean.
    block = block - block[0]
    block -= block.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", block, block))
    block /= np.where(lengths > 0, lengths, 1)
    return block
