"""The record of what `apply` changed, from which it can be undone and credited."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct

from cachelens.clients.levers import setting_name
from cachelens.core.errors import CachelensError
from cachelens.core.outputs import replacing
from cachelens.core.places import data_folder

_VERSION = 1


class Edit(Struct, omit_defaults=True):
    """One key that was set."""

    action: str  # its title
    client: str
    file: str
    key: list[str]
    value: object
    at: float = 0
    earlier: object = UNSET  # where the key was not there
    is_item: bool = False  # the key holds a list, to which `value` was added
    kept_depth: int = 0  # how many parts of the key were there before
    is_new_file: bool = False

    @property
    def name(self) -> str:
        return setting_name(self.key)


class _Journal(Struct):
    version: int
    edits: list[Edit] = []


def journal_path() -> Path:
    return data_folder() / "applied.json"


def read_journal() -> list[Edit]:
    """Returns the edits that were not undone, the oldest first."""
    path = journal_path()
    try:
        journal = msgspec.json.decode(path.read_bytes(), type=_Journal)
    except FileNotFoundError:
        return []
    except (OSError, msgspec.DecodeError) as error:
        raise CachelensError(f"cannot read {path}: {error}; move it away to go on") from None
    if journal.version > _VERSION:
        raise CachelensError(f"{path} is from a newer cachelens; upgrade to read it")
    return journal.edits


def write_journal(edits: Sequence[Edit]) -> None:
    with replacing(journal_path()) as file:
        file.write(msgspec.json.format(msgspec.json.encode(_Journal(_VERSION, list(edits)))))
