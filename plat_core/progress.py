"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share that is done, from 0 to 1, and a few words on the step in hand."""


def silent(share: float, step: str) -> None:
    """The default for callers that show no progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Map one stage's own progress onto the stretch from ``start`` to ``end`` of the whole."""
    return lambda share, step: progress(start + share * (end - start), step)
