"""The parts of BAH, as torch modules. They take (samples, genes), with related genes side by side."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

HIDDEN = 512
# A sample becomes at most this many windows of neighbouring genes. The cost of the CNN-LSTM goes with
# their number, and hardly with their width.
_WINDOWS = 96
_POOLS = (2, 4)
_LSTM_STATE = 16


class GeneAttention(nn.Module):
    """Weights ``softmax(z / τ) × genes`` for each sample, where z comes from a dense layer of 512 nodes.

    That layer reads the sample through fixed ``axes`` of the training samples' own space.
    """

    axes: Tensor
    temperature: Tensor

    def __init__(self, *, genes: int, axes: int) -> None:
        super().__init__()
        self.register_buffer("axes", torch.empty(axes, genes))
        self.register_buffer("temperature", torch.empty(()))
        self.hidden = nn.Linear(axes, HIDDEN)
        self.scores = nn.Linear(HIDDEN, genes)

    def forward(self, values: Tensor, dropout: Tensor | None = None) -> Tensor:
        """``dropout`` holds a factor for each sample and hidden node."""
        hidden = self.hidden(values @ self.axes.T).relu()
        scores = self.scores(hidden if dropout is None else hidden * dropout)
        return (scores.to(values.dtype) / self.temperature).softmax(1) * values.shape[1]


class KernelPath(nn.Module):
    """A fitted PCA and RBF SVM, in a form that can be stored as arrays and differentiated."""

    centre: Tensor
    components: Tensor
    support: Tensor
    coefficients: Tensor
    intercepts: Tensor

    def __init__(self, state: Mapping[str, Tensor]) -> None:
        """``components`` and ``support`` are scaled so that the kernel is ``exp(-distance²)``."""
        super().__init__()
        for name, tensor in state.items():
            self.register_buffer(name, tensor)

    def forward(self, weighted: Tensor) -> Tensor:
        points = (weighted - self.centre) @ self.components.T
        return rbf_kernel(points, self.support) @ self.coefficients + self.intercepts


def rbf_kernel(points: Tensor, others: Tensor) -> Tensor:
    lengths = points.square().sum(1, keepdim=True) + others.square().sum(1)
    return lengths.addmm_(points, others.T, beta=-1, alpha=2).exp_()


class SequencePath(nn.Module):
    """Conv 64, BatchNorm, MaxPool, Conv 32, BatchNorm, MaxPool, a bidirectional LSTM and a dense output.

    The 1-D layers are 2-D layers of height one, for which torch has channels-last kernels that are several
    times quicker.
    """

    def __init__(self, *, genes: int, outputs: int) -> None:
        super().__init__()
        window = math.ceil(genes / _WINDOWS)
        steps = math.ceil(genes / (window * math.prod(_POOLS)))
        self.padding = steps * math.prod(_POOLS) * window - genes
        # Pooling before ReLU gives the same numbers as after it, from fewer.
        self.convolutions = nn.Sequential(
            nn.Conv2d(1, 64, (1, window), stride=(1, window), bias=False),
            nn.BatchNorm2d(64, momentum=1.0),
            nn.MaxPool2d((1, _POOLS[0])),
            nn.ReLU(),
            nn.Conv2d(64, 32, (1, 3), padding=(0, 1), bias=False),
            nn.BatchNorm2d(32, momentum=1.0),
            nn.MaxPool2d((1, _POOLS[1])),
            nn.ReLU(),
        )
        self.lstm = nn.LSTM(32, _LSTM_STATE, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * _LSTM_STATE * steps, outputs)

    def forward(self, weighted: Tensor) -> Tensor:
        sequence = nn.functional.pad(weighted, (0, self.padding))[:, None, :, None].permute(0, 3, 1, 2)
        states, _ = self.lstm(self.convolutions(sequence).squeeze(2).mT)
        return self.output(states.flatten(1))


class Hybrid(nn.Module):
    """One member of BAH: the attention, if any, and the two paths that read its weighted genes."""

    def __init__(self, attention: GeneAttention | None, kernel: KernelPath, sequence: SequencePath) -> None:
        super().__init__()
        self.attention, self.kernel, self.sequence = attention, kernel, sequence

    def forward(self, values: Tensor) -> Tensor:
        """Each path's scores, of shape (2, samples, outputs)."""
        weighted = values if self.attention is None else values * self.attention(values)
        return torch.stack([self.kernel(weighted), self.sequence(weighted)])

    @classmethod
    def from_state(cls, state: Mapping[str, Tensor]) -> "Hybrid":
        """Rebuild a trained member around the tensors of its ``state_dict``."""
        prefix = "kernel."
        kernel = KernelPath({key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)})
        genes, axes = len(kernel.centre), state.get("attention.axes")
        with torch.device("meta"):
            attention = None if axes is None else GeneAttention(genes=genes, axes=len(axes))
            member = cls(attention, kernel, SequencePath(genes=genes, outputs=len(kernel.intercepts)))
        member.load_state_dict(state, assign=True)
        return member.eval().requires_grad_(False)


def draw_start(module: nn.Module, generator: np.random.Generator, given: Mapping[str, Tensor]) -> None:
    """Fill a module that was laid out on the meta device, leaving torch's global random state alone.

    Matrices start uniform within ±1/√inputs, BatchNorm as the identity and biases at 0, unless ``given``.
    """
    state = dict(given)
    for name, tensor in module.state_dict().items():
        if name in given:
            continue
        if tensor.ndim > 1:
            noise = torch.from_numpy(generator.random(tuple(tensor.shape), np.float32))
            state[name] = (2 * noise - 1) / math.sqrt(math.prod(tensor.shape[1:]))
        else:
            level = name.endswith(("weight", "running_var"))
            state[name] = torch.full(tensor.shape, level, dtype=tensor.dtype)
    module.load_state_dict(state, assign=True)
