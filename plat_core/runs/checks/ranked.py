"""Ranked analysis of a run's genes. It is saved for each class and library, so ``CHECKS`` does not list it."""

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
from scipy import special

from plat_core.data.gene_sets import LIBRARIES, library_path
from plat_core.enrichment import Ranking, rank_genes
from plat_core.runs.catalogue import open_run
from plat_core.runs.checks.registry import new_check_job
from plat_core.runs.gene_lists import ranking
from plat_core.runs.jobs import Job
from plat_core.runs.store import Run

if TYPE_CHECKING:
    from plat_core.runs.job_process import JobContext


@dataclass(frozen=True, kw_only=True)
class RankedCheck:
    """One ranking against one ``library``, which is a name or the path of a GMT file."""

    model: str
    by: Literal["attribution", "marker"]
    of_class: str
    library: str

    @property
    def name(self) -> str:
        """It goes by the library's content, since users edit their files and keep the name."""
        path = library_path(self.library) if self.library in LIBRARIES else Path(self.library)
        digest = hashlib.sha256(self.of_class.encode() + b"\0" + path.read_bytes()).hexdigest()
        return f"ranked-{self.model}-{self.by}-{digest[:16]}"

    def ranking(self, run: Run) -> Ranking:
        """Genes that are higher in the class come first, and those that are lower last."""
        genes = ranking(run, model=self.model, by=self.by, of_class=self.of_class).table
        scores = genes["score"]
        if self.by == "attribution":
            # A few genes hold most of the attribution, and any set with one of them would score as well as
            # a true pathway. So ranks are spread as a half-normal, and take their sign from the class means.
            used = scores[scores != 0].rank()
            scores = special.ndtri(0.5 + 0.5 * used / (len(used) + 1)) * genes["direction"][used.index]
        return rank_genes(scores, self.library, symbols=run.symbols)

    def terms(self, run: Run) -> pd.DataFrame | None:
        """The table of ``enrich_ranked``, if the check has been run on the genes that are ranked now."""
        saved = run.check(self.name)
        if saved is None or saved.record["ranked_genes"] != len(self.ranking(run).places):
            return None
        return saved.table("terms")

    def start(self, run: Run) -> Job:
        job = new_check_job(analyse_ranking, run, self.name, title="Ranked analysis", **vars(self))
        if self.library not in LIBRARIES:
            # An uploaded file goes when its browser tab does.
            shutil.copyfile(self.library, job.folder / "library.gmt")
        return job.start()


def analyse_ranking(context: "JobContext", *, run: str, **fields: Any) -> None:
    check, opened = RankedCheck(**fields), open_run(run)
    if check.library not in LIBRARIES:
        check = replace(check, library=str(context.job.folder / "library.gmt"))
    ranked = check.ranking(opened)
    record = fields | {"library": Path(fields["library"]).name, "ranked_genes": len(ranked.places)}
    opened.save_check(check.name, record, {"terms": ranked.test(progress=context.progress)})
