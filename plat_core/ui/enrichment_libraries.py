"""Choose a library of gene sets: a bundled one, one to download, or a GMT file."""

import streamlit as st

from plat_core.data.gene_sets import LIBRARIES, library_path
from plat_core.ui.uploads import uploaded_paths
from plat_core.ui.widgets import kept

_OWN = "own"


def library_box(default: str) -> str:
    """The select box. ``library_source`` turns its answer into a library."""
    titles = {name: known.title for name, known in LIBRARIES.items()} | {_OWN: "Your own GMT file"}
    return st.selectbox(
        "Gene sets",
        list(titles),
        list(titles).index(default),
        titles.__getitem__,
        width=195,
        **kept(f"enrichment-library-{default}"),
    )


def library_source(name: str) -> str:
    """The library's name or path. Where it must be uploaded or downloaded first, the page ends there."""
    if name == _OWN:
        layout = "A line for each set: its name, a description, then its genes, parted by tabs."
        paths = uploaded_paths("GMT file", key="enrichment-gmt", help=layout)
        if not paths:
            st.caption(layout)
            st.stop()
        return str(paths[0])
    if not library_path(name).is_file():
        from plat_core.data.downloads import library_download
        from plat_core.ui.public_data import fetch_button

        title = LIBRARIES[name].title
        st.info(
            f"{title} may not be shipped with PLAT, but you can download it once from Enrichr. "
            "Only the library is requested; none of your genes is sent."
        )
        fetch_button(library_download(name), f"Download {title}")
        st.stop()
    return name
