import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from plat_core import InputError
from plat_core.networks import descent, devices, trainer
from plat_core.networks.recipes import RECIPES, choose_recipe
from plat_core.networks.sample_space import correlation_with_label, find_axes, pose_problem
from plat_core.networks.sizes import MLPSizes, PLATSizes
from plat_core.networks.trainer import train
from tests.cohorts import planted
from tests.networks.problems import make_problem


def test_the_plain_recipe_takes_the_steps_of_torchs_adam(single_precision):
    problem, sizes = make_problem(1), MLPSizes(8)
    recipe = choose_recipe("classic", epochs=20, batch_size=32)
    stack = trainer._Stack(sizes, problem, recipe, problem.members, recipe.batches(32))
    first, bias, output, offset = (
        weight[0].clone().requires_grad_() for weight in stack.unpack(stack.master).values()
    )
    optimiser = torch.optim.Adam([first, bias, output, offset], lr=0.001)
    for _ in range(20):
        optimiser.zero_grad()
        logits = output @ (first @ problem.inputs[:32].T + bias).relu() + offset
        torch.nn.functional.binary_cross_entropy_with_logits(
            logits[0], problem.targets[:32].float()
        ).backward()
        optimiser.step()
    torch.testing.assert_close(train(sizes, problem, recipe)[0]["first.weight"][0], first)


def test_a_device_that_runs_out_of_memory_gets_smaller_stacks_and_the_same_result(
    monkeypatch, single_precision
):
    whole = train(PLATSizes(2, 8, 2), make_problem(), RECIPES["single"])[1]
    run_epoch, tried = trainer._Stack.run_epoch, []

    def short_of_memory(stack, epoch):
        tried.append(stack.size)
        if stack.size > 2:
            raise torch.OutOfMemoryError
        run_epoch(stack, epoch)

    monkeypatch.setattr(trainer._Stack, "run_epoch", short_of_memory)
    torch.testing.assert_close(
        train(PLATSizes(2, 8, 2), make_problem(), RECIPES["single"])[1], whole, atol=1e-3, rtol=0
    )
    assert tried[:3] == [6, 3, 1]


def test_no_step_reads_a_value_back(monkeypatch):
    """Tensors on the meta device have no values, so a step that waited for one would raise."""
    monkeypatch.setattr(descent, "adam", lambda *buffers, **settings: None)
    problem, recipe = make_problem(device="meta"), RECIPES["single"]
    stack = trainer._Stack(PLATSizes(), problem, recipe, problem.members, recipe.batches(32))
    stack.run_epoch(0)
    assert stack.losses.is_meta


@given(st.integers(2, 4), st.integers(0, 99))
def test_focus_is_the_largest_correlation_in_the_training_part(classes, seed):
    values, targets = planted(30, 15, classes=classes, seed=seed)
    values -= values.mean(axis=0)
    training = np.arange(30) < 22
    found = correlation_with_label(torch.tensor(values), torch.tensor(targets), torch.tensor(training[None]))
    indicators = targets[training, None] == np.arange(classes)
    expected = np.abs(np.corrcoef(indicators.T, values[training].T)[:classes, classes:]).max(axis=0)
    np.testing.assert_allclose(found[0], expected, atol=1e-4)


def test_with_few_samples_the_coordinates_keep_every_inner_product():
    values, targets = planted(30, 500)
    values = torch.tensor(values - 8, dtype=torch.float32)
    training, focus = (
        (torch.arange(30) < 24)[None],
        torch.rand(1, 500, generator=torch.Generator().manual_seed(0)),
    )
    axes, coordinates = find_axes(values, torch.tensor(targets), training, focus, count=24)
    focused = values * focus
    torch.testing.assert_close(
        coordinates[0] @ coordinates[0, :24].T, focused @ focused[:24].T, atol=0.01, rtol=0
    )
    torch.testing.assert_close(values @ axes[0].T, coordinates[0], atol=1e-3, rtol=0)


@pytest.mark.parametrize("samples", [40, 200])
def test_a_members_axes_ignore_the_values_of_its_left_out_samples(samples):
    values, targets = planted(samples, 300)
    parts = (np.arange(samples) >= 10)[None]
    changed = values.copy()
    changed[:10] = planted(10, 300, seed=5)[0]
    flipped = np.where(parts[0], targets, 1 - targets)
    first, second = (
        pose_problem(
            torch.tensor(each - 8).float(), labels, parts, RECIPES["ensemble"], np.random.default_rng(0)
        )[1]
        for each, labels in ((values, targets), (changed, flipped))
    )
    torch.testing.assert_close(first, second)


def test_auto_passes_over_a_full_gpu_and_a_chosen_one_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(devices, "free_bytes", lambda gpu: 2 * 2**30)
    assert devices.choose_device(cells=10**8).type == "cuda"
    assert devices.choose_device(cells=10**9).type == "cpu"
    with pytest.raises(InputError, match=r"cuda:0 has 2\.0 GiB free, and this needs 4\.7"):
        devices.choose_device("cuda:0", cells=10**9)
