"""Repeat a training step. A GPU waits mostly for its hundreds of small kernels to be started one by one."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

# Recording costs about as much as this many steps.
_FEWEST_STEPS = 12


class Replay:
    """Takes about ``steps`` steps. On CUDA it records one for each size of batch, and then replays that.

    The step must keep its results in tensors that outlive it, and may not read a value back to the host.
    """

    def __init__(self, device: torch.device, *, steps: int) -> None:
        self._records = device.type == "cuda" and steps >= _FEWEST_STEPS
        self._recorded: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def run(self, step: Callable[[Tensor], None], rows: Tensor) -> None:
        if not self._records:
            step(rows)
        elif rows.shape in self._recorded:
            graph, recorded_rows = self._recorded[rows.shape]
            recorded_rows.copy_(rows)
            graph.replay()
        else:
            self._recorded[rows.shape] = _run_and_record(step, rows.clone())


def _run_and_record(step: Callable[[Tensor], None], rows: Tensor) -> tuple[torch.cuda.CUDAGraph, Tensor]:
    graph, side = torch.cuda.CUDAGraph(), _side_stream(rows.device)
    side.wait_stream(torch.cuda.current_stream(rows.device))
    with torch.cuda.device(rows.device), torch.cuda.stream(side):
        # Recording runs nothing, and needs the libraries to have set themselves up on this stream.
        step(rows)
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            step(rows)
    return graph, rows


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """One for each device, since cuBLAS keeps a workspace for every stream that it meets."""
    return torch.cuda.Stream(device)
