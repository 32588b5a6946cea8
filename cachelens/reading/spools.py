"""Rows on their way into the ledger wait in files. Through a pipe they cost more than to insert."""

import os
from pathlib import Path


class Spools:
    """One file of JSON Lines per table."""

    def __init__(self, folder: Path) -> None:
        self._stem = folder / os.urandom(8).hex()
        self.paths: dict[str, Path] = {}
        self.size_bytes = 0

    def add(self, table: str, json_lines: bytes) -> None:
        path = self.paths.setdefault(table, self._stem.with_suffix(f".{table}"))
        with path.open("ab") as file:
            self.size_bytes += file.write(json_lines)
