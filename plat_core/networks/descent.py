"""The loss and the optimiser that every network is trained with."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.optim.adam import adam


def sample_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy in the shape of ``targets``. The second dimension of ``logits`` is 1 or the classes."""
    if logits.shape[1] == 1:
        return binary_cross_entropy_with_logits(logits[:, 0], targets.float(), reduction="none")
    return cross_entropy(logits, targets, reduction="none")


class Adam:
    """torch's fused Adam. Its own class imports torch's compiler, which takes longer than most fits."""

    def __init__(
        self, weights: Sequence[Tensor], *, rate: float, momentum: float = 0.9, decay: float = 0.0
    ) -> None:
        self.weights, self.rate, self.momentum, self.decay = list(weights), rate, momentum, decay
        self._momenta, self._variances = ([torch.zeros_like(each) for each in weights] for _ in range(2))
        self._steps = [torch.zeros((), device=each.device) for each in weights]

    def descend(self, loss: Tensor) -> None:
        self.step(torch.autograd.grad(loss, self.weights))

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        # The fused kernel reads a gradient in memory order, whatever its strides.
        gradients = [gradient.contiguous() for gradient in gradients]
        adam(
            self.weights, gradients, self._momenta, self._variances, [], self._steps,
            lr=self.rate, beta1=self.momentum, beta2=0.999, eps=1e-8, weight_decay=self.decay,
            fused=True, amsgrad=False, maximize=False,
        )  # fmt: skip
