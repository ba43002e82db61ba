"""Open a file by what it holds, whatever it is called, and unpack it as it is read."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import pyarrow as pa

from plat_core.data import limits
from plat_core.data.encoding import encoding_of
from plat_core.errors import InputError, name_some

Kind = Literal["text", "workbook", "parquet", "h5ad"]

_KINDS: dict[bytes, Kind] = {b"PAR1": "parquet", b"\x89HDF": "h5ad", b"\xd0\xcf\x11\xe0": "workbook"}
_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_FOREIGN = {
    (b"RDX", b"X\n\0\0"): "an R data file. Write the table from R with write.csv",
    (b"%PDF", b"\x89PNG", b"\xff\xd8\xff"): "a document or a picture. Give the table itself",
    (
        b"<!DOCTYPE",
        b"<!doctype",
        b"<html",
        b"<?xml",
    ): "a web page, as a failed download leaves. Download it again",
    (b"version https://git-lfs",): "only a Git LFS pointer. Fetch the data with git lfs pull",
    (b"%%MatrixMarket",): "a Matrix Market file, which has no names. Save the data as h5ad",
}
_START_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Text:
    """A file's text, with line feeds for line ends. Unpacked, it has at least ``least_size`` bytes."""

    name: str
    least_size: int
    stream: IO[str]
    share_read: Callable[[], float]

    def line(self) -> str:
        line = self.stream.readline(limits.MOST_LINE_BYTES)
        if len(line) == limits.MOST_LINE_BYTES:
            raise InputError(f"A line of {self.name} is longer than {len(line) >> 20} MB. It is not a table.")
        return line.removeprefix("\ufeff")

    def blocks(self, size: int, *, most: int) -> Iterator[str]:
        """The rest of the text, in runs of whole lines."""
        total = 0
        while block := self.stream.read(size):
            total += len(block)
            check_unpacked_size(self.name, total, most=most)
            yield block + self.line()


def check_unpacked_size(name: str, size: int, *, most: int) -> None:
    if size > most:
        raise InputError(
            f"{name} unpacks to more than {most / 2**30:g} GB, the most that PLAT reads of such a file. "
            "Keep fewer rows or columns, or save it as Parquet."
        )


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Export or download it again.")


def file_kind(path: Path) -> Kind:
    check_file(path)
    start = _start(path, 512)
    for marks, advice in _FOREIGN.items():
        if start.startswith(marks):
            raise InputError(f"{path.name} is {advice}.")
    if start[257:262] == b"ustar":
        raise InputError(f"{path.name} is a tar archive. Unpack it, and give the files or their folder.")
    return "workbook" if start.startswith(b"PK\3\4") else _KINDS.get(start[:4], "text")


@contextmanager
def open_text(path: Path) -> Iterator[Text]:
    start = _start(path, _START_BYTES)
    with _unpacked(path) as (stream, share_read):
        text = io.TextIOWrapper(stream, encoding_of(start), errors="replace")
        yield Text(path.name, max(len(start), path.stat().st_size), text, share_read)


def _start(path: Path, size: int) -> bytes:
    """Up to ``size`` unpacked bytes, which do not end in the middle of a character."""
    with _unpacked(path) as (stream, _):
        start = stream.read(size)
    return start.rstrip(bytes(range(128, 256))) if len(start) == size else start


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """The file for a reader that jumps about in it. A packed one is unpacked into memory."""
    with _unpacked(path) as (stream, _):
        if isinstance(stream, pa.OSFile):
            with path.open("rb") as file:
                yield file
            return
        content = io.BytesIO()
        while block := stream.read(_START_BYTES):
            content.write(block)
            check_unpacked_size(path.name, content.tell(), most=limits.MOST_WHOLE_FILE_BYTES)
    content.seek(0)
    yield content


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
    """The unpacked bytes, and how much of the file has been read."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(pa.OSFile(str(path)))
            size, start = file.size(), file.read(8)
            file.seek(0)
            stream = file
            if codec := next((name for mark, name in _CODECS.items() if start.startswith(mark)), None):
                stream = pa.CompressedInputStream(file, codec)  # twice as fast as the standard library's gzip
            elif start.startswith(b"\xfd7zXZ"):
                stream = stack.enter_context(lzma.open(file))
            elif start.startswith(b"PK\3\4"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                    stream = stack.enter_context(archive.open(_only_member(archive, path)))
                else:
                    file.seek(0)
            yield stream, lambda: file.tell() / size
    except PermissionError as error:
        raise InputError(f"You have no permission to read {path}.") from error
    except (
        OSError,
        EOFError,
        pa.ArrowInvalid,
        UnicodeDecodeError,
        NotImplementedError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: BaseException) -> InputError:
    return InputError(
        f"{path.name} is damaged or cut short ({error}), so none of it is used. Download or export it again."
    )


def _only_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(
            f"{path.name} holds {len(members)} files ({name_some(member.filename for member in members)}). "
            "Unpack it, and give the files or their folder."
        )
    if members[0].flag_bits & 1:
        raise InputError(f"{path.name} needs a password. Unpack it, and give the file inside.")
    check_unpacked_size(path.name, members[0].file_size, most=limits.MOST_UNPACKED_BYTES)
    return members[0]
