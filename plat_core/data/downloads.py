"""Fetch public files into the user's cache. A request names a file and carries nothing of the user's."""

import gzip
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests

from plat_core.data.gene_sets import LIBRARIES, library_path, read_gmt
from plat_core.errors import InputError
from plat_core.paths import staged
from plat_core.progress import Progress, portion, silent

TIMEOUT = 30
"""Seconds of silence after which a server is given up on."""

_CHUNK = 2**18


@dataclass(frozen=True, kw_only=True)
class RemoteFile:
    """A file's address, its place in the cache, and a check that raises ``ValueError`` for another file."""

    url: str
    path: Path
    check: Callable[[Path], object]

    @property
    def address(self) -> str:
        """``url``, or the same path on the server that ``PLAT_MIRROR`` names."""
        mirror = os.environ.get("PLAT_MIRROR")
        if not mirror:
            return self.url
        return mirror.rstrip("/") + urlsplit(self.url)._replace(scheme="", netloc="").geturl()


@dataclass(frozen=True, kw_only=True)
class Download:
    """The files behind one name, and what to do ``instead`` when they cannot be had."""

    title: str
    files: Sequence[RemoteFile]
    instead: str

    @property
    def missing(self) -> list[RemoteFile]:
        return [file for file in self.files if not file.path.is_file()]

    def size(self) -> int | None:
        """Ask how many bytes are still to fetch. None where the server does not say."""
        sizes = []
        for file in self.missing:
            try:
                # Not every server answers HEAD, and a streamed reply's body is never read.
                with requests.get(file.address, stream=True, timeout=TIMEOUT) as reply:
                    reply.raise_for_status()
                    sizes.append(_stated_size(reply))
            except requests.RequestException as error:
                raise self._failure(file, error) from error
        return sum(sizes) if all(sizes) else None

    def fetch(self, progress: Progress = silent) -> None:
        """Download the files that are not in the cache. Each enters it whole and checked, or not at all."""
        missing = self.missing
        for place, file in enumerate(missing):
            try:
                _fetch(file, portion(progress, place / len(missing), (place + 1) / len(missing)))
            except (requests.RequestException, ValueError) as error:
                raise self._failure(file, error) from error

    def _failure(self, file: RemoteFile, error: Exception) -> InputError:
        return InputError(
            f"{self.title} could not be downloaded from {file.address}: {_reason(error)}. "
            f"No partial file was kept. Try again later, or {self.instead}"
        )


def library_download(name: str) -> Download:
    """A gene-set library that may not be shipped with PLAT."""
    known = LIBRARIES[name]
    file = RemoteFile(
        url=f"https://maayanlab.cloud/Enrichr/geneSetLibrary?mode=text&libraryName={known.enrichr_name}",
        path=library_path(name),
        check=_check_library,
    )
    return Download(
        title=known.title,
        files=[file],
        instead="get the library as a GMT file and load that: upload it on the Enrichment page, "
        "or give its path as the library.",
    )


def check_start(path: Path, *, start: bytes) -> None:
    """Check that a file begins with ``start`` and, if it is gzipped, that all of it unpacks."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            if file.read(len(start)).lower() != start.lower():
                raise ValueError("the reply is not the expected table")
            while file.read(16 * _CHUNK):
                pass
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError("the reply is not a whole gzip file") from error


def describe_size(size: int | None) -> str:
    if size is None:
        return "size unknown"
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / scale:.1f} {unit}"


def _check_library(path: Path) -> None:
    try:
        read_gmt(path.read_bytes(), title=path.name)
    except InputError as error:
        raise ValueError("the reply is not a gene-set library, perhaps an error page") from error


def _fetch(file: RemoteFile, progress: Progress) -> None:
    import pooch

    with staged(file.path) as draft:
        with draft.open("wb") as target:
            receiver = _Receiver(target.write, progress)
            downloader = pooch.HTTPDownloader(
                chunk_size=_CHUNK, timeout=TIMEOUT, hooks={"response": receiver.note_reply}
            )
            downloader(file.address, receiver, None)
        if not receiver.received:
            raise ValueError("the reply was empty")
        # A server that marks the end only by hanging up looks the same when cut off. Gzip checks itself.
        if not (receiver.framed or file.path.suffix == ".gz" or receiver.last == b"\n"):
            raise ValueError("the connection was cut")
        progress(0.95, "Checking the file")
        file.check(draft)
    progress(1, "Downloaded")


@dataclass
class _Receiver:
    """Stands in for the file that pooch writes to, to count what arrives."""

    store: Callable[[bytes], int]
    progress: Progress
    size: int = 0
    framed: bool = False
    received: int = 0
    last: bytes = b""

    def note_reply(self, reply: requests.Response, **_: object) -> None:
        self.size = _stated_size(reply)
        self.framed = self.size > 0 or reply.raw.chunked

    def write(self, chunk: bytes) -> None:
        self.received += self.store(chunk)
        self.last = chunk[-1:]
        total = f" of {describe_size(self.size)}" if self.received <= self.size else ""
        share = min(self.received / self.size, 1) if self.size else 0.5
        self.progress(0.95 * share, f"Downloading: {describe_size(self.received)}{total}")

    def flush(self) -> None:
        """The file is flushed when it closes."""


def _stated_size(reply: requests.Response) -> int:
    return int(reply.headers.get("Content-Length", 0))


def _reason(error: Exception) -> str:
    match error:
        case requests.HTTPError(response=reply) if reply is not None:
            return f"the server answered with error {reply.status_code}"
        case requests.Timeout():
            return f"the server did not answer within {TIMEOUT:g} seconds"
        case requests.exceptions.ChunkedEncodingError():
            return "the connection was cut"
        case requests.ConnectionError():
            return "there is no network, or the server cannot be reached or fell silent"
    return str(error)
