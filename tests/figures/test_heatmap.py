import numpy as np
import pandas as pd

from plat_core.figures.heatmap import MOST_SAMPLES, heatmap_figure
from plat_core.figures.theme import class_colours


def test_classes_keep_their_colours_when_thinning_leaves_one_out():
    labels = pd.Series(["A"] * (5 * MOST_SAMPLES + 2) + ["B"] + ["C"] * 5 * MOST_SAMPLES)
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(len(labels), 3)))
    bars = heatmap_figure(values, labels).data[1:]
    assert [bar.x[0] > 0 for bar in bars] == [True, False, True]
    assert {bar.name: bar.marker.color for bar in bars} == class_colours(labels)
