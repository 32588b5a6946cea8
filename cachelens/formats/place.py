"""Where a log lies. Some clients state a session, project or model only there."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from cachelens.inputs.json_scan import without_lone_surrogates
from cachelens.inputs.lenient import decoder
from cachelens.inputs.streams import MAX_RECORD_BYTES

T = TypeVar("T")


class Place(NamedTuple):
    """That of a pipe or a bucket's object has nothing beside it."""

    path: Path = Path()

    def folder_name(self, levels_up: int = 0) -> str | None:
        folders = self.path.parents
        return folders[levels_up].name or None if levels_up < len(folders) else None

    def names_in(self, folder: str) -> tuple[str, ...]:
        """In order. `folder` is relative to the log's own."""
        with suppress(OSError, ValueError):
            if path := self._beside(folder):
                return _listed(path, path.stat().st_mtime_ns)
        return ()

    def data_of(self, file: str) -> bytes | None:
        with suppress(OSError, ValueError):
            path = self._beside(file)
            if path and path.is_file() and path.stat().st_size <= MAX_RECORD_BYTES:
                return path.read_bytes()
        return None

    def json_of(self, file: str, shape: type[T]) -> T | None:
        """None if it is absent or damaged: what lies beside a log only adds to it."""
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            if data := self.data_of(file):
                return decoder(shape)(without_lone_surrogates(data))
        return None

    def _beside(self, name: str) -> Path | None:
        return self.path.parent / name if self.path.is_absolute() else None


@lru_cache(maxsize=16)
def _listed(folder: Path, modified_ns: int) -> tuple[str, ...]:
    """Each file of a folder may ask for the same listing."""
    return tuple(sorted(each.name for each in folder.iterdir()))
