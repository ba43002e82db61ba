import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain import PlainFT, PlainMLP, PlainPLAT
from plat_core import FTTransformerClassifier, InputError, MLPClassifier, PLATClassifier
from plat_core.networks.forward import head, logits_from_inputs
from plat_core.networks.layers import attention_map
from plat_core.networks.sizes import FTSizes, MLPSizes, PLATSizes
from tests.cohorts import planted
from tests.networks.problems import torch_logits

ENCODER = {
    "attend.": "self_attn.in_proj_",
    "mix.": "self_attn.out_proj.",
    "norm1.": "norm1.",
    "widen.": "linear1.",
    "narrow.": "linear2.",
    "norm2.": "norm2.",
}


def encoder_state(weights):
    return {
        f"encoder.{theirs}{kind}": weights[f"{ours}{kind}"].squeeze(1)
        for ours, theirs in ENCODER.items()
        for kind in ("weight", "bias")
    }


def plain_plat(sizes, weights, matrix, bias):
    """A ``torch.nn`` PLAT with one member's weights, and its first layer on genes."""
    q, d = sizes.branches, sizes.dim
    state = encoder_state(weights) | {
        "output.weight": weights["output.weight"].view(-1, d, q).mT.flatten(1),
        "output.bias": weights["output.bias"][:, 0],
    }
    for branch in range(q):
        state |= {
            f"branches.{branch}.weight": matrix[branch::q],
            f"branches.{branch}.bias": bias[branch::q, 0],
        }
    network = PlainPLAT(matrix.shape[1], q, d, sizes.heads, len(state["output.bias"])).double()
    network.load_state_dict(state)
    return network


def member(weights, number):
    return {name: weight[number] for name, weight in weights.items()}


def random_weights(sizes, inputs, outputs, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return {
        name: (0.5 * torch.randn(2, *weight.shape, generator=generator, dtype=torch.float64)).requires_grad_()
        for name, weight in sizes.weights(inputs, outputs).items()
    }


@pytest.mark.parametrize(
    ("genes", "sizes", "plat", "mlp"),
    [
        (1000, (4, 64, 4), 289_985, 128_257),
        (5000, (8, 16, 1), 642_481, 640_257),
        (4376, (4, 32, 2), 568_929, 560_385),
    ],
)
def test_parameter_counts_are_the_published_ones(genes, sizes, plat, mlp):
    values, targets = planted(10, genes)
    quick = {"recipe": "single", "epochs": 1}
    assert PLATClassifier(*sizes, **quick).fit(values, targets).n_parameters_ == plat
    assert MLPClassifier(**quick).fit(values, targets).n_parameters_ == mlp
    transformer = FTTransformerClassifier(*sizes, **quick).fit(values, targets)
    assert transformer.n_parameters_ == pytest.approx(plat, rel=0.1)
    assert transformer.n_parameters_ == sum(weight[0].size for weight in transformer.weights_.values())


@given(
    st.integers(20, 60_000),
    st.sampled_from([1, 2, 4, 8]),
    st.sampled_from([8, 16, 32, 64]),
    st.sampled_from([1, 4]),
)
def test_the_ft_transformer_is_within_a_tenth_of_plat(genes, branches, dim, heads):
    plat = PLATSizes(branches, dim, heads)
    assert FTSizes.matching(plat, genes).count_parameters(genes) == pytest.approx(
        plat.count_parameters(genes), rel=0.1
    )


@pytest.mark.parametrize(
    ("recipe", "classes"), [("ensemble", 2), ("ensemble", 3), ("single", 2), ("classic", 2)]
)
def test_a_member_multiplied_back_to_genes_is_a_plain_plat(recipe, classes):
    values, targets = planted(90, 200, classes=classes)
    model = PLATClassifier(recipe=recipe, epochs=3).fit(values, targets)
    networks = model.networks(torch.float64)
    fresh = torch.from_numpy(model.standardise(planted(7, 200, seed=1)[0], np.float64))
    matrix, bias = networks.gene_layer()
    plain = plain_plat(model.sizes(), member(networks.weights, -1), matrix[-1], bias[-1])
    assert sum(weight.numel() for weight in plain.parameters()) == model.n_parameters_
    torch.testing.assert_close(torch_logits(networks, fresh)[-1].T, plain(fresh))


@given(st.integers(1, 5), st.integers(1, 3), st.integers(1, 4), st.integers(0, 99))
def test_attention_and_hand_written_gradients_equal_torchs(branches, heads, width, seed):
    sizes = PLATSizes(branches, 2 * heads * width, heads)
    weights = random_weights(sizes, 6, 3, seed)
    inputs = torch.randn(2, 5, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))
    logits_from_inputs(sizes, weights, inputs).sin().sum().backward()

    own = member(weights, 1)
    plain = plain_plat(sizes, own, own["first.weight"], own["first.bias"])
    plain(inputs[1]).sin().sum().backward()
    gradients = {name: weight.grad[1] for name, weight in weights.items()}
    ours = plain_plat(sizes, gradients, gradients["first.weight"], gradients["first.bias"])
    torch.testing.assert_close(
        ours.state_dict(), {name: each.grad for name, each in plain.named_parameters()}
    )

    tokens = torch.stack([branch(inputs[1]).relu() for branch in plain.branches], dim=1)
    expected = plain.encoder.self_attn(tokens, tokens, tokens, average_attn_weights=False)[1]
    columns = tokens.permute(2, 1, 0).flatten(1).expand(2, -1, -1)
    torch.testing.assert_close(
        attention_map(weights, columns, tokens=branches, heads=heads)[1].permute(3, 0, 1, 2), expected
    )


def test_given_attention_replaces_the_networks_own():
    sizes = PLATSizes(3, 4, 2)
    weights = random_weights(sizes, 6, 1)
    hidden = torch.randn(2, 12, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    blind = weights | {
        name: weights[name] * (torch.arange(12) >= 8)[:, None] for name in ("attend.weight", "attend.bias")
    }
    uniform = torch.full((2, 2, 3, 3, 5), 1 / 3, dtype=torch.float64)
    torch.testing.assert_close(head(sizes, weights, hidden, uniform), head(sizes, blind, hidden))


def test_the_ft_transformer_equals_one_that_embeds_every_gene():
    sizes = FTSizes(3, 8, 2)
    weights = random_weights(sizes, 11, 1)
    own, plain = member(weights, 0), PlainFT(11, 3, 8, 2).double()
    state = {
        "embedding": own["embedding"].T,
        "reduce.weight": own["first.weight"],
        "bias": own["first.bias"].view(8, 3).T,
    }
    state |= {"output.weight": own["output.weight"], "output.bias": own["output.bias"][:, 0]}
    plain.load_state_dict(state | encoder_state(own))
    inputs = torch.randn(2, 4, 11, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(logits_from_inputs(sizes, weights, inputs)[0].T, plain(inputs[0]))


def test_the_mlp_has_as_many_parameters_as_a_plain_one():
    assert MLPSizes().count_parameters(50, 3) == sum(
        each.numel() for each in PlainMLP(50, outputs=3).parameters()
    )


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"dim": 10}, "must divide"),
        ({"branches": 0}, "branches"),
        ({"recipe": "fast"}, "fast"),
        ({"epochs": 0}, "epochs"),
        ({"device": "tpu"}, "tpu"),
    ],
)
def test_impossible_settings_are_named(settings, named):
    with pytest.raises(InputError, match=named):
        PLATClassifier(**settings).fit(*planted())
