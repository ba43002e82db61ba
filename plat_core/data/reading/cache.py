"""Keep large matrices in a binary form, so that opening them again is immediate."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError

from plat_core.data import limits
from plat_core.data.cohort import Measurements
from plat_core.data.storage import open_measurements, save_measurements
from plat_core.paths import home_folder, staged

_KEPT_ENTRIES = 3


def cached(read: Callable[[], Measurements], *, key: str) -> Measurements:
    """What ``read`` gives, from the cache if it was kept under this key."""
    try:
        entry = home_folder("cache") / f"matrix-{key}"
    except OSError:
        return read()
    with suppress(OSError, ValueError, KeyError, SafetensorError):
        measurements = open_measurements(entry)
        entry.touch()
        return measurements
    measurements = read()
    if measurements.expression.size > limits.LARGE_CELLS:
        # A full disk costs only the next reading's speed.
        with suppress(OSError, SafetensorError):
            _make_room(entry)
            with staged(entry) as draft:
                save_measurements(measurements, draft)
            # Mapped from the disk, the matrix takes no memory that the system cannot reclaim.
            return open_measurements(entry)
    return measurements


def _make_room(entry: Path) -> None:
    """Remove a damaged entry of this name, and the entries used longest ago."""
    others = sorted(set(entry.parent.glob("matrix-*")) - {entry}, key=lambda path: -path.stat().st_mtime)
    for folder in (entry, *others[_KEPT_ENTRIES - 1 :]):
        shutil.rmtree(folder, ignore_errors=True)
