"""Worker processes that never outlive the process that started them."""

import os
import threading
import time
from concurrent.futures import Executor

import psutil
from joblib.externals.loky import ProcessPoolExecutor


def worker_pool(workers: int, *, threads: int) -> Executor:
    """Fresh processes with ``threads`` numerical threads each. They need no ``__main__`` guard."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    return ProcessPoolExecutor(workers, initializer=_exit_with, initargs=(os.getpid(),), env=limits)


def _exit_with(parent: int) -> None:
    def watch() -> None:
        while psutil.Process().ppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
