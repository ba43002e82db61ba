import pytest
import torch


@pytest.fixture
def single_precision(monkeypatch):
    """Train as a CPU without bfloat16 and a GPU do."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
