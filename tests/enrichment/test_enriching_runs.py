import time

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from plat_core import simulate
from plat_core.cli import main
from plat_core.data.gene_sets import load_library
from plat_core.paths import APP_FOLDER
from plat_core.runs import gene_lists
from plat_core.runs.checks.ranked import RankedCheck
from plat_core.runs.pathways import Cut
from plat_core.runs.pipeline import analyse
from plat_core.runs.settings import Settings
from plat_core.simulation import Constants
from plat_core.ui.state import BRANCH, NODE

PLANTED = "HALLMARK_APOPTOSIS"


@pytest.fixture(scope="module")
def run():
    """The planted genes are all lower in cases."""
    constants = Constants(gradient_sd=0, effect_mean=-0.5, effect_sd=0.05)
    cohort = simulate(p=400, target_error=0.05, gene_set=PLANTED, constants=constants).cohort
    return analyse(cohort, Settings(models=("plat",), folds=2))


def enriched(run, out, *options):
    assert main(["enrich", str(run.folder), *options, "--out", str(out)]) == 0
    return pd.read_csv(out, index_col="term")


def test_higher_and_lower_genes_are_tested_apart(run, tmp_path):
    lower, higher = (
        enriched(run, tmp_path / "new" / way, "--top", "30", "--direction", way)
        for way in ("lower", "higher")
    )
    assert lower["fdr"][PLANTED] < 1e-10
    assert (higher["overlap"][PLANTED], higher["list_size"][PLANTED]) == (0, 30)


@pytest.mark.parametrize("by", ["attribution", "marker"])
def test_a_ranking_runs_from_higher_to_lower(run, tmp_path, by):
    terms = enriched(run, tmp_path / "terms.csv", "--ranked", "--by", by)
    assert terms.index[0] == PLANTED
    assert terms["normalised_score"][PLANTED] < -1


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--class", "Other"], "one of Case"), (["--top", "0"], "at least 1"),
     (["--ranked", "--top", "5"], "neither"), (["--library", "missing.gmt"], "no library or file"),
     (["--out", "."], "is a folder")],
)  # fmt: skip
def test_wrong_options_are_named(run, capsys, options, message):
    assert main(["enrich", str(run.folder), *options]) == 2
    assert message in capsys.readouterr().err


def test_a_ranked_job_is_saved_for_that_files_content(run, tmp_path):
    path = tmp_path / "mine.gmt"
    path.write_text("\t".join(["mine", "", *load_library("hallmark").sets[PLANTED]]))
    check = RankedCheck(model="plat", by="marker", of_class="Case", library=str(path))
    job = check.start(run)
    while job.status().active:
        time.sleep(0.1)
    job.delete()
    assert check.terms(run)["term"].tolist() == ["mine"]
    path.write_text(path.read_text() + "\tESR1")
    assert check.terms(run) is None


def test_the_page_follows_the_node_chosen_on_explain(run):
    page = AppTest.from_file(APP_FOLDER / "pages" / "enrichment.py", default_timeout=60)
    page.query_params["run"] = run.id
    page.run()
    page.session_state[BRANCH], page.session_state[NODE] = 2, 7
    boxes = {box.label: box for box in page.run().selectbox}
    assert (boxes["Genes"].value, boxes["Branch"].value, boxes["Node"].value) == ("node", 2, 7)
    listed = set(Cut(gene_lists.NODE_SIZE).take(gene_lists.node_list(run, 2, 7)))
    assert set(", ".join(page.dataframe[0].value["genes"]).split(", ")) <= listed

    boxes["Branch"].select(3).run()
    assert [box.value for box in page.selectbox[1:3]] == [3, gene_lists.top_nodes(run)[3]]
    page.selectbox[0].select("marker").run()
    assert "Branch" not in [box.label for box in page.selectbox]
    page.query_params["genes"] = "attribution"
    assert page.run().selectbox[0].value == "attribution"


def test_a_node_is_not_carried_into_a_branch_chosen_on_the_network_page(run):
    top = gene_lists.top_nodes(run)[4]
    page = AppTest.from_file(APP_FOLDER / "pages" / "enrichment.py", default_timeout=60)
    page.query_params.update(run=run.id, genes="node")
    page.run().selectbox[1].select(1).run().selectbox[2].select(top % 32 + 1).run()
    page.session_state[BRANCH] = 4
    assert [box.value for box in page.run().selectbox[:3]] == ["node", 4, top]
