"""Opens a log, plain or compressed, and cuts it into blocks of whole lines."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

BLOCK_BYTES = 1 << 20
CACHED_BLOCK_BYTES = 1 << 17  # such a block and its objects stay in the processor's cache
_BUFFER_BYTES = 1 << 15  # the line that ends a block tends to be long
MAX_RECORD_BYTES = 128 << 20
TOO_LARGE = f"larger than the limit of {MAX_RECORD_BYTES >> 20} MB for one record"

# Repetitive logs shrink up to a few hundred times.
MAX_PACKING_RATIO = 600
UNPACKING_ALLOWANCE_BYTES = 256 << 20

Stream = io.BufferedReader

# By an archive's first bytes. Libraries that choose for us lose the tail of one that is cut off.
_UNPACKERS: dict[bytes, Callable[[Stream], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}


class RefusedFile(Exception):
    """The whole file is left out."""


class NotALog(RefusedFile):
    """Nothing in the file suggests that calls are lost."""


class Unpacked(io.RawIOBase):
    """Ends quietly where the archive is damaged, so that everything before it is still read."""

    def __init__(self, packed: Stream, unpacked: io.BufferedIOBase) -> None:
        self.damage: str | None = None
        self._packed = packed
        self._unpacked = unpacked
        self._size_bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self.damage:
            return 0
        try:
            data = self._unpacked.read1(len(buffer))
        except (EOFError, OSError, zlib.error, zstd.ZstdError, lzma.LZMAError):
            self.damage = "the archive is cut off or damaged from here on"
            return 0
        self._size_bytes += len(data)
        limit_bytes = max(UNPACKING_ALLOWANCE_BYTES, MAX_PACKING_RATIO * self._packed.tell())
        if self._size_bytes > limit_bytes:
            raise RefusedFile(
                f"unpacks to over {MAX_PACKING_RATIO} times its size; unpack it first"
            )
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_log(path: Path) -> Iterator[Stream]:
    file: Stream = io.BufferedReader(path.open("rb", buffering=0), _BUFFER_BYTES)
    with file:
        stream = unpacked(file)
        if stream.peek(3)[:3] == b"\xef\xbb\xbf":
            stream.read(3)
        yield stream


def unpacked(file: Stream) -> Stream:
    """Returns the file itself if it is no archive."""
    for magic, unpack in _UNPACKERS.items():
        if file.peek(8).startswith(magic):
            return io.BufferedReader(Unpacked(file, unpack(file)))
    return file


def archive_damage(stream: Stream) -> str | None:
    return stream.raw.damage if isinstance(stream.raw, Unpacked) else None


class Block(NamedTuple):
    """Whole records. Line numbers count from the block's start."""

    data: bytes
    size_bytes: int  # of the log that it covers
    is_final: bool = False  # a last line with no newline: perhaps still being written
    refusal: str | None = None  # in place of one record
    taken_calls: int = 0  # were read in bulk, and their lines are blank


def line_blocks(stream: Stream, block_bytes: int = BLOCK_BYTES) -> Iterator[Block]:
    while data := stream.read(block_bytes):
        if data.endswith(b"\n"):
            yield Block(data, len(data))
            continue
        rest = stream.readline(MAX_RECORD_BYTES)
        start = data.rfind(b"\n") + 1
        is_too_long = len(data) - start + len(rest) > MAX_RECORD_BYTES
        if rest.endswith(b"\n") and not is_too_long:
            yield Block(data + rest, len(data) + len(rest))
            continue
        if start:
            yield Block(data[:start], start)
        size_bytes = len(data) - start + len(rest)
        if not is_too_long:
            yield Block(data[start:] + rest, size_bytes, is_final=True)
            return
        while not rest.endswith(b"\n") and (rest := stream.readline(BLOCK_BYTES)):
            size_bytes += len(rest)
        yield Block(b"", size_bytes, is_final=not rest, refusal=TOO_LARGE)
