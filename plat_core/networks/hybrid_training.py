"""Train BAH's two networks: the gene attention, and the CNN-LSTM that reads the weighted genes."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from plat_core.networks.descent import Adam, sample_losses
from plat_core.networks.devices import training_dtype
from plat_core.networks.hybrid import HIDDEN, GeneAttention, SequencePath, draw_start
from plat_core.networks.replay import Replay
from plat_core.networks.sample_space import correlation_with_label, find_axes, focus_factors
from plat_core.networks.sizes import count_outputs

_AXES = 32
_ATTENTION_EPOCHS, _ATTENTION_BATCH = 2, 64
# Each step sharpens the attention, and after many it rests on a few genes. Large cohorts get large batches.
_MOST_ATTENTION_STEPS = 8
# Adam moves each of the head's weights by about its learning rate. Dividing by that and by the number of
# genes makes the head's pace the same at every setting and on a short panel, so only the attention's differs.
_HEAD_GAIN = 0.3
_SEQUENCE_RATE, _SEQUENCE_BATCH = 0.003, 32
_FEWEST_STEPS = 4
_PATIENCE = 2
_BLOCK_SAMPLES = 256


@dataclass(frozen=True)
class AttentionSetting:
    temperature: float = 0.5
    dropout: float = 0.25
    rate: float = 0.001


SEARCH_GRID = tuple(
    itertools.starmap(
        AttentionSetting, itertools.product((0.25, 0.5, 1.0), (0.2, 0.25, 0.3), (3e-4, 1e-3, 3e-3))
    )
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    """The labelled samples that one member may see.

    Attributes
    ----------
    targets : Tensor of shape (samples,)
        Class numbers from 0, on the device to train on.
    fitting, checking : Tensor of int
        The rows that move the weights, and those that choose a setting and stop the training.
    """

    targets: Tensor
    classes: int
    fitting: Tensor
    checking: Tensor

    @cached_property
    def class_sizes(self) -> Tensor:
        return self.targets.bincount(minlength=self.classes)

    def loss(self, logits: Tensor, rows: Tensor) -> Tensor:
        """Cross-entropy, in which each class has the same total weight."""
        targets = self.targets[rows]
        losses = sample_losses(logits, targets) / self.class_sizes[targets]
        return losses.mean() * len(self.targets) / self.classes

    def batches(self, size: int, generator: np.random.Generator) -> Sequence[Tensor]:
        """The fitting rows, shuffled. A small cohort gets smaller batches, so that an epoch makes headway."""
        samples = len(self.fitting)
        steps = max(math.ceil(samples / size), min(_FEWEST_STEPS, samples // 8))
        return self.fitting[torch.from_numpy(generator.permutation(samples))].tensor_split(steps)


def in_blocks(network: Callable[[Tensor], Tensor], values: Tensor, *, dim: int = 0) -> Tensor:
    """Apply a network to a few samples at a time, which lie along ``dim`` of its result."""
    with torch.no_grad():
        return torch.cat([network(block) for block in values.split(_BLOCK_SAMPLES)], dim)


@torch.enable_grad()
def train_attention(
    values: Tensor, lesson: Lesson, settings: Iterable[AttentionSetting], seed: int
) -> tuple[GeneAttention, AttentionSetting]:
    """Train the attention through a linear head at each setting, and keep the one that checks best.

    A gene's score starts as the logarithm of its correlation with the label, so its weight starts as
    ``|correlation| ** (1 / τ)``. From a random start, a few hundred samples leave the weights mostly noise.
    """
    genes, device = values.shape[1], values.device
    own, targets = values[lesson.fitting], lesson.targets[lesson.fitting]
    everyone = torch.ones(1, len(own), dtype=torch.bool, device=device)
    correlations = correlation_with_label(own, targets, everyone)
    focus = focus_factors(correlations, 1)
    (axes,), _ = find_axes(own, targets, everyone, focus, count=min(_AXES, *own.shape))

    batch_size = max(_ATTENTION_BATCH, math.ceil(len(own) / _MOST_ATTENTION_STEPS))

    def attempt(setting: AttentionSetting) -> tuple[float, GeneAttention, AttentionSetting]:
        # Every setting gets the same start and batches, so that it is the settings that are compared.
        generator = np.random.default_rng(seed)
        with torch.device("meta"):
            attention = GeneAttention(genes=genes, axes=len(axes))
        start = {
            "axes": axes,
            "temperature": torch.tensor(setting.temperature),
            "scores.weight": torch.zeros(genes, HIDDEN),
            "scores.bias": correlations[0].clamp_min(1e-3).log(),
        }
        draw_start(attention, generator, start)
        attention.to(device)
        head = torch.zeros(genes, count_outputs(lesson.classes), device=device, requires_grad=True)
        optimiser = Adam([head, *attention.parameters()], rate=setting.rate)

        def loss(rows: Tensor, dropout: Tensor | None = None) -> Tensor:
            batch = values[rows]
            with torch.autocast("cpu", enabled=training_dtype(device) == torch.bfloat16):
                weights = attention(batch, dropout)
            return lesson.loss((batch * weights) @ head * (_HEAD_GAIN / setting.rate / genes), rows)

        for _ in range(_ATTENTION_EPOCHS):
            for rows in lesson.batches(batch_size, generator):
                kept = generator.random((len(rows), HIDDEN), np.float32) >= setting.dropout
                optimiser.descend(loss(rows, torch.from_numpy(kept).to(device) / (1 - setting.dropout)))
        with torch.no_grad():
            return loss(lesson.checking).item(), attention, setting

    return min(map(attempt, settings), key=lambda outcome: outcome[0])[1:]


@torch.enable_grad()
def train_sequence(weighted: Tensor, lesson: Lesson, *, epochs: int, seed: int) -> SequencePath:
    """Train the CNN-LSTM until its checking loss stops falling, and keep its best epoch."""
    generator = np.random.default_rng(seed)
    with torch.device("meta"):
        network = SequencePath(genes=weighted.shape[1], outputs=count_outputs(lesson.classes))
    draw_start(network, generator, {"output.weight": torch.zeros(network.output.weight.shape)})
    network.to(weighted.device)
    optimiser = Adam(list(network.parameters()), rate=_SEQUENCE_RATE)
    # BatchNorm keeps the last batch's means and variances. Those of an epoch are averaged here.
    latest = [buffer for name, buffer in network.named_buffers() if "running" in name]
    totals = [torch.zeros_like(buffer) for buffer in latest]

    def learn(rows: Tensor) -> None:
        optimiser.descend(lesson.loss(network(weighted[rows]), rows))
        for total, buffer in zip(totals, latest, strict=True):
            total.add_(buffer)

    replay = Replay(weighted.device, steps=epochs * math.ceil(len(lesson.fitting) / _SEQUENCE_BATCH))
    least, best_epoch, best = math.inf, 0, network.state_dict()
    for epoch in range(epochs):
        network.train()
        batches = lesson.batches(_SEQUENCE_BATCH, generator)
        for rows in batches:
            replay.run(learn, rows)
        for total, buffer in zip(totals, latest, strict=True):
            buffer.copy_(total / len(batches))
            total.zero_()
        loss = lesson.loss(in_blocks(network.eval(), weighted[lesson.checking]), lesson.checking).item()
        if loss < least:
            least, best_epoch = loss, epoch
            best = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        elif epoch - best_epoch >= _PATIENCE:
            break
    network.load_state_dict(best)
    return network
