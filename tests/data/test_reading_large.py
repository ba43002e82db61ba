"""Streaming, single precision, the cache and the limits, with the thresholds turned down."""

import gzip
import os
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from plat_core import InputError, read_cohort, read_measurements
from plat_core.data import limits
from plat_core.data.reading import rows

VALUES = pd.DataFrame(
    np.random.default_rng(0).normal(4, 3, (3000, 200)).round(2),
    index=pd.Index([f"ENSG{gene:011d}" for gene in range(3000)], name="sample"),
    columns=[f"GTEX-{sample}" for sample in range(200)],
)
TEXT = VALUES.to_csv(sep="\t")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(limits, "LARGE_CELLS", 20_000)
    monkeypatch.setattr(rows, "_BLOCK_CHARACTERS", 20_000)
    (tmp_path / "tpm").write_text(TEXT)
    sheet = pd.DataFrame({"sample": VALUES.columns, "site": ["Lung", "Colon", "Skin", "Skin"] * 50})
    sheet.to_csv(tmp_path / "sheet", index=False)
    return tmp_path / "tpm", tmp_path / "sheet"


def test_a_large_matrix_streams_into_single_precision_with_progress(files):
    files[0].write_bytes(gzip.compress(TEXT.encode(), 1))
    shares = []
    cohort = read_cohort(*files, "site", progress=lambda share, step: shares.append(share))
    np.testing.assert_array_equal(cohort.expression, VALUES.T.astype(np.float32), strict=True)
    assert shares == sorted(shares) and len(set(shares)) > 10 and shares[-1] == 1


def test_samples_that_are_not_chosen_never_take_memory(files, monkeypatch):
    monkeypatch.setattr("plat_core.data.reading.files._START_BYTES", 4096)
    peaks = []
    for where in ({}, {"site": ["Lung"]}):
        tracemalloc.start()
        measurements = read_measurements(*files, where=where, cache=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    np.testing.assert_array_equal(measurements.expression, VALUES.T[::4].astype(np.float32))
    assert peaks[1] < peaks[0] - VALUES.size * 4 / 3


def test_the_cache_answers_until_the_file_or_an_option_changes(files):
    def read(**options):
        steps = []
        measurements = read_measurements(*files, progress=lambda share, step: steps.append(step), **options)
        return measurements, any(step.startswith("Reading") for step in steps)

    first, _ = read()
    files[1].write_bytes(files[1].read_bytes())
    again, parsed = read()
    assert not parsed
    assert again.expression.equals(first.expression) and again.samples.equals(first.samples)
    assert read(scale="linear")[0].scale == "linear"

    state = files[0].stat()
    files[0].write_text(TEXT.replace("ENSG00000000000", "ENSG99999999999"))
    os.utime(files[0], ns=(state.st_atime_ns, state.st_mtime_ns))
    assert read()[0].expression.columns[0] == "ENSG99999999999"


def test_the_cache_tells_all_samples_from_the_listed_ones(files):
    pd.read_csv(files[1])[:50].to_csv(files[1], index=False)
    sizes = [len(read_measurements(*files, listed_only=listed).expression) for listed in (True, False, True)]
    assert sizes == [50, 200, 50]


def test_a_damaged_cache_is_read_anew(files, tmp_path):
    read_measurements(*files)
    (stored,) = (tmp_path / "home/cache").glob("*/*.safetensors")
    os.truncate(stored, 1000)
    np.testing.assert_array_equal(read_measurements(*files).expression, VALUES.T.astype(np.float32))


def test_a_fault_far_down_is_still_found(files):
    files[0].write_text(TEXT + "ENSG9\t" + "\t".join(["1"] * 199 + ["oops"]))
    with pytest.raises(InputError, match=r"oops.*ENSG9.*GTEX-199"):
        read_measurements(*files)


@pytest.mark.parametrize(
    ("limit", "most", "message"),
    [
        ("MOST_GENES", 500, "genes"),
        ("MOST_SAMPLES", 100, "samples"),
        ("MOST_CELLS", 100_000, "values"),
        ("MOST_UNPACKED_BYTES", 100_000, "unpacks"),
        ("MOST_LINE_BYTES", 1000, "longer"),
    ],
)
def test_a_file_past_a_limit_is_refused_early(files, monkeypatch, limit, most, message):
    monkeypatch.setattr(limits, limit, most)
    shares = [0]
    with pytest.raises(InputError, match=message):
        read_measurements(*files, progress=lambda share, step: shares.append(share))
    assert max(shares) < 0.3


def test_the_whole_xena_compendium_is_within_the_limits():
    limits.check_size(genes=60_498, samples=19_131)
    with pytest.raises(InputError):
        limits.check_size(genes=2 * 60_498, samples=19_131)
