from dataclasses import replace

from plat_core.models.registry import ModelOptions
from plat_core.runs.pipeline import analyse
from plat_core.runs.settings import Settings
from tests.cohorts import as_cohort, planted

QUICK = Settings(models=("bah",), folds=2, options=ModelOptions(epochs=1))


def test_every_view_is_read_out_and_the_controls_join_them(visitor):
    cohort = as_cohort(*planted(60, 100, classes=3, effect=3), names=("A", "B", "<b>C</b>"))
    cohort = replace(cohort, expression=cohort.expression.add_prefix("*x* "))
    visitor.open(f"report?run={analyse(cohort, QUICK).id}")
    visitor.go("Inside BAH")
    visitor.sees("of 100 genes stand out")
    visitor.sees("*x* gene")
    for tab, reading in [
        ("Pathways", "so none can be tested"),
        ("Stability", "Two folds' models share"),
        ("Fusion and PCA", "hold 90% of the variance"),
        ("What each part adds", "over all classes"),
    ]:
        visitor.press(tab, "tab")
        visitor.sees(reading)
    visitor.press("Run: BAH's controls")
    visitor.sees("No attention")
    visitor.press("Stability", "tab")
    visitor.sees("Two separate halves of the patients share")


def test_a_run_without_a_signal_does_not_lead_with_genes(visitor):
    visitor.open(f"hybrid?run={analyse(as_cohort(*planted(40, 50, effect=0)), QUICK).id}")
    visitor.sees("not clearly better than chance")
    visitor.sees("for the CNN-LSTM")


def test_a_run_without_bah_says_how_to_get_it(visitor):
    visitor.open(f"hybrid?run={analyse(as_cohort(*planted()), replace(QUICK, models=('ridge',))).id}")
    visitor.sees("This run has no BAH model")
    visitor.sees("Train with BAH")
