from pathlib import Path

INPUTS = Path(__file__).parents[1] / "files" / "inputs"


def upload(visitor, uploader, path):
    visitor.page.locator("input[type=file]").nth(uploader).set_input_files(path)
    visitor.sees(path.name)
    visitor.settle()


def test_uploaded_files_are_previewed_overruled_trained_on_and_kept(visitor):
    visitor.open("data")
    upload(visitor, 0, INPUTS / "duplicate-genes/expression.csv")
    visitor.sees("Add a sample sheet")
    upload(visitor, 1, INPUTS / "duplicate-genes/samples.csv")
    visitor.sees("Added up the rows of 2 repeated genes")
    visitor.sees("Positive 24 · Negative 16")
    visitor.sees("most variable genes")
    visitor.press("Class balance", "tab")
    visitor.sees("count as one patient")
    visitor.page.get_by_text("Preview", exact=True).click()
    visitor.sees("First 30 genes and samples")

    visitor.page.get_by_text("overrule how the files are read").click()
    visitor.settle()
    visitor.choose("The values are", "log values")
    visitor.sees("Averaged the rows of 2 repeated genes")

    visitor.press("Continue to training")
    visitor.sees("Parameters in one network")
    visitor.sees("40 samples")
    visitor.page.get_by_role("textbox", name="Name of the run").fill("My tumours")
    visitor.page.get_by_role("button", name="Start training").click()
    visitor.sees("Every sample was scored by a model that had not seen it")
    visitor.sees("My tumours")
    visitor.press("About the data", "tab")
    visitor.sees("Averaged the rows of 2 repeated genes")
    visitor.go("Explain")
    visitor.sees("Click a gene of branch")
    visitor.go("Data")
    visitor.sees("Still loaded: expression.csv")
    visitor.sees("Averaged the rows of 2 repeated genes")


def test_the_sidebar_takes_the_uploaded_cohort_to_training_too(visitor):
    visitor.open("data")
    upload(visitor, 0, INPUTS / "duplicate-genes/expression.csv")
    upload(visitor, 1, INPUTS / "duplicate-genes/samples.csv")
    visitor.sees("Before you train")
    visitor.go("Train")
    visitor.sees("40 samples")


def test_a_file_given_by_path_is_refused_in_plain_words(visitor):
    visitor.open("data")
    visitor.page.get_by_text("Give paths").click()
    field = visitor.page.get_by_role("textbox", name="Expression file")
    field.fill(str(INPUTS / "text-in-matrix/expression.csv"))
    field.press("Enter")
    visitor.sees("in the row GATA3 and the column BR17")
