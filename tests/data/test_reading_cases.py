"""One cohort in many layouts and faults, and real files from other programs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plat_core import InputError, read_cohort, read_measurements

INPUTS = Path(__file__).parents[1] / "files" / "inputs"
CASES = sorted(path.parent.name for path in INPUTS.glob("*/expect.json"))


@pytest.mark.parametrize("case", CASES)
def test_each_layout_gives_the_clean_cohort_or_a_refusal(case):
    folder = INPUTS / case
    expected = json.loads((folder / "expect.json").read_text())
    arguments = (
        [folder / name for name in expected["expression"]],
        expected["samples"] and folder / expected["samples"],
        expected["label"],
    )
    if expected["outcome"] == "refuse":
        with pytest.raises(InputError) as refusal:
            read_cohort(*arguments)
        said = str(refusal.value)
    else:
        cohort = read_cohort(*arguments)
        said = " ".join(cohort.notices)
        clean = pd.read_csv(INPUTS / "clean/expression.csv", index_col=0).T
        labels = pd.read_csv(INPUTS / "clean/samples.csv")["er_status"]
        np.testing.assert_array_equal(cohort.expression, clean)
        assert cohort.labels.tolist() == labels.tolist()
        assert cohort.expression.index.equals(cohort.labels.index)
        assert cohort.expression.index.is_unique and cohort.expression.columns.is_unique
        assert cohort.scale == "counts"
    for text in expected["mentions"]:
        assert text.casefold() in said.casefold()


def test_a_clean_file_needs_no_notice():
    assert not read_cohort(INPUTS / "clean/expression.csv", INPUTS / "clean/samples.csv", "er_status").notices


@pytest.mark.parametrize(
    ("files", "shape", "scale", "label", "classes"),
    [
        (
            ["golub-gct/all_aml_train.gct", "golub-gct/all_aml_train.cls"],
            (38, 7129),
            "linear",
            "class",
            {"ALL": 27, "AML": 11},
        ),
        (
            ["cbioportal/data_expression_median.txt", "cbioportal/data_clinical_samples.txt"],
            (526, 6),
            "log",
            "SUBTYPE",
            {"Luminal A": 232, "Luminal B": 129, "basal-like": 80, "Her2 enriched": 58},
        ),
        (["gct13/test_p100.gct"], (96, 96), "log", "pert_type", {"trt_cp": 93, "ctrl_vehicle": 3}),
        (["featurecounts/featureCounts.txt"], (6, 1378), "counts", None, None),
        (["nfcore-salmon/salmon.merged.gene_counts.tsv"], (5, 125), "counts", None, None),
    ],
)
def test_real_files_from_other_programs(shared, files, shape, scale, label, classes):
    paths = [shared / "public_files" / name for name in files]
    measurements = read_measurements(*paths)
    assert (measurements.expression.shape, measurements.scale) == (shape, scale)
    if label:
        assert read_cohort(*paths, label=label).labels.value_counts().to_dict() == classes


@pytest.mark.parametrize(
    ("name", "scale"), [("tcga_crc_counts", "counts"), ("imvigor210", "log"), ("vdx", "log")]
)
def test_real_cohorts_read_as_pandas_reads_them(shared, name, scale):
    folder = shared / "cohorts" / name
    measurements = read_measurements(folder / "expression.tsv.gz", folder / "samples.tsv")
    reference = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0).T
    pd.testing.assert_frame_equal(measurements.expression, reference.astype(float), check_names=False)
    assert measurements.scale == scale
