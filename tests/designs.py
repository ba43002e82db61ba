"""Seeded cohorts whose design could pass for a signal. The tests and ``benchmarks/verdict.py`` share them."""

from dataclasses import replace

import numpy as np

from tests.cohorts import as_cohort

BATCH_COLUMNS = ("sequencing_batch", "study", "seq_date", "operator", "x7")


def noise(seed, samples=60, genes=500):
    return as_cohort(np.random.default_rng(seed).normal(8, 1, (samples, genes)), np.arange(samples) % 2)


def with_batches(seed, *, column="batch", batches=8, minority=0.2, true_genes=0, samples=160, genes=500):
    """Each batch moves every gene, and holds mostly one class. A harmless batch column comes first."""
    generator, size = np.random.default_rng(seed), samples // batches
    batch = np.arange(samples) // size
    targets = ((np.arange(samples) % size < round(minority * size)) != batch % 2).astype(int)
    values = generator.normal(8, 1, (samples, genes)) + generator.normal(0, 0.5, (batches, genes))[batch]
    values[:, :true_genes] += 1.2 * targets[:, None]
    names = [f"2021-03-{number + 1:02}" for number in batch] if "date" in column else batch
    return as_cohort(values, targets, extraction_batch=generator.integers(3, size=samples), **{column: names})


def with_uneven_depth(seed, *, saved_as="counts", ratio=3, jitter=0.2, true_genes=0, samples=120, genes=1000):
    """Negative binomial counts, with one class sequenced ``ratio`` times as deep."""
    generator, targets = np.random.default_rng(seed), np.arange(samples) % 2
    depths = ratio**targets * generator.lognormal(0, jitter, samples)
    means = generator.lognormal(1.5, 1.8, genes) * generator.gamma(8, 1 / 8, (samples, genes))
    means[:, :true_genes] = 100 * generator.gamma(8, 1 / 8, (samples, true_genes)) * 2.0 ** targets[:, None]
    counts = generator.poisson(means * depths[:, None]).astype(float)
    per_million = 1e6 * counts / counts.sum(axis=1, keepdims=True)
    values, scale = {
        "counts": (counts, "counts"),
        "CPM": (per_million, "linear"),
        "log CPM": (np.log2(1 + per_million), "log"),
    }[saved_as]
    return replace(as_cohort(values, targets), scale=scale)


def with_repeats(seed, *, column="MRN", correlation=0.2, patients=30, copies=3, genes=500):
    """Noise in which a patient's samples are faintly alike. ``column`` names the patients, if any does."""
    generator = np.random.default_rng(seed)
    patient = generator.permutation(np.arange(patients).repeat(copies))
    values = correlation**0.5 * generator.normal(size=(patients, genes))[patient]
    values += (1 - correlation) ** 0.5 * generator.normal(size=values.shape)
    numbers = generator.choice(10**6, patients, replace=False)[patient]
    return as_cohort(8 + values, patient % 2, **({column: numbers} if column else {}))


def with_signal(seed, *, true_genes, effect, samples=40, genes=500, programmes=0):
    """Some genes differ by ``effect`` deviations. With ``programmes``, all genes also move together."""
    generator, targets = np.random.default_rng(seed), np.arange(samples) % 2
    loadings = np.random.default_rng(0).normal(0, 0.3, (programmes, genes))
    values = (
        generator.normal(8, 1, (samples, genes)) + generator.normal(size=(samples, programmes)) @ loadings
    )
    values[:, :true_genes] += effect * targets[:, None]
    return as_cohort(values, targets)
