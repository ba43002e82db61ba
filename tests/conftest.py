import os
from pathlib import Path

import pytest
from hypothesis import settings

# Two test processes share the machine, and small matrices gain nothing from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def plat_home(tmp_path_factory):
    """Keep every test away from the user's own runs."""
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        patch.setenv("PLAT_HOME", str(home))
        yield home


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files that lies beside the checkout and may not be shipped."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "cohorts").is_dir():
        pytest.skip("the folder ../shared of public test files is absent")
    return folder


@pytest.fixture(scope="session")
def breast():
    from plat_core import load_cohort

    return load_cohort("tcga_brca", label="er_status")
