import numpy as np
import pytest
import torch
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.plain import plain_ridge
from plat_core import (
    InputError,
    ModelOptions,
    PLATClassifier,
    RandomForestClassifier,
    RidgeClassifier,
    enrich,
    load_cohort,
)
from plat_core.inference.scores import to_probabilities
from plat_core.models import forest
from plat_core.models.calibration import fit_calibration
from plat_core.models.registry import MODELS, make_model
from plat_core.runs.fitted import load_fitted, save_fitted
from tests.cohorts import planted

NAMES = [name for name in MODELS if name != "bah"]
SMALL = ModelOptions(branches=2, dim=8, heads=2)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_estimator_checks_pass(name):
    model = make_model(name, SMALL)
    check_estimator(model.set_params(trees=10) if name == "random_forest" else model)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", NAMES)
def test_a_planted_signal_is_learnt_and_attributed_to_its_genes(name, classes, tmp_path):
    (values, targets), (fresh, truth) = (planted(100, classes=classes, seed=seed) for seed in (0, 1))
    values[::7, 50], values[:, 60] = np.nan, 3.3
    model = make_model(name).fit(values, targets)
    assert (model.predict(fresh) == truth).mean() > 0.85
    importances = model.feature_importances_
    assert (np.argsort(-importances)[: 2 * classes] < 3 * classes).all()
    assert importances.min() >= 0
    assert importances[60] == 0

    save_fitted(model, tmp_path / "model")
    assert np.array_equal(
        load_fitted(type(model), tmp_path / "model").predict_proba(fresh), model.predict_proba(fresh)
    )


@pytest.mark.parametrize("recipe", ["single", "classic"])
@pytest.mark.parametrize("name", ["plat", "mlp", "ft_transformer"])
def test_a_lone_network_learns_under_imbalance(name, recipe):
    (values, targets), (fresh, truth) = (planted(100, classes=4, effect=2.5, seed=seed) for seed in (0, 1))
    chances = (
        make_model(name, ModelOptions(recipe=recipe)).fit(values, targets == 0).predict_proba(fresh)[:, 1]
    )
    assert ((chances > 0.25) == (truth == 0)).mean() > 0.8


@pytest.mark.parametrize("name", NAMES)
def test_one_seed_gives_one_result_and_leaves_global_state_alone(name):
    values, targets = planted(effect=0.7)
    state = torch.get_rng_state()
    first, again = (make_model(name, SMALL).fit(values, targets).predict_proba(values) for _ in range(2))
    assert np.array_equal(first, again)
    assert torch.equal(state, torch.get_rng_state())


def test_inner_folds_keep_groups_whole():
    values, targets = planted(40, 2000, effect=0)
    groups = np.tile(np.arange(40), 2)
    model = PLATClassifier().fit(np.tile(values, (2, 1)), np.tile(targets, 2), groups)
    assert np.array_equal(model.sample_folds_[:40], model.sample_folds_[40:])
    # Twins on both sides would have made the noise look like a sure thing.
    assert np.abs(model.predict_proba(planted(50, 2000, effect=0, seed=1)[0]) - 0.5).mean() < 0.1


def test_attributions_add_up_to_the_gap_between_the_classes():
    values, targets = planted(100)
    model = PLATClassifier().fit(values, targets)
    logits = model.logits(model.standardise(values))[:, 0]
    gap = logits[targets == 1].mean() - logits[targets == 0].mean()
    assert model.feature_importances_.sum() == pytest.approx(gap, rel=0.15)


@pytest.mark.parametrize(("samples", "genes"), [(80, 600), (300, 20)])
def test_ridge_equals_scikit_learns_at_the_same_penalty(samples, genes):
    values, targets = planted(samples, genes, effect=0.8)
    ours = RidgeClassifier().fit(values, targets)
    theirs = plain_ridge().estimator.set_params(logisticregression__C=ours.C_).fit(values, targets)
    fresh = planted(50, genes, seed=1)[0]
    np.testing.assert_allclose(ours.predict_proba(fresh), theirs.predict_proba(fresh), atol=0.01)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_forest_votes_and_ranks_genes_as_scikit_learns_does(classes):
    values, targets = planted(90, 16, classes=classes, effect=1)
    fresh = planted(200, 16, classes=classes, effect=1, seed=1)[0]
    ours = RandomForestClassifier(500).fit(values, targets)
    theirs = ensemble.RandomForestClassifier(500, random_state=0).fit(values, targets)
    # Two seeds of scikit-learn's own differ by 0.02, and the rounding of genes adds a little.
    assert np.abs(ours.predict_proba(fresh) - theirs.predict_proba(fresh)).mean() < 0.05
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.025)
    assert (ours.predict(values) == targets).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_forests_arrays_vote_as_scikit_learns_trees_do(classes, monkeypatch):
    trees, grow = [], forest._grow_tree
    monkeypatch.setattr(forest, "_grow_tree", lambda *given: trees.append(grow(*given)) or trees[-1])
    ours, fresh = RandomForestClassifier(30).fit(*planted(classes=classes, effect=0.8)), planted(seed=1)[0]
    votes = np.mean([tree.predict(ours.standardise(fresh)) for tree in trees], axis=0)
    # With two classes, a tree gives the second one's share alone.
    np.testing.assert_allclose(ours.predict_proba(fresh)[:, -votes.shape[1] :], votes, atol=1e-6)


def test_a_forest_needs_trees():
    with pytest.raises(InputError, match="trees"):
        RandomForestClassifier(0).fit(*planted())


def test_threads_do_not_change_the_forest(monkeypatch):
    alone = RandomForestClassifier(20).fit(*planted())
    monkeypatch.setattr(forest, "_FEWEST_CELLS_FOR_THREADS", 0)
    np.testing.assert_equal(RandomForestClassifier(20).fit(*planted()).nodes_, alone.nodes_)


@pytest.mark.parametrize("outputs", [1, 3])
def test_calibration_undoes_a_known_distortion(outputs):
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 1.5, (6000, outputs))
    true = to_probabilities(logits)
    targets = (generator.random((6000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    distorted = 5 * logits + np.arange(1, outputs + 1)
    slope, offsets = fit_calibration(distorted, targets)
    assert np.abs(to_probabilities(slope * distorted + offsets) - true).mean() < 0.01


def test_one_class_is_refused():
    with pytest.raises(InputError, match="one class"):
        PLATClassifier().fit(planted()[0], ["Tumour"] * 60)


@pytest.mark.parametrize(
    ("label", "receptor"), [("er_status", "ESR1"), ("pr_status", "PGR"), ("her2_status", "ERBB2")]
)
def test_each_receptor_leads_its_own_list_whatever_the_seed(label, receptor):
    cohort = load_cohort("tcga_brca", label)
    genes = cohort.expression.columns
    first, second = (
        genes[
            np.argsort(
                -PLATClassifier(random_state=seed).fit(cohort.expression, cohort.labels).feature_importances_
            )
        ]
        for seed in (0, 1)
    )
    assert receptor in first[:3]
    assert receptor in second[:3]
    assert len(set(first[:50]) & set(second[:50])) >= 45
    if label == "er_status":
        assert "ESTROGEN_RESPONSE" in enrich(first[:50], background=genes, library="hallmark")["term"][0]


def test_the_first_layer_trains_in_the_span_of_far_more_genes_than_samples():
    (values, targets), (fresh, truth) = (planted(60, 20_000, effect=3, seed=seed) for seed in (0, 1))
    model = PLATClassifier().fit(values, targets)
    assert model.weights_["first.weight"].shape[2] <= 48
    assert roc_auc_score(truth, model.predict_proba(fresh)[:, 1]) > 0.95
