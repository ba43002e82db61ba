import numpy as np
import pytest

from plat_core.data.scale import detect_scale

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(RANDOM.lognormal(4, 2.5, 2000), (20, 2000)).astype(float)
PER_BASE = COUNTS / RANDOM.uniform(500, 5000, 2000)
TPM = 1e6 * PER_BASE / PER_BASE.sum(axis=1, keepdims=True)

KINDS = {
    "counts": (COUNTS, "counts"),
    "counts with gaps": (np.where(RANDOM.random(COUNTS.shape) < 0.1, np.nan, COUNTS), "counts"),
    "estimated counts": (
        COUNTS + RANDOM.random(COUNTS.shape).round(3) * (RANDOM.random(2000) < 0.4),
        "counts",
    ),
    "counts over size factors": (COUNTS * RANDOM.uniform(0.5, 2, (20, 1)), "counts"),
    "TPM": (TPM.round(2), "linear"),
    "FPKM": (TPM / 30, "linear"),
    "whole intensities, some negative": (COUNTS - 200, "linear"),
    "log counts": (np.log2(COUNTS + 1), "log"),
    "Xena": (np.log2(TPM + 0.001), "log"),
    "z-scores with far outliers": (RANDOM.standard_t(1.5, COUNTS.shape), "log"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_cohort_and_each_sample_alone_get_the_same_scale(kind):
    values, scale = KINDS[kind]
    assert {detect_scale(values), *map(detect_scale, values)} == {scale}
