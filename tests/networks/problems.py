"""A small problem for the trainer."""

import numpy as np
import torch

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
