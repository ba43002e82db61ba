"""Uploaded files, on disk for as long as their browser session needs them."""

import shutil
from functools import partial
from pathlib import Path

import streamlit as st

from plat_core.errors import InputError, name_some
from plat_core.paths import Scratch, home_folder

_STORED = "{}-stored"


def uploaded_paths(label: str, *, key: str, several: bool = False, help: str | None = None) -> list[Path]:
    """Show an uploader and return its files, which outlast the widget's when the page is left."""
    stored, forget = _STORED.format(key), partial(forget_uploads, key)
    given = st.file_uploader(label, key=key, accept_multiple_files=several, help=help, on_change=forget)
    uploads = given if isinstance(given, list) else [given] if given else []
    if uploads and stored not in st.session_state:
        names = [Path(upload.name).name.lstrip(".") or "file" for upload in uploads]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise InputError(
                f"More than one file is called {name_some(repeated)}. Name each after its sample, or give "
                "the path of their folder."
            )
        folder = Scratch(home_folder("uploads"))
        paths = [folder.path / "Uploaded files" / name for name in names]
        paths[0].parent.mkdir()
        for upload, path in zip(uploads, paths, strict=True):
            with path.open("wb") as file:
                shutil.copyfileobj(upload, file)
        st.session_state[stored] = folder, paths
    folder, paths = st.session_state.get(stored, (None, []))
    if folder is None or not paths[0].exists():
        st.session_state.pop(stored, None)
        return []
    if not uploads:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Still loaded: {name_some((path.name for path in paths), most=2)}")
            st.button("Remove", key=f"{key}-remove", type="tertiary", on_click=forget)
    return paths


def forget_uploads(key: str) -> None:
    if earlier := st.session_state.pop(_STORED.format(key), None):
        earlier[0].remove()
