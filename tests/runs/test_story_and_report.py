import base64
import csv
import html
import io
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from plat_core import (
    InputError,
    ModelOptions,
    Settings,
    analyse,
    open_run,
    read_cohort,
    run_check,
    simulate,
    write_report,
)
from plat_core.cli import main
from plat_core.data.gene_sets import load_library
from plat_core.models.registry import MODELS
from plat_core.runs.exchange import export_run, import_run
from plat_core.runs.report import render_report
from plat_core.runs.story import STEPS
from tests.cohorts import as_cohort, planted
from tests.odd_names import CLASSES, GENES, RUN_NAME, odd_cohort

INPUTS = Path(__file__).parents[1] / "files" / "inputs"
RIDGE = Settings(models=("ridge",), folds=3)
PLAT = Settings(models=("plat",), folds=2, options=ModelOptions(dim=8))


@pytest.fixture(scope="module")
def hypoxia():
    """A run in which only genes of one Hallmark set differ between the classes."""
    sets = load_library("hallmark").sets
    inside = sets["HALLMARK_HYPOXIA"][:30]
    others = sorted(set().union(*sets.values()) - set(sets["HALLMARK_HYPOXIA"]))[::15]
    values, targets = planted(genes=len(inside + others), effect=0)
    values[:, :30] += 1.2 * targets[:, None]
    return analyse(
        replace(as_cohort(values, targets, genes=inside + others), credit="The Hypoxia Group."), PLAT
    )


def told(run):
    """Each step's text. Every step of every class must have a chart and a few sentences."""
    texts = {}
    for of_class in run.explained_classes:
        for name, tell in STEPS.items():
            step = tell(run, of_class)
            texts[name] = " ".join(step.sentences)
            assert step.figure.data and step.meanings and len(step.sentences) in (2, 3)
            assert not re.search(r"\bnan\b|None\b(?! (of|holds))", texts[name])
    return texts


def words(page):
    """What a reader sees of a report, apart from its charts."""
    body = re.sub(r"<(script|style)\b.*?</\1>", "", page.decode(), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def downloads(page):
    found = re.findall(rb'download="([^"]+)" href="data:[^,]+,([^"]+)"', page)
    return {name.decode(): base64.b64decode(content) for name, content in found}


def everything(page):
    """The file, and all that is packed inside it."""
    packed = [content.decode() for name, content in downloads(page).items() if name.endswith(".csv")]
    return "".join([page.decode(), *packed])


def test_the_story_tells_the_runs_own_numbers(hypoxia):
    texts, predictions = told(hypoxia), hypoxia.table("patients/predictions")
    assert "60 samples: 30 “class0” and 30 “class1”" in texts["question"]
    assert f"for {(predictions['call'] == predictions['target']).sum()} of 60" in texts["prediction"]
    assert "4 branches" in texts["model"]
    leading = re.search(r"leans most on (\w+), (\w+) and (\w+)", texts["genes"]).groups()
    assert set(leading) <= set(hypoxia.genes[:30])
    assert "The clearest is “Hypoxia”" in texts["pathways"]
    assert "Something simpler is as good: ridge regression" in texts["trust"]


@pytest.mark.parametrize(("raised", "expected"), [(0, "all lower"), (4, "4 higher and 16 lower")])
def test_a_pathway_is_told_with_the_way_that_its_genes_go(raised, expected):
    sets = load_library("hallmark").sets
    others = sorted(set().union(*sets.values()) - set(sets["HALLMARK_HYPOXIA"]))[::15]
    # In lower case, the names are not the symbols that the terms hold.
    genes = [gene.lower() for gene in sets["HALLMARK_HYPOXIA"][:20] + others]
    values, targets = planted(genes=len(genes), effect=0)
    values[:, :20] += np.outer(targets, np.where(np.arange(20) < raised, 2, -2))
    run = analyse(as_cohort(values, targets, genes=genes), RIDGE)
    assert f"“Hypoxia”, with 20 of them, {expected} in this class" in told(run)["pathways"]
    assert f"and 17 more {expected}" in words(render_report(run))


def test_without_a_signal_no_gene_is_named_anywhere():
    run = analyse(as_cohort(*planted(effect=0)), PLAT)
    texts, page = told(run), render_report(run)
    assert "not clearly better than chance" in texts["prediction"]
    assert "No gene is reliable" in texts["genes"] and "no pathway is reliable" in texts["pathways"]
    assert set(downloads(page)) == {"metrics.csv", "metrics.xlsx"}
    # The best single gene is named as a yardstick, and not as a finding.
    assert set(re.findall(r"\bgene\d+", everything(page))) == {run.record["references"]["best_gene"]}


def test_a_confounded_run_warns_at_each_finding():
    values, targets = planted()
    texts = told(analyse(as_cohort(values, targets, batch=np.array(["b1", "b2"])[targets]), RIDGE))
    assert "may reflect the batch" in texts["prediction"]
    assert "how the samples were processed" in texts["genes"]
    assert "cannot be told apart from the batch" in texts["trust"]


def test_a_simulation_says_so_and_its_command_simulates():
    run = analyse(simulate(n=80, p=200, target_error=0.1, seed=0).cohort, RIDGE)
    texts, page = told(run), words(render_report(run))
    assert "80 simulated samples" in texts["question"] and "only numbered" in texts["pathways"]
    assert "The data are simulated" in page and run.command() in page


@pytest.mark.parametrize("model", MODELS)
def test_any_first_model_has_a_story_and_a_report(model):
    options = ModelOptions(dim=8, recipe="single", epochs=1 if model == "bah" else 20)
    cohort = as_cohort(*planted(45, 24, classes=3, effect=4))
    run = analyse(cohort, Settings(models=(model,), folds=2, options=options))
    assert MODELS[model].title in told(run)["prediction"]
    page = render_report(run)
    assert f"The model was {MODELS[model].title}" in words(page)
    answers = re.findall(rb'<th scope="row">.*?</th><td>(.*?)</td>', page, flags=re.S)
    assert len(answers) == 21 and all(answer.strip() for answer in answers)


def test_the_report_holds_the_story_the_checks_and_the_credits(hypoxia):
    run_check(hypoxia, "permutation", shuffles=2)
    page = render_report(hypoxia)
    text = words(page)
    for expected in (
        *told(hypoxia).values(),
        *hypoxia.verdict().evidence,
        "for research, not for diagnosis",
        "Shuffled labels did as well in 0 of 2 tries",
        "Label-permutation test (PLAT)",
        "The Hypoxia Group.",
        "MSigDB",
        f"numpy {np.__version__}",
    ):
        assert expected in text
    assert page.count(b"* plotly.js v") == 1
    assert not re.search(rb"<(script|link|img|iframe)[^>]* (src|href)=\"(?!data:)", page)
    pathways = list(csv.DictReader(io.StringIO(downloads(page)["pathways.csv"].decode())))
    assert pathways[0]["term"] == "HALLMARK_HYPOXIA"


def test_an_export_without_patients_gives_the_same_story(hypoxia, tmp_path):
    file = export_run(hypoxia, tmp_path / "run.zip")
    assert told(import_run(file)) == told(hypoxia)
    assert "The clearest is" in words(write_report(file, tmp_path / "report.html").read_bytes())
    with pytest.raises(InputError, match="no sample ids"):
        write_report(file, tmp_path / "report.html", sample_ids=True)


def test_sample_ids_stay_out_of_notices_and_file_names_unless_asked_for():
    folder = INPUTS / "htseq-per-sample"
    cohort = read_cohort(sorted(folder.glob("*.counts")), folder / "samples.csv", label="er_status")
    run = analyse(replace(cohort, notices=["BR01 was shallow."], name="BR01_to_BR40"), RIDGE)
    private, named = everything(render_report(run)), everything(render_report(run, sample_ids=True))
    assert [name for name in cohort.expression.index if name in private] == []
    assert all(name in named for name in cohort.expression.index) and "BR01 was shallow." in named
    assert run.command() in html.unescape(named)


def test_the_reports_command_repeats_the_run(tmp_path):
    cohort = read_cohort(INPUTS / "clean/expression.csv", INPUTS / "clean/samples.csv", label="er_status")
    run = analyse(cohort, replace(RIDGE, options=ModelOptions(random_state=3)))
    command = html.unescape(re.search(r"<pre>(.*?)</pre>", render_report(run).decode())[1])
    assert main([*shlex.split(command)[1:], "--out", str(tmp_path / "again")]) == 0
    assert open_run(tmp_path / "again").metrics.equals(run.metrics)


def test_odd_names_stay_text_in_the_report_and_its_downloads():
    page = render_report(analyse(odd_cohort(), RIDGE, name=RUN_NAME), sample_ids=True)
    assert all(name in words(page) for name in (RUN_NAME, *GENES, *CLASSES))
    files = downloads(page)
    for table, expected in (("genes", {*GENES, CLASSES[1]}), ("samples", {"=<u>sample000", *CLASSES})):
        cells = [
            cell for row in openpyxl.load_workbook(io.BytesIO(files[f"{table}.xlsx"])).active for cell in row
        ]
        assert expected <= {cell.value for cell in cells if cell.data_type == "s"}
        texts = {cell for row in csv.reader(io.StringIO(files[f"{table}.csv"].decode())) for cell in row}
        assert expected <= {text.removeprefix("'") for text in texts}
        assert not any(text.startswith("=") for text in texts)


def test_the_command_needs_no_torch(hypoxia, tmp_path):
    arguments = ["report", str(hypoxia.folder), "--out", str(tmp_path / "new" / "report.html")]
    code = f"import sys, plat_core.cli as cli; sys.exit(cli.main({arguments!r}) or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert (tmp_path / "new" / "report.html").read_bytes().lstrip().startswith(b"<!doctype html>")


def test_a_report_never_replaces_a_file_of_another_kind(hypoxia, tmp_path, capsys):
    (data := tmp_path / "expression.csv").write_text("precious")
    assert main(["report", hypoxia.id, "--out", str(data)]) == 2
    assert "must end in .html" in capsys.readouterr().err and data.read_text() == "precious"
