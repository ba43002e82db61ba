"""Put the story, the tables and the methods into one page that asks for nothing from outside."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from plat_core.data.spreadsheets import to_csv, to_excel
from plat_core.errors import InputError
from plat_core.figures.performance import calibration_figure, roc_figure
from plat_core.figures.theme import CHART_CONFIG
from plat_core.models.registry import model_title
from plat_core.paths import staged_output, user_path
from plat_core.runs.checks.registry import CHECKS, cautioned_readings
from plat_core.runs.exchange import opened_run
from plat_core.runs.report.methods import describe_methods, repeating_command, without_ids
from plat_core.runs.report.tables import Table, genes_table, metrics_table, pathways_table, samples_table
from plat_core.runs.store import Run
from plat_core.runs.story import RESEARCH_ONLY, STEPS, Step
from plat_core.runs.story.step import has_signal

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = "{:,}".format


@dataclass(frozen=True, eq=False)
class _Section:
    """One step of the story, told once or for each class, with what the report adds to it."""

    steps: list[Step]
    table: Table | None = None
    figures: dict[str, go.Figure] = field(default_factory=dict)


def write_report(run: Run | Path | str, path: Path | str, *, sample_ids: bool = False) -> Path:
    """Write a run's report as one HTML file.

    Parameters
    ----------
    run : Run, path or str
        A run, its folder, id or name, or an exported file.
    path : path
        Ends in ``.html``. An earlier file of that name is replaced.
    sample_ids : bool
        Add each sample's prediction, the reader's notices and the names of per-sample files.
    """
    path = user_path(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is an HTML file, so its name must end in .html, and {path.name} does not."
        )
    with staged_output(path) as draft, opened_run(run) as opened:
        draft.write_bytes(render_report(opened, sample_ids=sample_ids))
    return path


def render_report(run: Run, *, sample_ids: bool = False) -> bytes:
    """What ``write_report`` writes."""
    if sample_ids and not run.has_patients:
        raise InputError("This run was exported without its patients, so it has no sample ids to report.")
    scripts = [get_plotlyjs(), _TEMPLATES.get_template("charts.js").render(config=CHART_CONFIG)]
    page = _TEMPLATES.get_template("report.html").render(
        run=run,
        discreet=lambda text: text if sample_ids else without_ids(run, text),
        research_only=RESEARCH_ONLY,
        verdict=run.verdict(),
        sections=_sections(run),
        audit=[*run.record["findings"], *run.record["design"], *(run.cohort.notices if sample_ids else [])],
        checks=_readings(run),
        samples=samples_table(run) if sample_ids else None,
        **describe_methods(run),
        command=repeating_command(run, sample_ids=sample_ids),
        scripts=scripts,
        # The browser runs these two scripts and no other.
        hashes=[_base64(hashlib.sha256(script.encode()).digest()) for script in scripts],
        as_json=_as_json,
        as_csv=lambda table: _base64(to_csv(table.whole)),
        as_excel=lambda table: _base64(to_excel({table.name: table.whole})),
    )
    return page.encode()


def _sections(run: Run) -> list[_Section]:
    classes, reliable = run.explained_classes, has_signal(run)
    sections = []
    for name, tell in STEPS.items():
        if name in ("genes", "pathways") and reliable:
            table = genes_table(run) if name == "genes" else pathways_table(run)
            sections.append(
                _Section([tell(run, each) for each in (classes if len(table.whole) else classes[:1])], table)
            )
        elif name == "prediction":
            sections.append(_Section([tell(run, classes[0])], metrics_table(run), _curves(run)))
        else:
            sections.append(_Section([tell(run, classes[0])]))
    return sections


def _curves(run: Run) -> dict[str, go.Figure]:
    """By their captions. With more than two classes, no one curve stands for the model."""
    if len(run.classes) > 2:
        return {}
    chosen = run.table("scores"), run.classes, run.classes[1]
    return {
        "ROC curve: the nearer to the top left corner, the better.": roc_figure(*chosen),
        "Calibration: on the diagonal, a probability means what it says.": calibration_figure(*chosen),
    }


def _readings(run: Run) -> dict[str, list[str]]:
    readings = {
        check.title if check.only else f"{check.title} ({model_title(model)})": cautioned_readings(
            run, name, model
        )
        for name, check in CHECKS.items()
        for model in run.models
        if check.only in (None, model)
    }
    return {title: lines for title, lines in readings.items() if lines}


def _as_json(figure: go.Figure) -> Any:
    return json.loads(figure.to_json(validate=False))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
