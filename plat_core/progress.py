"""How long work reports its progress."""

from collections.abc import Callable
from typing import Any

Progress = Callable[[float, str], None]
"""Called with the share that is done, from 0 to 1, and a few words on the step in hand."""

Monitor = Callable[[float, Any], None]
"""Called during a fit with the share that is done and the losses so far, as (networks, epochs) or ``None``."""


def silent(share: float, step: str) -> None:
    """The default for callers that show no progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Map one stage's own progress onto the stretch from ``start`` to ``end`` of the whole."""
    return lambda share, step: progress(start + share * (end - start), step)
