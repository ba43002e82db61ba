"""What Plotly makes of a figure, which only a browser can tell."""

import numpy as np
import pandas as pd
import pytest

from plat_core.figures.attention import difference_figure
from plat_core.figures.performance import confusion_figure

CLASSES = ["CMS1 (MSI immune)", "CMS2 (canonical)", "CMS3 (metabolic)", "CMS4 (mesenchymal)"]


@pytest.fixture
def draw(browser):
    page = browser.new_page()

    def drawn(figure):
        page.set_content(figure.update_layout(width=480).to_html())
        page.locator(".xtick text").first.wait_for()
        return page

    yield drawn
    page.close()


def test_every_column_of_the_confusion_matrix_is_named(draw):
    page = draw(confusion_figure(np.eye(4, dtype=int), CLASSES))
    assert page.locator(".xtick text").filter(visible=True).all_text_contents() == CLASSES


def test_bars_of_alternating_sign_keep_to_their_own_branches(draw):
    table = pd.DataFrame({"branch": [1, 2, 3, 4], "difference": [1, -1, 1, -1], "class": CLASSES[0]})
    page = draw(difference_figure(table.assign(low=-2, high=2), "branch", CLASSES, y="Difference"))
    boxes = [bar.bounding_box() for bar in page.locator(".bars .point").all()]
    edges = np.ravel(sorted((box["x"], box["x"] + box["width"]) for box in boxes))
    assert len(edges) == 8
    assert (np.diff(edges) > 0).all()
