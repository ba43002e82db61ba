"""The three networks, each as a linear first layer followed by a head."""

from torch import Tensor

from plat_core.networks.layers import Weights, dense, encoder
from plat_core.networks.sizes import FTSizes, PLATSizes, Sizes


def first_layer(sizes: Sizes, weights: Weights) -> tuple[Tensor, Tensor]:
    """The first layer's matrix (members, width, inputs) and bias (members, width, 1).

    Its nodes are in the order (node, token): node i of branch b is row ``i * branches + b``.
    """
    matrix, bias = weights["first.weight"], weights["first.bias"]
    if not isinstance(sizes, FTSizes):
        return matrix, bias
    # Embedding the genes and reducing them to tokens are both linear, so they make one matrix, and the
    # samples × genes × dim tensor of embedded genes never exists.
    return (weights["embedding"].unsqueeze(2) * matrix.unsqueeze(1)).flatten(1, 2), bias


def head(sizes: Sizes, weights: Weights, hidden: Tensor, attention: Tensor | None = None) -> Tensor:
    """From the first layer's output (members, width, samples) to logits (members, outputs, samples).

    ``attention`` takes the place of PLAT's own, for controls.
    """
    members, _, samples = hidden.shape
    if isinstance(sizes, FTSizes):
        tokens = encoder(
            weights, hidden.reshape(members, sizes.dim, -1), tokens=sizes.tokens, heads=sizes.heads
        )
        return _output(weights, tokens.view(members, sizes.dim, -1, samples).mean(2))
    if isinstance(sizes, PLATSizes):
        tokens = hidden.relu().reshape(members, sizes.dim, -1)
        tokens = encoder(weights, tokens, tokens=sizes.branches, heads=sizes.heads, attention=attention)
        return _output(weights, tokens.view(members, -1, samples))
    return dense(weights, "output", hidden.relu())


def _output(weights: Weights, normalised: Tensor) -> Tensor:
    """The encoder's last gain and bias, then the output layer. Folded together, they cost nothing per sample."""
    gain, shift = weights["norm2.weight"].unsqueeze(1), weights["norm2.bias"].unsqueeze(1)
    matrix = weights["output.weight"].unflatten(2, (gain.shape[2], -1))
    bias = weights["output.bias"] + (matrix * shift).flatten(2).sum(2, keepdim=True)
    return bias.baddbmm((matrix * gain).flatten(2), normalised)


def logits_from_inputs(sizes: Sizes, weights: Weights, inputs: Tensor) -> Tensor:
    """From inputs (members, samples, inputs) to logits (members, outputs, samples)."""
    matrix, bias = first_layer(sizes, weights)
    return head(sizes, weights, bias.baddbmm(matrix, inputs.mT))
