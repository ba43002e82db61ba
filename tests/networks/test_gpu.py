"""What needs a GPU. Each test skips without one."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from plat_core import BAHClassifier, FTTransformerClassifier, MLPClassifier, PLATClassifier
from plat_core.networks import replay, trainer
from plat_core.networks.devices import choose_device, describe_device, free_bytes
from plat_core.networks.recipes import RECIPES, choose_recipe
from plat_core.networks.sizes import PLATSizes
from plat_core.networks.trainer import train
from tests.cohorts import planted
from tests.networks.problems import make_problem

GPU = choose_device().type
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(GPU == "cpu", reason="there is no GPU")]
needs_cuda = pytest.mark.skipif(GPU != "cuda", reason="there is no CUDA device")


def assert_devices_agree(make, samples):
    (values, targets), (fresh, truth) = planted(samples, 300), planted(200, 300, seed=1)
    on_cpu, on_gpu = (make(device).fit(values, targets).predict_proba(fresh)[:, 1] for device in ("cpu", GPU))
    assert np.abs(on_cpu - on_gpu).mean() < 0.03
    assert roc_auc_score(truth, on_gpu) == pytest.approx(roc_auc_score(truth, on_cpu), abs=0.02)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("classifier", [PLATClassifier, MLPClassifier, FTTransformerClassifier])
def test_a_gpu_agrees_with_the_cpu(classifier, recipe, single_precision):
    assert_devices_agree(lambda device: classifier(recipe=recipe, device=device), 120)


@pytest.mark.parametrize("samples", [120, 401])
def test_bah_on_a_gpu_agrees_with_the_cpu(samples, single_precision):
    assert_devices_agree(lambda device: BAHClassifier(device=device), samples)


@needs_cuda
@pytest.mark.parametrize("model", [PLATClassifier(recipe="single"), BAHClassifier(inner_folds=2)])
def test_replayed_steps_give_the_model_of_ordinary_ones(model, monkeypatch):
    values, targets = planted(151, 300, classes=3)
    replayed = model.fit(values, targets).predict_proba(values)
    monkeypatch.setattr(replay, "_FEWEST_STEPS", np.inf)
    np.testing.assert_allclose(model.fit(values, targets).predict_proba(values), replayed, atol=2e-3)


@needs_cuda
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("epochs", [2, 50])
def test_no_step_after_the_first_waits_for_a_cuda_device(epochs):
    problem, recipe = make_problem(device="cuda"), choose_recipe("single", epochs=epochs)
    stack = trainer._Stack(PLATSizes(), problem, recipe, problem.members, recipe.batches(32))
    stack.run_epoch(0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        stack.run_epoch(1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert (stack.losses[:, :2] > 0).all()


@needs_cuda
def test_a_cuda_device_that_really_runs_out_of_memory_gives_the_same_losses():
    problem, sizes, recipe = make_problem(8, device="cuda"), PLATSizes(32, 256, 4), RECIPES["single"]
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    failures = torch.cuda.memory_stats()["num_ooms"]
    whole = train(sizes, problem, recipe)[1]
    torch.cuda.empty_cache()
    allowed = (torch.cuda.memory_reserved() + torch.cuda.max_memory_reserved()) / 2
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        in_parts = train(sizes, problem, recipe)[1]
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    torch.testing.assert_close(in_parts[:, 0], whole[:, 0], atol=0.01, rtol=0.05)


@needs_cuda
def test_a_gpu_that_others_have_filled_is_passed_over():
    held = torch.empty(free_bytes(torch.device("cuda")) - 2**29, dtype=torch.uint8, device="cuda")
    try:
        assert describe_device(cells=1) == "CPU"
        values, targets = planted(60, 100)
        assert PLATClassifier().fit(values, targets).score(values, targets) > 0.8
    finally:
        del held
        torch.cuda.empty_cache()
