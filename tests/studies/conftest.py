from concurrent.futures import ThreadPoolExecutor

import pytest

from plat_core.studies import workers


class Thread(ThreadPoolExecutor):
    def shutdown(self, kill_workers):
        super().shutdown(cancel_futures=kill_workers)


@pytest.fixture
def in_process(monkeypatch):
    """Run tasks in a thread, which spares each test the seconds that a worker takes to import torch."""
    monkeypatch.setattr(workers, "worker_pool", lambda count, threads: Thread(1))
