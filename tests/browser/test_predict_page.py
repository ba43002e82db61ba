from dataclasses import replace

from plat_core.runs.pipeline import analyse
from plat_core.runs.settings import Settings


def test_new_samples_are_scored_validated_or_refused(visitor, breast, tmp_path):
    values = breast.expression.iloc[:, ::10]
    old = replace(breast, expression=values[:200], samples=breast.samples[:200], labels=breast.labels[:200])
    analyse(old, Settings(models=("ridge",), folds=2))
    values[200:].T.to_csv(tmp_path / "new.csv")
    values[200:].add_prefix("probe_").T.to_csv(tmp_path / "probes.csv")
    breast.samples[200:].to_csv(tmp_path / "sheet.csv")
    breast.labels[200:260].to_csv(tmp_path / "some.csv")
    breast.labels[200:].map({"Positive": "ER+", "Negative": "ER-"}).to_csv(tmp_path / "respelt.csv")

    visitor.open("predict")
    uploaders = visitor.page.locator("input[type=file]")
    uploaders.nth(0).set_input_files(tmp_path / "new.csv")
    visitor.sees("by the saved model")
    visitor.sees(f"above the threshold {(old.labels == 'Positive').mean():.3f}")
    uploaders.nth(1).set_input_files(tmp_path / "sheet.csv")
    visitor.sees("External validation on 186 samples")
    uploaders.nth(1).set_input_files(tmp_path / "some.csv")
    visitor.sees("External validation on 60 samples")
    visitor.sees("leaves out 126 of 186 samples")
    uploaders.nth(1).set_input_files(tmp_path / "respelt.csv")
    visitor.sees("no column of the sample sheet holds the run's classes (Negative, Positive)")

    visitor.page.get_by_text("Give paths").click()
    field = visitor.page.get_by_role("textbox", name="Expression file")
    field.fill(str(tmp_path / "probes.csv"))
    field.press("Enter")
    visitor.sees("too few to predict from")
