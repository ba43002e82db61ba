import numpy as np
import pandas as pd
import pytest

from plat_core import simulate
from plat_core.enrichment import compare_lists, enrich_list, gene_term_network, prepare_background, rank_genes
from plat_core.figures import enrichment as figures
from plat_core.figures.simulation import calibration_figure, mean_variance_figure

GENES = [f"<b>{number}" for number in range(200)]
SETS = {"<a href='x'>one</a>": GENES[:20], "two": GENES[15:60]}


@pytest.fixture(scope="module")
def background():
    return prepare_background(GENES, SETS)


def test_dots_stand_at_their_fdr_and_the_planted_set_is_starred(background):
    terms = enrich_list(GENES[:18], background)
    figure = figures.enrichment_figure(terms, planted="two")
    np.testing.assert_allclose(10 ** -figure.data[0].x, terms["fdr"])
    assert ["★" in title for title in figure.layout.yaxis.ticktext] == [False, True]


def test_names_of_sets_genes_and_lists_stay_text(background):
    terms = enrich_list(GENES[:18], background)
    for figure in (
        figures.enrichment_figure(terms),
        figures.network_figure(gene_term_network(terms)),
        figures.comparison_figure(compare_lists({"<b>list": GENES[:18]}, background)),
        figures.running_score_figure(rank_genes(pd.Series(range(200), GENES), SETS).running_score("two")),
    ):
        drawn = str(figure.to_dict())
        assert "&lt;b&gt;" in drawn
        assert "<b>" not in drawn
        assert "<a " not in drawn


def test_a_list_without_hits_gives_an_empty_dot_plot(background):
    assert len(figures.enrichment_figure(enrich_list(GENES[100:110], background)).data[0].x) == 0


def test_the_corners_of_the_running_score_draw_all_of_it():
    scores = pd.Series(np.random.default_rng(0).normal(size=200), GENES)
    running = rank_genes(scores, SETS).running_score("two")
    line = figures.running_score_figure(running).data[0]
    np.testing.assert_allclose(
        np.interp(np.arange(1, 201), line.x, line.y), running["running_score"], atol=1e-12
    )


def test_simulation_charts_show_the_trace_and_the_genes_moments():
    simulation = simulate(p=100)
    assert calibration_figure(simulation).data[0].y.tolist() == simulation.calibration.trace["error"].tolist()
    informative = mean_variance_figure(simulation).data[1]
    np.testing.assert_allclose(
        informative.y, simulation.cohort.expression[simulation.informative_genes].var()
    )
