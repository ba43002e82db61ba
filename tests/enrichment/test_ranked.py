import numpy as np
import pandas as pd
import pytest

from plat_core import InputError
from plat_core.enrichment import enrich_ranked, rank_genes, ranked

GENES = [f"gene;{number}" for number in range(600)]
SETS = {f"set__{start}": GENES[start : start + 30] for start in range(0, 600, 30)}


@pytest.fixture
def scores():
    values = np.random.default_rng(0).normal(size=600)
    values[:30] += 1.5
    values[30:60] -= 1.5
    return pd.Series(values, index=GENES)


def test_planted_sets_are_found_at_their_ends(scores):
    table = enrich_ranked(scores, SETS).set_index("term")
    found = table[table["fdr"] < 0.01]
    assert np.sign(found["normalised_score"]).to_dict() == {"set__0": 1, "set__30": -1}
    assert set(found["genes"]["set__0"]) <= set(SETS["set__0"])


def test_running_scores_peak_at_gseapys_enrichment_scores(scores):
    ranking = rank_genes(scores, SETS)
    for term, score in ranking.test().set_index("term")["enrichment_score"].items():
        running = ranking.running_score(term)["running_score"]
        assert running[running.abs().idxmax()] == pytest.approx(score, abs=1e-5)


def test_batches_of_sets_give_the_same_scores(scores, monkeypatch):
    whole = enrich_ranked(scores, SETS).set_index("term").sort_index()
    monkeypatch.setattr(ranked, "_CELLS_AT_ONCE", 3000)
    parts = enrich_ranked(scores, SETS).set_index("term").sort_index()
    np.testing.assert_allclose(parts["enrichment_score"], whole["enrichment_score"])
    np.testing.assert_allclose(np.log(parts["fdr"]), np.log(whole["fdr"]), atol=0.5, rtol=0.2)


def test_ties_do_not_make_neighbours_in_the_file_significant():
    tied = pd.Series(np.random.default_rng(0).choice([1.0, 1.0, 1.0, 0.0, np.nan], 600), index=GENES)
    assert enrich_ranked(tied, SETS)["fdr"].min() > 0.05


def test_a_genes_strongest_row_counts():
    ranking = rank_genes(pd.Series({"ERBB2": 1.0, "HER2": -3.0, "ESR1": 2.0}), "hallmark")
    assert ranking.background.genes[ranking.places].tolist() == ["ESR1", "ERBB2"]


def test_unrecognised_names_do_not_push_sets_to_the_top(scores):
    unknown = pd.Series(np.linspace(-0.5, -0.01, 1200), [f"LOC9{number:08d}" for number in range(1200)])
    pd.testing.assert_frame_equal(
        enrich_ranked(pd.concat([scores, unknown]), SETS), enrich_ranked(scores, SETS)
    )


def test_rankings_that_cannot_be_tested_say_why(scores):
    with pytest.raises(InputError, match="No gene has a score"):
        enrich_ranked(scores * 0, SETS)
    with pytest.raises(InputError, match="No set of Hallmark"):
        enrich_ranked(scores, "hallmark")
