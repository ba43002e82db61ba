"""A run told in six steps, each a chart and a few plain sentences, for the Story page and the report."""

from collections.abc import Callable

from plat_core.runs.store import Run
from plat_core.runs.story.explanation import tell_genes, tell_model, tell_pathways
from plat_core.runs.story.performance import tell_prediction, tell_question, tell_trust
from plat_core.runs.story.step import RESEARCH_ONLY, Step

STEPS: dict[str, Callable[[Run, str], Step]] = {
    "question": tell_question,
    "prediction": tell_prediction,
    "model": tell_model,
    "genes": tell_genes,
    "pathways": tell_pathways,
    "trust": tell_trust,
}
"""Each tells one step about a run's first model, and about one of its ``explained_classes``."""
STEPS_BY_CLASS = ("model", "genes", "pathways")
"""The steps that differ from class to class."""

__all__ = ["RESEARCH_ONLY", "STEPS", "STEPS_BY_CLASS", "Step"]
