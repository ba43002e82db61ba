"""Matrix products over the genes, which are nearly all of a network's work, on several cores.

BLAS's own threads spin while they wait for each other, many times in one product. If another program has one
of the cores, that is several times slower than a single thread. Here each has its own genes, and waits once.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce

import numpy as np
from threadpoolctl import ThreadpoolController

_FEWEST_TERMS_FOR_A_THREAD = 2**26
_FEWEST_GENES_FOR_A_THREAD = 256
# The limit on BLAS is the whole process's, so callers that overlapped could leave it in place.
_limiting = threading.Lock()

Product = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From weights (nodes, genes) and values (samples, genes) to (nodes, samples)."""


@contextmanager
def gene_products(threads: int | None) -> Iterator[Product]:
    """Hold BLAS to one thread, and give a product that uses ``threads``: by default, as many as BLAS had."""

    def multiply(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        worth = weights.size * len(values) // _FEWEST_TERMS_FOR_A_THREAD
        parts = min(most, worth, values.shape[1] // _FEWEST_GENES_FOR_A_THREAD)
        if parts < 2:
            return weights @ values.T
        pieces = np.array_split(weights, parts, axis=1), np.array_split(values.T, parts)
        with ThreadPoolExecutor(parts) as pool:
            return reduce(np.add, pool.map(np.matmul, *pieces))

    with _limiting:
        most = threads or max((library["num_threads"] for library in _blas().info()), default=1)
        with _blas().limit(limits=1):
            yield multiply


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
