"""What the name of a row or a column says about it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from plat_core.data.gene_ids import map_genes

MEASURES = (
    *("unstranded", "expected_count", "numreads", "est_counts", "raw_count", "raw_counts", "read_count"),
    *("count", "counts", "normalized_count", "tpm", "fpkm", "rpkm", "value", "expression"),
)
"""What programs call a sample's column of values, the most wanted first."""

MOST_MEASURES = 8
"""A table with more columns of numbers than this is not about one sample."""

GENE_HEADING = re.compile(
    r"(?i)#?\s*((hugo|hgnc|mgi|entrez|ensembl|ncbi|external|official)\W?_?)?"
    r"(genes?|symbols?|probe(.?set)?s?|features?|transcripts?|targets?(?=.id)|tracking|entrez|ensembl)"
    r"(\W?_?(ids?|names?|symbols?|version))*|id_ref|hybridization ref"
)
SAMPLE_HEADING = re.compile(
    r"(?i)#?\s*(bcr_|geo_)?(samples?|patients?|subjects?|specimen|barcodes?|accession|(case|cell.?line|file)(?=.))"
    r"(\W?_?(ids?|names?|identifier|barcode|number))*"
)
_OTHER_HEADING = re.compile(
    r"(?i)|#?(ids?|names?|identifier|index|row\.?names|x|unnamed: 0|__index_level_0__)"
)
SYMBOL_HEADING = re.compile(r"(?i).*symbols?|(external.)?gene.?(short.)?name|hugo|hgnc")
GENE_DETAIL = re.compile(
    r"(?i)chr|chrom(osome)?(.name)?|seqnames|(start|end|stop)(.pos(ition)?)?|strand|width|description|gc"
    r"|((gene|transcript|eff(ective)?|exon).?)?length|entrez.*|(gene.?)?(bio)?type"
    r"|(row.?|base|grand.)?(total|sum|mean|average|median)s?|log2?.?(fc|fold.?change)|lfcse|stat|logcpm|aveexpr"
    r"|(adj.?)?[pq].?val(ue)?|p.?adj|fdr"
)
"""Columns that describe a gene or sum up its row, and are not samples even when they hold numbers."""

TOTAL = re.compile(
    r"(?i:((grand|column|col).?)?(totals?|sums?|mean|average|median)([ :].*|_counts|_reads)?)"
    r"|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|not_aligned"
    r"|alignment_not_unique"
)
"""Rows that sum up the others, or count the reads that no gene got."""

CLINICAL = (
    r"(?i)y|os|pfs|dfs|rfs|bmi|(.*[\W_])?(age|sex|gender|labels?|class|target|outcome|status|group|grade|stage"
    r"|batch|response|responder|survival|event|time|days|months|years|diagnosis|condition|treatment|subtype"
    r"|relapse|recurrence|purity|rin|plate|patient|subject|donor|replicate|phenotype)([\W_].*)?"
)
"""Names among a table's genes that are facts about the samples, such as age or a 0/1 label."""

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = (
    rf"(?i)\d\d?[-. /]{_MONTH}([-. /]\d{{2,4}})?|{_MONTH}[- /]\d\d?"
    r"|\d{1,4}[-./]\d\d?[-./]\d{1,4}( [\d:]+)?"
)
LOST = ["", "?", "-", "--", "---", ".", "NA", "N/A", "#N/A", "nan", "NaN", "null"]
"""Dates and these are what is left of gene names that a program has lost."""

GENE_ID = re.compile(
    r"(?i)ENS[A-Z]*[GT]\d{6}.*|.*_at|ILMN_\d+|A_\d+_P\d+|[NX][MR]_\d+.*|.+\|\d+|(gene|feature|probe|g)[\W_]?\d+"
)
_SAMPLE_ID = re.compile(
    r"(?i)(TCGA|GTEX|TARGET)[\W_].+|(GSM|[SED]RR|(sample|patient|simulated)[\W_]?)\d.*|.*\.bam"
)


def is_heading(name: str) -> bool:
    """Whether this is what people call a column of names."""
    return any(pattern.fullmatch(name) for pattern in (GENE_HEADING, SAMPLE_HEADING, _OTHER_HEADING))


def is_total(name: str) -> bool:
    return TOTAL.fullmatch(name) is not None


def look_like_genes(names: Sequence[str]) -> np.ndarray:
    """Mark gene and probe ids, and known symbols. Names such as 17 or C3 could be anything, and are not."""
    shaped = np.array([bool(GENE_ID.fullmatch(name)) for name in names], bool)
    if shaped.all():
        return shaped
    known = map_genes(names).table["symbol"].notna().to_numpy()
    return shaped | (known & [not name[1:].isdecimal() and not name.isdecimal() for name in names])


def look_like_samples(names: Sequence[str]) -> np.ndarray:
    return np.array([bool(_SAMPLE_ID.fullmatch(name)) for name in names], bool)


def made_unique(names: Sequence[str]) -> list[str]:
    """Number the later bearers of a name: ``a, a (2), a (3)``."""
    taken, seen, unique = set(names), Counter[str](), []
    if len(taken) == len(names):
        return list(names)
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
