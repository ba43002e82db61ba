"""Worker processes that never outlive the process that started them."""

import os
import threading
import time
from concurrent.futures import Executor

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from plat_core.collector import collect_rarely


def worker_pool(workers: int, *, threads: int) -> Executor:
    """Fresh processes with ``threads`` numerical threads each. They need no ``__main__`` guard."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    # Workers explain one sample at a time, which takes a twentieth as long as compiling shap's loops would.
    environment = limits | {"NUMBA_DISABLE_JIT": "1"}
    return ProcessPoolExecutor(workers, initializer=_start, initargs=(os.getpid(),), env=environment)


def _start(parent: int) -> None:
    collect_rarely()

    def watch() -> None:
        while psutil.Process().ppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
