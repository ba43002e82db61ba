"""Keep Python's garbage collector from slowing the start and the end of PLAT's own processes."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing torch and scikit-learn makes a million lasting objects, which each collection walks again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
