"""Where results are kept between runs: a folder beside the ledger. Deleting it loses nothing."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import duckdb
from xxhash import xxh3_64, xxh3_64_hexdigest

_PACKAGE = Path(__file__).parent.parent
KEPT_RECIPES, KEPT_QUERIES = 12, 60  # the folder that was used longest ago goes first


@dataclass(frozen=True)
class Store:
    folder: Path | None = None  # None keeps nothing

    @classmethod
    def beside(cls, ledger: Path | None) -> Self:
        return cls(ledger and Path(f"{os.path.realpath(ledger)}.cachelens-results"))

    def purge(self) -> None:
        if self.folder and self.folder.exists():
            shutil.rmtree(self.folder)

    def created(self) -> Self:
        if self.folder:
            with suppress(OSError):
                self.folder.mkdir(mode=0o700, exist_ok=True)
        return self

    def under(self, *key: object, kept: int = KEPT_RECIPES) -> "Store":
        """The part for what this version of the code makes of a key. It is told by its `repr`."""
        if self.folder is None:
            return self
        part = self.folder / xxh3_64_hexdigest(ascii((_code_digest(), key)).encode())
        try:
            # No parents: a report that is still running must not bring back what was purged.
            part.mkdir(exist_ok=True)
            os.utime(part)
            others = [each for each in self.folder.iterdir() if each.is_dir() and each != part]
            others.sort(key=lambda each: each.stat().st_mtime_ns, reverse=True)
        except OSError:
            return Store()
        for unused in others[kept - 1 :]:
            shutil.rmtree(unused, ignore_errors=True)
        return Store(part)


@cache
def _code_digest() -> str:
    """Of the rules themselves, so that no one has to remember to raise a version number."""
    digest = xxh3_64(duckdb.__version__.encode())
    for folder, _, names in sorted(os.walk(_PACKAGE)):
        for name in sorted(names):
            if name.endswith((".py", ".sql", ".toml")):
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()
