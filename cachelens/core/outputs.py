"""Writes a file in one step, so that a failure leaves the old one, and no half of the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cachelens.core.errors import CachelensError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():  # /dev/stdout, or a pipe
            with path.open("wb") as file:
                yield file
        else:
            with _drafted(Path(os.path.realpath(path))) as file:
                yield file
    except OSError as error:
        raise CachelensError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _drafted(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".cachelens-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
