def test_a_sweep_is_cancelled_resumed_read_and_found_again(visitor, home):
    visitor.open("studies")
    visitor.sees("No study has been run yet")
    visitor.choose("Study", "Free sweep")
    # Ridge alone keeps the test short.
    visitor.press("Clear all")
    visitor.page.get_by_role("button", name="Start the study").click()
    visitor.press("Cancel")
    visitor.sees("was cancelled")
    visitor.page.get_by_role("button", name="Run again").click()
    visitor.sees("Samples needed for a ROC-AUC")
    visitor.settle()
    visitor.sees("Bayes ceiling")
    visitor.choose("Against", "Informative, r")

    (scores,) = home.glob("studies/*/scores.csv")
    written = scores.stat().st_mtime_ns
    visitor.press("Start the study")
    visitor.open("studies")
    visitor.sees("Samples needed for a ROC-AUC")
    assert scores.stat().st_mtime_ns == written
