"""A local server that stands in for the public ones, with generated files in their layouts."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd

from plat_core.data.gene_ids import map_genes
from plat_core.data.gene_sets import load_library

KEGG = "/Enrichr/geneSetLibrary?mode=text&libraryName=KEGG_2021_Human"
TOIL = "/download/TcgaTargetGtex_rsem_gene_tpm.gz"
GEO = "/geo/series/GSE2nnn/GSE2034/matrix/GSE2034_series_matrix.txt.gz"


def _matrix(genes, samples, corner="sample", **options):
    values = np.random.default_rng(0).normal(4, 2, (len(genes), len(samples))).round(4)
    values[0, ::2] = -9.9658
    return pd.DataFrame(values, pd.Index(genes, name=corner), samples).to_csv(sep="\t", **options)


def public_files():
    sets = load_library("hallmark").sets
    symbols = sets["HALLMARK_HYPOXIA"][:80]
    kinds = (
        [(f"TCGA-AB-{number:04}-01", "Primary Tumor", "TCGA") for number in range(16)]
        + [(f"TCGA-AB-{number:04}-11", "Solid Tissue Normal", "TCGA") for number in range(4)]
        + [(f"GTEX-{number // 2}A-{number:04}-SM-5GZZ7", "Normal Tissue", "GTEX") for number in range(12)]
        + [("TARGET-10-PAKSWW-03", "Primary Blood Derived Cancer - Peripheral Blood", "TARGET")]
        + [("TCGA-AB-0000-06", "Metastatic", "TCGA"), ("TCGA-07-0249-20", "Control Analyte", "TCGA")]
        + [("K-562-SM-26GMQ", "Cell Line", "GTEX"), ("GTEX-0A-0008-SM-5Q5AB", "Cell Line", "GTEX")]
    )
    phenotype = (
        "sample\tdetailed_category\tprimary disease or tissue\t_primary_site\t_sample_type\t_gender\t_study\n"
    )
    for row, (sample, kind, study) in enumerate(kinds):
        site = ("Breast", "Lung")[row % 2]
        phenotype += f"{sample}\tSympathetic\xa0System\tDisease\t{site}\t{kind}\tFemale\t{study}\n"
    ids = [sample for sample, _, _ in kinds]
    clinical = "sampleID\tER_Status_nature2012\tPAM50Call_RNAseq\n" + "".join(
        f"{sample}\t{('Positive', 'Negative', '')[row % 3]}\tLumA\n" for row, sample in enumerate(ids[:20])
    )
    arrays = [f"GSM{number}" for number in range(100, 120)]
    series = (
        '!Series_title\t"A series"\n!Series_geo_accession\t"GSE2034"\n\n'
        + "\t".join(["!Sample_geo_accession", *(f'"{array}"' for array in arrays)])
        + "\n"
        + "\t".join(["!Sample_characteristics_ch1", *['"relapse: yes"', '"relapse: no"'] * 10])
        + "\n!series_matrix_table_begin\n"
        + _matrix([f"{number}_at" for number in range(60)], arrays, "ID_REF", quoting=2)
        + "!series_matrix_table_end\n"
    )
    ensembl = (map_genes(symbols).table["ensembl"] + ".7").tolist()
    return {
        KEGG: "".join(
            f"{term.title()}\t\t" + "\t".join(genes) + "\t\n" for term, genes in sets.items()
        ).encode(),
        TOIL: gzip.compress(_matrix(ensembl, ids[::-1]).encode()),
        "/download/TcgaTargetGTEX_phenotype.txt.gz": gzip.compress(phenotype.encode("latin-1")),
        "/download/TCGA.BRCA.sampleMap%2FHiSeqV2.gz": gzip.compress(_matrix(symbols, ids[:20]).encode()),
        "/download/TCGA.BRCA.sampleMap%2FBRCA_clinicalMatrix": clinical.encode(),
        GEO: gzip.compress(series.encode()),
    }


class Mirror(ThreadingHTTPServer):
    """Serves ``files``, keeps each request in ``requests``, and goes wrong as ``faults`` says for a path."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.requests = public_files(), {}, []
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def handle_error(self, request, client_address):
        """A client that only wanted the size hangs up early."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        fault, body = self.server.faults.get(self.path), self.server.files.get(self.path)
        if body is None or fault == "error":
            self.send_error(404 if body is None else 503)
            return
        if fault == "silence":
            self.server.closing.wait()
            return
        body = {"html": b"<html>\n\t\t<p>Service unavailable</p>\n</html>\n", "empty": b""}.get(fault, body)
        self.send_response(200)
        if fault != "cut without length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "cut without length") else body)

    def log_message(self, *_):
        """Keep the tests' output clean."""


@contextmanager
def serve_mirror():
    with Mirror() as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.closing.set()
            mirror.shutdown()
