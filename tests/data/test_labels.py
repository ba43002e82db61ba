import numpy as np
import pandas as pd
import pytest

from plat_core import InputError
from plat_core.data.cohort import Measurements
from plat_core.data.labels import default_positive, label_cohort, label_columns


def measured(labels):
    ids = [f"S{number}" for number in range(len(labels))]
    return Measurements(
        expression=pd.DataFrame(np.arange(3.0 * len(ids)).reshape(-1, 3), index=ids, columns=["A", "B", "C"]),
        samples=pd.DataFrame({"ER status": labels, "barcode": ids}, index=ids),
        scale="log",
    )


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["None"] * 3 + ["No"] * 3 + ["NA", "[Not Available]", None, "-"], {"None": 3, "No": 3}),
        (["+"] * 3 + ["-"] * 3, {"+": 3, "-": 3}),
        (["yes ", "Yes", "Yes", "YES."] + ["No"] * 3, {"Yes": 4, "No": 3}),
        (["ER-", "ER-", "ER\u2013", "ER\u2212"] + ["ER+"] * 3, {"ER-": 4, "ER+": 3}),
        (["Non-smoker", "Non-smoker", "non smoker"] + ["Smoker"] * 3, {"Non-smoker": 3, "Smoker": 3}),
        (["1", "1", "1.0"] + ["0"] * 9, {"1": 3, "0": 9}),
        (["a"] * 3 + ["b"] * 150 + ["c"] * 2, {"a": 3, "b": 150}),
        ([str(code) for code in range(30)] * 3, {str(code): 3 for code in range(30)}),
    ],
)
def test_classes_are_found_under_their_commonest_spelling(labels, classes):
    measurements = measured(labels)
    cohort = label_cohort(measurements, " er_STATUS")
    assert cohort.labels.value_counts().to_dict() == classes
    assert cohort.expression.equals(measurements.expression.loc[cohort.labels.index])
    assert bool(cohort.notices) == (len(set(labels)) > len(classes))
    assert label_columns(measurements.samples) == ["ER status"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([str(40 + age % 45) for age in range(500)], "not quantities"),
        ([f"P{number}" for number in range(20)], "as with ids"),
        (["a"] * 10 + ["b"] * 2, r"b \(2\)"),
        (["a"] * 10, "nothing to tell apart"),
        ([None] * 10, "No sample has a label"),
        ([f"type {number}" for number in range(101)] * 3, "up to 100"),
    ],
)
def test_a_column_that_holds_no_classes_is_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        label_cohort(measured(labels), "ER status")


def test_the_matrix_is_shared_when_no_sample_is_left_out():
    measurements = measured(["a", "b"] * 3)
    assert np.shares_memory(label_cohort(measurements, "ER status").expression, measurements.expression)


@pytest.mark.parametrize(
    "pair",
    [
        *(
            "Positive/Negative",
            "Tumor/Normal",
            "Primary Tumor/Solid Tissue Normal",
            "Yes/No",
            "1/0",
            "ER+/ER-",
        ),
        *(
            "Responder/Non-responder",
            "responder/nonresponder",
            "R/NR",
            "Dead/Alive",
            "case/control",
            "mutant/WT",
        ),
        *("1:DECEASED/0:LIVING", "Methylated/Unmethylated", "AD/healthy", "Recurred/Disease free", "AML/ALL"),
    ],
)
def test_the_positive_class_does_not_depend_on_order(pair):
    positive, negative = pair.split("/")
    assert (
        default_positive([positive, negative]) == default_positive([negative, negative, positive]) == positive
    )


def test_a_column_of_very_many_classes_is_offered_last():
    sheet = pd.DataFrame({"compound": [f"drug {row % 20}" for row in range(120)], "arm": ["a", "b"] * 60})
    assert label_columns(sheet) == ["arm", "compound"]
