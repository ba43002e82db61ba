import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from torch import nn

from plat_core import BAHClassifier, InputError, RidgeClassifier, load_cohort, read_cohort
from plat_core.data.resampling import Resampling
from plat_core.inference.scores import to_probabilities
from plat_core.models import bah, kernel_path
from plat_core.models.base import fit_standardisation
from plat_core.models.gene_sequence import choose_genes, order_genes
from plat_core.networks.hybrid_training import SEARCH_GRID, AttentionSetting
from plat_core.runs.fitted import load_fitted, save_fitted
from tests.cohorts import planted


def quick(**options):
    return BAHClassifier(**{"inner_folds": 2, "epochs": 3} | options)


def cross_validated_auc(model, cohort, groups=None, folds=3):
    values, labels = cohort.expression.to_numpy(np.float32), cohort.labels.to_numpy()
    outer, scores = (
        Resampling.of(range(len(labels)) if groups is None else groups).folds(labels, count=folds, seed=0),
        np.empty(len(labels)),
    )
    for fold in range(folds):
        test = outer == fold
        model.fit(values[~test], labels[~test], None if groups is None else groups[~test])
        scores[test] = model.predict_proba(values[test])[:, 1]
    return roc_auc_score(labels, scores)


@pytest.fixture(scope="module")
def fitted():
    return BAHClassifier().fit(*planted(120, 200))


def test_keeps_the_scikit_learn_contract():
    check_estimator(quick(), on_skip=None)


def test_both_paths_and_the_fusion_find_a_planted_signal(fitted):
    values, labels = planted(400, 200, seed=1)
    for probabilities in fitted.path_probabilities(values):
        assert roc_auc_score(labels, probabilities[:, 1]) > 0.93
    assert roc_auc_score(labels, fitted.predict_proba(values)[:, 1]) > 0.97
    assert set(np.argsort(-fitted.feature_importances_)[:6]) == set(range(6))


def test_attention_averages_one_favours_planted_genes_and_differs_by_sample(fitted):
    weights = fitted.attention_weights(planted(120, 200, seed=1)[0])
    np.testing.assert_allclose(weights.mean(axis=1), 1, rtol=1e-4)
    assert set(fitted.genes_[np.argsort(-weights.mean(axis=0))[:6]]) == set(range(6))
    assert (weights.std(axis=0) / weights.mean(axis=0)).mean() > 0.005


def test_attributions_add_up_to_the_gap_between_the_classes(fitted):
    values, labels = planted(120, 200)
    logits = fitted.logits(fitted.standardise(values))
    gap = logits[labels == 1].mean() - logits[labels == 0].mean()
    assert fitted.attributions_.sum() == pytest.approx(gap, rel=0.15)


def test_sequence_path_equals_the_published_layers_in_their_usual_form(fitted):
    path = fitted.members()[0].sequence
    first, first_norm, _, _, second, second_norm, _, _ = path.convolutions
    plain = nn.Sequential(
        *(nn.Conv1d(1, 64, 3, stride=3, bias=False), nn.BatchNorm1d(64), nn.ReLU(), nn.MaxPool1d(2)),
        *(nn.Conv1d(64, 32, 3, padding=1, bias=False), nn.BatchNorm1d(32), nn.ReLU(), nn.MaxPool1d(4)),
    ).eval()
    for place, convolution, norm in (0, first, first_norm), (4, second, second_norm):
        plain[place].load_state_dict({"weight": convolution.weight.squeeze(2)})
        plain[place + 1].load_state_dict(norm.state_dict())
    values = torch.from_numpy(fitted.standardise(planted(120, 200)[0]))
    states = path.lstm(plain(nn.functional.pad(values, (0, 16)).unsqueeze(1)).mT)[0]
    assert path.lstm.bidirectional
    torch.testing.assert_close(path(values), path.output(states.flatten(1)), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("genes", [20, 200])
def test_kernel_path_equals_scikit_learns_pca_and_svm(genes):
    (values, labels), (new, _) = (planted(80, genes, shares=(0.7, 0.3), seed=seed) for seed in (0, 1))
    path, shares = kernel_path.fit_kernel_path(torch.tensor(values).float(), labels, classes=2, seed=0)
    reference = make_pipeline(PCA(0.9), SVC(C=1, gamma="scale", class_weight="balanced")).fit(values, labels)
    np.testing.assert_allclose(
        shares[: len(path.components)], reference[0].explained_variance_ratio_, atol=1e-5
    )
    np.testing.assert_allclose(
        path(torch.tensor(new).float())[:, 0], reference.decision_function(new), atol=5e-3
    )


def test_a_large_cohorts_svm_thins_only_the_large_class(monkeypatch):
    monkeypatch.setattr(kernel_path, "MOST_SAMPLES", 40)
    labels = np.repeat([0, 1], [190, 10])
    values = torch.from_numpy(np.column_stack([labels, np.arange(200) % 7])).float()
    path, _ = kernel_path.fit_kernel_path(values, labels, classes=2, seed=0)
    assert path.centre[0] == 10 / 40


@pytest.mark.parametrize("search", [False, True])
def test_a_samples_label_never_reaches_the_scores_that_the_fusion_gets_for_it(monkeypatch, search):
    values, labels = planted(60, 30)
    # Folds are stratified, so they would move with the labels if they were not held still.
    deal = Resampling.folds
    monkeypatch.setattr(
        Resampling,
        "folds",
        lambda self, targets, *, count, seed: (
            np.arange(60) // 30 if count == 2 else deal(self, targets, count=count, seed=seed)
        ),
    )
    first = quick(search=search).fit(values, labels)
    flipped = first.sample_folds_ == 0
    second = quick(search=search).fit(values, np.where(flipped, 1 - labels, labels))
    np.testing.assert_array_equal(first.left_out_scores_[:, flipped], second.left_out_scores_[:, flipped])
    assert not np.allclose(first.left_out_scores_[:, ~flipped], second.left_out_scores_[:, ~flipped])


def test_repeated_patients_with_random_labels_give_chance_and_no_confidence():
    values, labels = planted(100, 300, effect=0)
    groups = np.tile(np.arange(100), 2)
    model = BAHClassifier().fit(values[groups], labels[groups], groups)
    assert (pd.Series(model.sample_folds_).groupby(groups).nunique() == 1).all()
    for scores in model.left_out_scores_:
        assert roc_auc_score(labels[groups], scores[:, 0]) < 0.65
    assert model.predict_proba(planted(200, 300, effect=0, seed=1)[0])[:, 1].std() < 0.1


def test_search_of_27_settings_is_sharper_for_a_sparse_signal_than_a_diffuse_one():
    assert len(set(SEARCH_GRID)) == 27
    assert AttentionSetting() in SEARCH_GRID
    noise, labels = planted(400, 300, effect=0)
    sparse, diffuse = (
        quick(search=True, epochs=1).fit(noise + np.outer(labels, effects), labels).settings_
        for effects in (1.5 * (np.arange(300) < 5), np.full(300, 0.25))
    )
    assert {AttentionSetting(*setting) for setting in (*sparse, *diffuse)} <= set(SEARCH_GRID)
    assert sparse[:, 0].mean() < diffuse[:, 0].mean()


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), standardised=st.booleans())
def test_gene_order_changes_nothing(seed, standardised):
    values, labels = planted(40, 60, seed=seed)
    if standardised:
        values = (values - values.mean(axis=0)) / values.std(axis=0)
    order = np.random.default_rng(seed).permutation(60)
    first, second = quick().fit(values, labels), quick().fit(values[:, order], labels)
    np.testing.assert_allclose(first.predict_proba(values), second.predict_proba(values[:, order]), atol=1e-9)
    np.testing.assert_allclose(first.feature_importances_[order], second.feature_importances_, atol=1e-9)


def test_keeps_the_3000_genes_that_vary_most_but_no_silent_one():
    values = np.random.default_rng(0).standard_normal((40, 3100)) * np.linspace(1, 50, 3100)
    values[:, 0] = np.where(np.arange(40) < 3, 1000, -9.966)
    values[:, 1] = np.where(np.arange(40) < 4, 1000, -9.966)
    chosen = choose_genes(values, fit_standardisation(values)[1], [])
    assert set(chosen) == set(1 + np.argsort(-values[:, 1:].var(axis=0))[:3000])


def test_related_genes_end_up_side_by_side():
    generator = np.random.default_rng(0)
    modules = generator.integers(4, size=60)
    values = generator.standard_normal((100, 4))[:, modules] + 0.5 * generator.standard_normal((100, 60))
    assert np.count_nonzero(np.diff(modules[order_genes(values)])) == 3


def test_three_uneven_classes_get_calibrated_probabilities_and_their_own_genes():
    shares = (0.7, 0.2, 0.1)
    model = BAHClassifier(inner_folds=3).fit(*planted(300, 60, shares=shares, effect=1))
    values, labels = planted(2000, 60, shares=shares, effect=1, seed=1)
    probabilities = model.predict_proba(values)
    np.testing.assert_allclose(probabilities.mean(axis=0), shares, atol=0.06)
    assert probabilities.max(axis=1).mean() == pytest.approx(
        (probabilities.argmax(1) == labels).mean(), abs=0.06
    )
    assert set(np.argsort(-model.attributions_[1])[:2]) <= {3, 4, 5}
    assert set(np.argsort(-model.attributions_[2])[:2]) <= {6, 7, 8}


def test_fusion_prefers_the_path_that_knows_and_never_turns_one_round():
    generator = np.random.default_rng(0)
    truth = generator.normal(-1, 2, (3000, 1))
    labels = (generator.random(3000) < to_probabilities(truth)[:, 1]).astype(int)
    weights, offsets = bah.fit_fusion(np.stack([generator.normal(0, 1, truth.shape), truth]), labels)
    np.testing.assert_allclose([*weights, *offsets], [0, 1, 0], atol=0.12)
    assert (bah.fit_fusion(np.stack([truth, -truth]), labels)[0] >= 0).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_that_lies_in_one_group_still_fits(classes):
    values, labels = planted(40, 20, classes=classes)
    model = quick().fit(values, labels, np.where(labels == 1, -1, np.arange(40)))
    assert np.isfinite(model.predict_proba(values)).all()
    assert np.isfinite(model.attributions_).all()


def test_one_seed_gives_one_result_and_leaves_global_state_alone():
    def global_state():
        return torch.get_rng_state().numpy(), np.random.get_state()  # noqa: NPY002

    values, labels = planted(40, 20)
    before = global_state()
    first, again, other = (
        quick(random_state=seed).fit(values, labels).predict_proba(values) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    np.testing.assert_equal(global_state(), before)


@pytest.mark.parametrize("attention", [True, False])
def test_saved_model_gives_the_same_probabilities(tmp_path, attention):
    values, labels = planted(40, 20)
    model = quick(attention=attention).fit(values, labels)
    save_fitted(model, tmp_path / "bah")
    loaded = load_fitted(BAHClassifier, tmp_path / "bah")
    np.testing.assert_array_equal(loaded.predict_proba(values), model.predict_proba(values))


@pytest.mark.parametrize("option", [{"epochs": 0}, {"inner_folds": 1}, {"device": "abacus"}])
def test_a_bad_setting_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        quick(**option).fit(*planted(20, 10))


def test_er_status_is_within_a_hundredth_of_ridge(breast):
    assert (
        cross_validated_auc(BAHClassifier(), breast) > cross_validated_auc(RidgeClassifier(), breast) - 0.01
    )


def test_tells_endometrial_tumour_from_normal_by_patient():
    cohort = load_cohort("cptac_ucec", "tissue")
    assert cross_validated_auc(quick(), cohort, cohort.samples["patient"].to_numpy(), folds=2) >= 0.99


def test_tells_breast_tumour_from_normal_by_patient(shared):
    folder = shared / "cohorts" / "tcga_brca_tumor_normal"
    cohort = read_cohort(folder / "expression.tsv.gz", folder / "samples.tsv", "tissue")
    assert cross_validated_auc(quick(), cohort, cohort.samples["patient"].to_numpy(), folds=2) >= 0.99
