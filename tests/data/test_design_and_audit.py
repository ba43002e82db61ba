import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from plat_core import InputError, load_cohort, simulate
from plat_core.cli import main
from plat_core.data.audit import audit_cohort
from plat_core.data.cohort import Cohort, Measurements
from plat_core.data.components import principal_components
from plat_core.data.design import find_design
from plat_core.figures.audit import batches_figure, components_figure


def cohort_of(values, *, labels=None, scale="log", ids=None, **columns):
    index = pd.Index(ids or [f"id{number}" for number in range(len(values))])
    labels = np.arange(len(values)) % 2 if labels is None else labels
    sheet = pd.DataFrame({"status": labels, **columns}, index=index).astype(str)
    expression = pd.DataFrame(values, index=index).add_prefix("g")
    return Cohort(expression=expression, samples=sheet, labels=sheet["status"], scale=scale)


def noise(samples, genes=200, seed=0):
    return np.random.default_rng(seed).normal(size=(samples, genes))


def audit_of(cohort):
    return audit_cohort(cohort, find_design(cohort))


@pytest.mark.parametrize(("copies", "error"), [(2, 0), (2, 0.1), (2, 1), (3, 0.5), (5, 1)])
def test_repeats_are_found_when_every_sample_has_them(copies, error):
    patients = np.random.default_rng(0).permutation(np.arange(20).repeat(copies))
    values = noise(20, 20_000)[patients] + error * noise(len(patients), 20_000, seed=1)
    assert adjusted_rand_score(find_design(cohort_of(values)).groups, patients) == 1


def test_resampled_counts_are_found_at_any_depth():
    random = np.random.default_rng(0)
    patients = np.arange(25).repeat(2)
    first = random.negative_binomial(3, 0.1, (25, 5000))
    values = random.poisson(first[patients] * random.uniform(0.5, 2, (50, 1)))
    assert adjusted_rand_score(find_design(cohort_of(values, scale="counts")).groups, patients) == 1


def test_noisy_repeats_of_real_tumours_are_found(breast):
    tumours = breast.expression.to_numpy()[:100]
    patients = np.r_[np.arange(100), np.arange(10)]
    values = tumours[patients] + 0.5 * tumours.std(axis=0) * noise(110, tumours.shape[1])
    assert adjusted_rand_score(find_design(cohort_of(values)).groups, patients) == 1


@pytest.mark.parametrize("genes", [1, 3, 6, 20, 2000])
def test_unrelated_samples_stay_apart(genes):
    assert len(set(find_design(cohort_of(noise(300, genes))).groups)) == 300


def test_real_and_simulated_patients_stay_apart(breast):
    for cohort in (breast, simulate(n=100, p=200).cohort):
        assert len(set(find_design(cohort).groups)) == len(cohort.labels)


def test_normal_tissues_are_grouped_by_patient_and_not_with_each_other():
    cohort = load_cohort("cptac_ucec", label="tissue")
    design = find_design(cohort)
    assert design.patient_column == "patient"
    assert adjusted_rand_score(design.groups, cohort.samples["patient"]) == 1


def test_a_small_tight_class_can_still_be_validated():
    values = noise(40, 1000)
    values[:4] = 2 * values[0] + 0.9 * noise(4, 1000, seed=1)
    design = find_design(cohort_of(values, labels=["normal"] * 4 + ["tumour"] * 36))
    assert len(set(design.groups)) == 40


def test_column_barcode_and_profile_links_are_joined():
    values = noise(12)
    values[3] = values[2]
    ids = ["TCGA-AA-0001-01A", "TCGA.AA.0001.11A", *(f"TCGA-AA-01{number:02}-01A" for number in range(10))]
    donors = ["a", "B", "b ", "c", "NA", "NA", "", "", "d", "e", "f", "g"]
    groups = find_design(cohort_of(values, ids=ids, DonorID=donors)).groups
    assert adjusted_rand_score(groups, [0, 0, 0, 0, *range(1, 9)]) == 1


def test_columns_are_told_apart_by_name_and_content():
    numbers = np.arange(40)
    cohort = cohort_of(
        noise(40),
        case=numbers % 2,
        patient_age=30 + numbers // 2,
        subject_id=numbers // 2,
        primary_site=numbers % 3,
        seq_batch=numbers % 8,
        file_name=[f"{number}.txt" for number in numbers],
        sample_id=numbers,
        species="human",
    )
    design = find_design(cohort)
    assert (design.patient_column, design.batch_column) == ("subject_id", "seq_batch")
    assert design.covariates == ["case", "patient_age", "primary_site", "seq_batch"]
    assert find_design(cohort, batch="Primary_Site").batch_column == "primary_site"


@pytest.mark.parametrize(("column", "message"), [("status", "is the label"), ("donor", "no column 'donor'")])
def test_an_impossible_patient_column_is_refused(column, message):
    with pytest.raises(InputError, match=message):
        find_design(cohort_of(noise(10)), group=column)


@pytest.mark.parametrize("samples", [8, 80])
def test_a_label_that_equals_the_batch_is_called_out(samples):
    audit = audit_of(cohort_of(noise(samples), batch=np.arange(samples) % 2))
    assert "completely confounded with batch" in audit.findings[0]
    assert audit.columns["balanced_accuracy"].tolist() == [1]


def test_only_columns_that_predict_the_label_are_named():
    random = np.random.default_rng(0)
    labels = np.arange(300) % 2
    plates = np.where(random.random(300) < 0.8, labels, 1 - labels)
    audit = audit_of(
        cohort_of(
            noise(300),
            plate=plates,
            age=random.normal(50 + 15 * labels, 8),
            town=[f"t{number}" for number in random.integers(0, 100, 300)],
            height=random.normal(170, 8, 300),
        )
    )
    scores = audit.columns.set_index("column")
    assert set(scores.index[scores["predicts"]]) == {"plate", "age"}
    assert scores.loc["plate", "balanced_accuracy"] == pytest.approx(np.mean(plates == labels))
    assert scores.loc["town", "balanced_accuracy"] == pytest.approx(0.5, abs=0.08)
    assert "confounded with plate" in audit.findings[0]


def test_a_sound_cohort_has_no_findings():
    assert audit_of(cohort_of(noise(60), batch=np.arange(60) // 20)).findings == []


def test_planted_faults_are_in_the_tables_and_no_id_is_in_the_findings():
    random = np.random.default_rng(0)
    levels = random.lognormal(6, 1, 500) * random.lognormal(0, 0.3, (60, 500))
    levels[5] /= 20
    levels[8] = random.permutation(levels[8])
    levels[21] = levels[2]
    audit = audit_of(cohort_of(random.poisson(levels), labels=np.arange(60) < 8, scale="counts"))
    samples = audit.samples.set_index("sample")
    assert list(samples.index[samples["shallow"]]) == ["id5"]
    assert list(samples.index[samples["outlier"]]) == ["id8"]
    assert audit.duplicates[["first", "second"]].to_numpy().tolist() == [["id2", "id21"]]
    text = " ".join(audit.findings)
    assert all(words in text for words in ("differ in class", "uneven", "median depth", "far from"))
    assert not any(sample in text for sample in samples.index)


def test_classes_of_different_depth_are_reported():
    depths = np.where(np.arange(60) % 2, 300, 100)[:, None]
    audit = audit_of(cohort_of(np.random.default_rng(0).poisson(depths, (60, 100)), scale="counts"))
    assert "different depths" in audit.findings[0]


def test_components_match_scikit_learn(breast):
    values = breast.expression.to_numpy()[:, :1500]
    found, reference = principal_components(cohort_of(values)), PCA(5, svd_solver="full").fit(values)
    np.testing.assert_allclose(found.shares, reference.explained_variance_ratio_, rtol=1e-3)
    np.testing.assert_allclose(
        np.abs(found.scores)[["PC1", "PC2"]], np.abs(reference.transform(values))[:, :2], atol=0.05
    )


@pytest.mark.parametrize(
    "colours", [["<b>x</b>", "y", None, "y"] * 20, range(80), [f"p{n}" for n in range(80)]]
)
def test_every_sample_is_drawn_once_whatever_it_is_coloured_by(colours):
    figure = components_figure(principal_components(cohort_of(noise(80, 2))), pd.Series(colours, name="<i>"))
    assert sum(len(trace.x) for trace in figure.data) == 80
    assert not any("<b>" in trace.name for trace in figure.data)


def test_batches_are_drawn_by_class():
    figure = batches_figure(pd.Series(["1", "1", "2", None]), pd.Series(["a", "b", "b", "b"]))
    assert {trace.name: list(trace.y) for trace in figure.data} == {"a": [0, 1, 0], "b": [1, 1, 1]}


def test_the_command_prints_findings_and_tables(capsys):
    assert main(["audit", "--cohort", "tcga_brca", "--label", "er_status"]) == 0
    printed = capsys.readouterr().out
    assert "predicts er_status without any genes" in printed
    assert "pr_status" in printed


def faint_repeats(patients):
    return 0.3 * noise(patients.max() + 1, 400, seed=1)[patients] + noise(len(patients), 400)


@pytest.mark.parametrize("name", ["MRN", "family", "tumour_id", "x", "study_id", "Hospital No"])
def test_a_column_whose_samples_resemble_each_other_is_a_grouping_under_any_name(name):
    patients = np.arange(90) // 3
    decoys = {"ward": np.arange(90) % 30, "age": 40 + patients // 2}
    design = find_design(
        cohort_of(faint_repeats(patients), labels=patients % 2, **decoys, **{name: 7 * patients})
    )
    assert design.patient_column == name
    assert adjusted_rand_score(design.groups, patients) == 1
    assert name not in design.covariates


def test_patients_are_found_in_the_stems_of_ids_and_across_classes():
    patients = np.arange(60) // 2
    ids = [f"P{patient}_{'TN'[number % 2]}" for number, patient in enumerate(patients)]
    assert adjusted_rand_score(find_design(cohort_of(faint_repeats(patients), ids=ids)).groups, patients) == 1
    assert len(set(find_design(cohort_of(noise(60, 400), ids=ids)).groups)) == 60


def test_a_repeating_column_is_seldom_taken_for_patients_by_chance(breast):
    generator = np.random.default_rng(0)
    columns = {f"x{number}": generator.permutation(120) // generator.integers(2, 6) for number in range(30)}
    assert find_design(cohort_of(breast.expression.to_numpy()[:120], **columns)).patient_column is None


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("Seq Date", ["2019-01-07", "2021-06-30"], "confounder"),
        ("when", ["07/01/2019", "30/06/2021"], "confounder"),
        ("RIN", [5.5, 8.5], "confounder"),
        ("code", ["A", "B"], "confounder"),
        ("y", [0, 1], "defining"),
        ("code", ["Control", "Tumour"], "defining"),
        ("treatment_protocol_ch1", ["saline", "drug"], "defining"),
        ("status_code", [1, 2], "defining"),
    ],
)
def test_a_column_that_equals_the_label_is_a_batch_unless_it_reads_as_clinical(name, values, role):
    design = find_design(cohort_of(noise(40), **{name: values * 20}))
    assert design.columns["role"].tolist() == [role]


def test_a_technical_quantity_or_a_date_of_its_own_for_each_sample_is_judged():
    late = np.arange(80) % 2 * 400 + np.arange(80)
    dates = (pd.Timestamp("2020-01-01") + pd.to_timedelta(late, "D")).strftime("%Y-%m-%d")
    design = find_design(cohort_of(noise(80), scan_date=dates, rin=5 + late / 99, height=late / 7))
    assert (sorted(design.confounders), design.defining) == (["rin", "scan_date"], ["height"])


def test_a_shift_of_all_log_values_is_depth_and_one_of_some_genes_is_not():
    labels = np.arange(60)[:, None] % 2
    assert find_design(cohort_of(noise(60) + 0.8 * labels)).confounders == ["sample depth"]
    assert find_design(cohort_of(noise(60) + 2 * labels * (np.arange(200) < 60))).confounders == []
    assert find_design(cohort_of(noise(60) + 0.8 * labels), ignore=["sample depth"]).confounders == []


def test_a_library_s_number_is_no_batch_although_the_classes_were_numbered_in_turn():
    labels = np.arange(40) // 20
    assert find_design(cohort_of(noise(40), labels=labels, library_id=np.arange(40))).confounders == []


@pytest.mark.filterwarnings("error")
@given(
    st.integers(1, 30), st.integers(1, 150), st.sampled_from(["log", "counts", "linear"]), st.integers(0, 999)
)
def test_any_sheet_gives_a_design_with_or_without_labels(samples, genes, scale, seed):
    generator = np.random.default_rng(seed)
    cells = ["", "NA", "1", "2", "2.5", "2020-01-01", "yes", "b"]
    names = ["batch", "patient", "scan_date", "rin", "x", "age", "detected genes"]
    columns = {name: generator.choice(generator.choice(cells, 3), samples) for name in names}
    columns["reads"] = np.where(generator.random(samples) < 0.3, np.nan, generator.random(samples))
    values = generator.poisson(generator.choice([0.01, 30]), (samples, genes)).astype(float)
    cohort = cohort_of(values, scale=scale, **columns)
    bare = Measurements(expression=cohort.expression, samples=cohort.samples, scale=scale)
    assert (len(find_design(bare).groups), find_design(bare).confounders) == (samples, [])
    if samples >= 6:
        design = find_design(cohort)
        assert len(design.strata(cohort.labels)[0]) == len(audit_cohort(cohort, design).samples) == samples
