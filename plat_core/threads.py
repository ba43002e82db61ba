"""Keep the numerical libraries' threads out of each other's way."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import scipy.linalg  # noqa: F401 (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

_FEWEST_CELLS_FOR_THREADS = 50_000_000


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(prefix="libscipy_openblas")


def threads_to_suit(cells: int) -> AbstractContextManager[object]:
    """Give NumPy and SciPy one thread each, unless the data are large. torch keeps its own.

    Each has a pool whose idle threads spin on the cores that the others want. On an ordinary cohort that
    makes a fit up to four times slower than one thread does.
    """
    return _blas().limit(limits=1) if cells < _FEWEST_CELLS_FOR_THREADS else nullcontext()
