"""What a command says when the machine, and not the input, is at fault."""

import pytest
from safetensors import SafetensorError

from plat_core.cli import main
from plat_core.runs import catalogue


def fail_with(error, monkeypatch):
    def fail():
        raise error

    monkeypatch.setattr(catalogue, "list_runs", fail)
    return main(["runs"])


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "ran out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "ran out of memory"),
        (RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB"), "ran out of memory"),
        (SafetensorError("I/O error: No space left on device (os error 28)"), "disk is full"),
        (PermissionError(13, "Permission denied", "runs"), "Permission denied: 'runs'"),
    ],
)
def test_a_failure_that_the_user_can_mend_gets_no_traceback(error, words, monkeypatch, capsys):
    assert fail_with(error, monkeypatch) == 2
    assert words in capsys.readouterr().err


def test_a_fault_in_plat_keeps_its_traceback(monkeypatch):
    with pytest.raises(KeyError):
        fail_with(KeyError("internal"), monkeypatch)
