"""The steps before and after any model's own: from log values to its inputs, and on to probabilities."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

# A gene that barely varied in training must not outvote all the others in one odd sample.
_LARGEST_SCORE = 10.0
# Each block takes a pass over all of a model's weights, so the blocks are large.
_BLOCK_CELLS = 2**23

State = Mapping[str, Any]
"""A fitted classifier's settings and learned attributes by name: its ``vars``, or what a run stored."""
Logits = Callable[[State, np.ndarray], np.ndarray]
"""From standardised samples (samples, genes) to logits (samples, 1 or classes)."""


@dataclass(frozen=True, eq=False)
class StoredModel:
    """Scores as the classifier does that ``state`` was taken from. ``logits`` is the function for its kind."""

    state: State
    logits: Logits

    @property
    def attributions_(self) -> np.ndarray:
        return self.state["attributions_"]

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        return score(values, self.state, lambda standardised: self.logits(self.state, standardised))


def score(values: np.ndarray, state: State, logits: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Probabilities (samples, classes) of log values (samples, genes), computed in the values' precision."""
    blocks = in_blocks(values, _BLOCK_CELLS // values.shape[1])
    inputs = (standardise(block, state["means_"], state["scales_"], block.dtype) for block in blocks)
    return to_probabilities(np.vstack(list(map(logits, inputs))))


def in_blocks(samples: np.ndarray, most: int) -> list[np.ndarray]:
    """Blocks of about equal size, with at most so many samples, but at least one."""
    return np.array_split(samples, math.ceil(len(samples) / max(most, 1)))


def standardise(
    values: np.ndarray, means: np.ndarray, scales: np.ndarray, dtype: DTypeLike = np.float32
) -> np.ndarray:
    """``(values - means) * scales``, capped, and 0 in the gaps."""
    scores = np.subtract(values, means.astype(values.dtype), order="C").astype(dtype, copy=False)
    scores *= scales.astype(dtype)
    scores[np.isnan(scores)] = 0
    return scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores)


def to_probabilities(logits: np.ndarray) -> np.ndarray:
    """From (samples, 1 or classes) logits to (samples, classes) probabilities."""
    logits = logits.astype(np.float64)
    return softmax(np.hstack([np.zeros_like(logits), logits]) if logits.shape[1] == 1 else logits, axis=1)


def softmax(scores: np.ndarray, *, axis: int) -> np.ndarray:
    """SciPy has one, but importing it takes longer than scoring most files."""
    powers = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)
