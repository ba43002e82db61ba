"""The error that users see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something is wrong with the user's data or settings. The message says what, and how to fix it."""


def name_some(names: Iterable[object], *, most: int = 5) -> str:
    """List the first few names for a message: ``"a, b, c and 12 more"``."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
