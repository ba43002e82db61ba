"""Download a gene-set library or a public cohort. No gene and no data of yours is sent."""

import argparse
import sys

from plat_core.commands._terminal import show_progress
from plat_core.errors import InputError

_ASK_ABOVE = 200_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        metavar="NAME",
        help="kegg, disgenet, tcga_target_gtex, tcga_brca_full, or a GEO series such as GSE2034",
    )
    parser.add_argument("--size", action="store_true", help="show the size and download nothing")
    parser.add_argument("--yes", action="store_true", help="do not ask before a large download")


def run(arguments: argparse.Namespace) -> None:
    from plat_core.data.bundled import BUNDLED
    from plat_core.data.downloads import describe_size, library_download
    from plat_core.data.gene_sets import BUNDLED_LIBRARIES, LIBRARIES
    from plat_core.data.public import XENA, is_public, public_download

    in_full = {known.enrichr_name.lower(): name for name, known in LIBRARIES.items() if known.enrichr_name}
    name = arguments.name.lower()
    name = in_full.get(name, name)
    if name in BUNDLED_LIBRARIES or name in BUNDLED:
        print(f"{name} comes with PLAT, so there is nothing to download.")
        return
    if name in LIBRARIES:
        download, use = (
            library_download(name),
            f"Use it on the Enrichment page, or with plat enrich RUN --library {name}.",
        )
    elif is_public(name):
        download, use = (
            public_download(name),
            f"Load it on the Data page, or with plat train --cohort {name}.",
        )
    else:
        raise InputError(
            f"There is nothing to download called {arguments.name!r}. Choose from "
            f"{', '.join([*in_full.values(), *XENA])}, or give a GEO series accession such as GSE2034."
        )
    if download.missing:
        size = download.size()
        print(f"{download.title}: {describe_size(size)}", flush=True)
        ask = sys.stdin.isatty() and not arguments.yes and (size or 0) > _ASK_ABOVE
        if arguments.size or (ask and not input("Download it? [y/N] ").lower().startswith("y")):
            return
        download.fetch(show_progress)
    print(f"{download.title} is in {download.files[0].path.parent}. {use}")
