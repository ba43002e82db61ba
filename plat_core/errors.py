"""The errors that users see."""

import errno
import os
from collections.abc import Iterable

DISK_FULL = "The disk is full. Free some space, then run it again."


class InputError(ValueError):
    """Something is wrong with the user's data or settings. The message says what, and how to fix it."""


def explain_failure(error: Exception) -> str | None:
    """What to tell the user of a failure that they can mend. There is nothing for a fault in PLAT."""
    text = str(error)
    if isinstance(error, InputError):
        return text
    # safetensors, pyarrow and torch report these in errors of their own.
    if os.strerror(errno.ENOSPC) in text:
        return DISK_FULL
    if isinstance(error, MemoryError) or "allocate memory" in text or "out of memory" in text:
        return "This computer ran out of memory. Close other programs, or use fewer samples or genes."
    return text if isinstance(error, OSError) else None


def name_some(names: Iterable[object], *, most: int = 5) -> str:
    """List the first few names for a message: ``"a, b, c and 12 more"``."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
