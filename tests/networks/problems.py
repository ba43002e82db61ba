"""A small problem for the trainer, and what its networks compute."""

import numpy as np
import torch

from plat_core.networks.forward import head
from plat_core.networks.trainer import Member, Problem
from tests.cohorts import planted


def make_problem(members=6, device="cpu"):
    values, targets = planted(40, 12)
    return Problem(
        inputs=torch.tensor(values - 8, dtype=torch.float32, device=device) / 4,
        targets=torch.tensor(targets, device=device),
        classes=2,
        members=[Member(np.arange(seed, 32 + seed), seed) for seed in range(members)],
    )


def torch_logits(networks, values):
    """The trainer's forward pass (members, outputs, samples), for standardised samples."""
    return head(networks.sizes, networks.weights, networks.hidden(values))
