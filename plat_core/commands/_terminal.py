"""What commands show while they work."""

import sys
from collections.abc import Iterable


def show_progress(share: float, step: str) -> None:
    """Keep one line of progress up to date on a terminal; write nothing to a log or a pipe."""
    if sys.stderr.isatty():
        line = f"{share:4.0%} {step}" if share < 1 else ""
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)
