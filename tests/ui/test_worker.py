import os

import pytest

from plat_core import InputError
from plat_core.ui.worker import in_worker


def test_a_worker_that_dies_is_reported_and_replaced():
    first = in_worker(os.getpid)
    with pytest.raises(InputError, match="was stopped"):
        in_worker(os._exit, 1)
    assert in_worker(os.getpid) not in (first, os.getpid())
