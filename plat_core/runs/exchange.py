"""A run as one file, to open on another machine."""

import re
import shutil
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from plat_core.data.limits import MOST_UNPACKED_BYTES
from plat_core.errors import InputError
from plat_core.paths import Scratch, staged, staged_output, to_json, user_path
from plat_core.runs.catalogue import new_run_folder, open_run
from plat_core.runs.disclosure import contents, describe_withheld, is_shareable, shareable_run
from plat_core.runs.folders import CHECKS, RECORD, Results, with_checksum
from plat_core.runs.store import Run, check_name

# No dots but the suffix's, so no way out of the folder; and only kinds of file that hold data.
_MEMBER = re.compile(r"([\w-]{1,100}/){0,6}[\w-]{1,100}\.(json|csv|parquet|safetensors)", re.ASCII)
_MOST_FILES = 5000
_MOST_JSON_BYTES = 2**27
_MOST_COMPRESSION = 200


def export_run(run: Run | Path | str, path: Path | str, *, include_patients: bool = False) -> Path:
    """Write a run, with its checks, as a zip file. It replaces no file but a ``.zip``.

    Parameters
    ----------
    include_patients : bool
        Also write the training samples' ids, values and sheet. Without them the run still shows its results,
        and scores samples of the same platform with the models whose weights do not reveal a patient.
        A warning names the others.
    """
    run, path = open_run(run), user_path(path)
    with (
        staged_output(path, replace=path.suffix.lower() == ".zip") as draft,
        zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        patients = include_patients and run.has_patients
        # Only what a record lists goes, and never a file that someone left in the folder.
        folders = {PurePosixPath(): contents(run, patients=True) if patients else shareable_run(run)}
        for check in _checks(run):
            if patients or is_shareable(run, check):
                folders[PurePosixPath(CHECKS, check.folder.name)] = contents(check, patients=patients)
        for place, (record, files) in folders.items():
            for name, file in (files | {RECORD: to_json(with_checksum(record)).encode()}).items():
                # Weights and Parquet tables gain little from packing, and it would take most of the time.
                packing = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
                if isinstance(file, bytes):
                    archive.writestr(str(place / name), file, packing)
                else:
                    archive.write(file, str(place / name), packing)
    if not patients and (withheld := describe_withheld(run)):
        warnings.warn(withheld, stacklevel=2)
    return path


def import_run(path: Path | str) -> Run:
    """Add an exported run to those under ``PLAT_HOME``. Nothing in the file is ever executed."""
    folder = new_run_folder()
    with staged(folder) as draft:
        _unpack(user_path(path), draft)
    return Run(folder)


@contextmanager
def opened_run(run: Run | Path | str) -> Iterator[Run]:
    """What ``open_run`` takes, or an exported file, which is unpacked for the time being."""
    if isinstance(run, Run) or not user_path(run).is_file():
        yield open_run(run)
        return
    with Scratch(Path(tempfile.gettempdir())) as parent:
        yield _unpack(user_path(run), parent / "run")


def _checks(run: Run) -> list[Results]:
    return [Results(path) for path in sorted(run.folder.glob(f"{CHECKS}/[!.]*")) if path.is_dir()]


def _unpack(path: Path, folder: Path) -> Run:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    refusal = f"{path.name} is not a run that PLAT exported, or it is damaged"
    try:
        with zipfile.ZipFile(path) as archive:
            if fault := _fault(archive.infolist(), packed=path.stat().st_size):
                raise InputError(f"{refusal}: {fault}.")
            folder.mkdir(mode=0o700)
            for member in archive.infolist():
                target = folder / member.filename
                target.parent.mkdir(parents=True, exist_ok=True)
                # Copying the bytes leaves behind the links and permissions that an archive can carry.
                with archive.open(member) as source, target.open("xb") as file:
                    shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, FileExistsError) as error:
        raise InputError(f"{refusal}. Export or copy it again.") from error
    try:
        run = Run(folder)
        check_name(run.name)
        for results in (run, *_checks(run)):
            for name in results.record["files"]:
                if not _MEMBER.fullmatch(name):
                    raise InputError(f"{refusal}: its record names the file {name!r}.")
            contents(results, patients=run.has_patients)
    except InputError as error:
        # The folder is PLAT's own passing one; the user knows the run by its file.
        raise InputError(re.sub(f"^{re.escape(folder.name)}", lambda _: path.name, str(error))) from error
    except (AttributeError, TypeError, RecursionError) as error:
        raise InputError(f"{refusal}: its record cannot be read.") from error
    return run


def _fault(members: list[zipfile.ZipInfo], *, packed: int) -> str | None:
    """Why an archive must not be unpacked, if at all. ``zipfile`` holds files to their stated sizes."""
    for member in members:
        if not _MEMBER.fullmatch(member.filename):
            return f"it holds {member.filename!r}"
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return f"{member.filename} is packed in another way"
        if member.filename.endswith(".json") and member.file_size > _MOST_JSON_BYTES:
            return f"{member.filename} is too large"
    if RECORD not in {member.filename for member in members}:
        return f"it has no {RECORD}"
    size = sum(member.file_size for member in members)
    if len(members) > _MOST_FILES or size > min(MOST_UNPACKED_BYTES, _MOST_COMPRESSION * packed):
        return f"it would unpack to {len(members):,} files and {size / 2**20:,.0f} MB"
    return None
