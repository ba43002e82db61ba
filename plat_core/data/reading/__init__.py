"""Read users' expression files and sample sheets.

A file passes through these stages, each in its own module:

1. ``files``, ``workbook``: bytes become text. ``parquet`` and ``h5ad`` skip to stage 3.
2. ``text_table``, ``layout``: the first rows show the header and the columns of numbers.
3. ``orientation``, ``matrix``: which side has the genes, and what each column is.
4. ``sheet``, ``ids``, ``selection``: the sheet is joined by id, and samples are chosen.
5. ``rows``, ``cells``, ``numerals``: the chosen values stream into one matrix.
6. ``genes``, ``variables``: rows that are no genes go, and repeats are merged.
"""

from plat_core.data.reading.measurements import read_cohort, read_measurements

__all__ = ["read_cohort", "read_measurements"]
