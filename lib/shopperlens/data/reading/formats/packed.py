"""The bytes of a file or of a zip's member, expanded, and within limits."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from shopperlens.common.errors import InputError

# Receipts pack 5 to 30 times. A large file that packs far better is a mistake, or a trap.
MAX_EXPANSION, ANY_EXPANSION_UP_TO = 100, 128 << 20
_SAMPLE = 1 << 22  # expanded bytes from which a packed file's size is estimated
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": partial(pa.CompressedInputStream, compression="zstd"),
}


@dataclass(frozen=True)
class Content:
    """Bytes that can be opened more than once."""

    name: str
    open: Callable[[], io.BufferedReader]
    size: float  # expanded; an estimate for a packed file


def content_of(file: Path, magic: bytes) -> Content:
    """A file, unpacked if its first bytes say that it is packed."""
    size = file.stat().st_size
    unpack = next((how for mark, how in _UNPACKERS.items() if magic.startswith(mark)), None)
    if unpack is None:
        return Content(file.name, lambda: file.open("rb"), size)
    with _Expanding(file, unpack) as stream:
        expanded = stream.readinto(bytearray(_SAMPLE))
        size = size * expanded // max(stream.packed.tell(), 1)
    return Content(file.name, lambda: io.BufferedReader(_Expanding(file, unpack), 1 << 16), size)


def members_of(file: Path) -> dict[str, Content]:
    """The files in a zip, by name."""

    def open_member(name: str) -> Any:
        with zipfile.ZipFile(file) as archive:
            return io.BufferedReader(archive.open(name), 1 << 16)

    with zipfile.ZipFile(file) as archive:
        refuse_expansion(file.name, expanded_size(archive), file.stat().st_size)
        return {
            member.filename: Content(
                f"{file.name}/{member.filename}",
                partial(open_member, member.filename),
                member.file_size,
            )
            for member in archive.infolist()
        }


def expanded_size(archive: zipfile.ZipFile) -> int:
    """The bytes that a zip holds."""
    return sum(member.file_size for member in archive.infolist())


def refuse_expansion(name: str, expanded: int, packed: int) -> None:
    """Refuse bytes that have grown out of all proportion."""
    if expanded > max(ANY_EXPANSION_UP_TO, MAX_EXPANSION * packed):
        raise InputError(
            f"{name} expands to over {MAX_EXPANSION} times its size, which is the limit for files "
            f"of over {ANY_EXPANSION_UP_TO >> 20} MB. Check it; if it is sound, unpack it first."
        )


class _Expanding(io.RawIOBase):
    """A packed file's bytes. Each stretch of them is held to the limit as it is read."""

    def __init__(self, file: Path, unpack: Callable[[Any], Any]) -> None:
        self.name, self.packed = file.name, file.open("rb")
        self.unpacked = unpack(self.packed)
        self.stretch, self.stretch_start = 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.unpacked.readinto(buffer)
        self.stretch += count
        if self.stretch > ANY_EXPANSION_UP_TO:
            refuse_expansion(self.name, self.stretch, self.packed.tell() - self.stretch_start)
            self.stretch, self.stretch_start = 0, self.packed.tell()
        return count

    def close(self) -> None:
        self.packed.close()
        super().close()
