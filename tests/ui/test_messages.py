"""What the pages say, where no browser is needed to check it."""

import pytest
from streamlit.testing.v1 import AppTest

from plat_core.ui.text import class_sizes, plain

JOINER = "\u2060"


@pytest.mark.parametrize("text", ["GO:0006915", "chr1:100-200", "HLA-A", "10:30", "a--b", "p<=0.05", "x@2"])
def test_ordinary_names_can_be_copied_from_a_page_unchanged(text):
    assert plain(text).replace("\\", "") == text


@pytest.mark.parametrize(
    "text", [":smile:", ":material_home:", "www.a.org", "https://a.org", "me@a.org", "->", "<->", "--", "~="]
)
def test_what_streamlit_would_turn_into_something_else_is_broken_up_invisibly(text):
    shown = plain(f"a {text} b").replace("\\", "")
    assert text not in shown
    assert shown.replace(JOINER, "") == f"a {text} b"


def test_of_many_classes_only_the_largest_are_named():
    assert class_sizes(["a*", "b", "b"]) == "**b** 2 · **a\\*** 1"
    line = class_sizes(f"c{size}" for size in range(1, 31) for _ in range(size))
    assert line.startswith("**c30** 30 · ")
    assert line.endswith(" · **c23** 23 · 22 more")


def test_a_fault_is_told_in_plain_words():
    def page():
        from plat_core.errors import InputError
        from plat_core.ui.navigation import show_failure

        for error in (KeyError("internal"), MemoryError(), InputError("Add a sheet")):
            show_failure(error)

    fault, memory, refusal = (box.value for box in AppTest.from_function(page).run(timeout=60).error)
    assert "could not finish this page" in fault
    assert "internal" not in fault
    assert "out of memory" in memory
    assert refusal == "Add a sheet"
