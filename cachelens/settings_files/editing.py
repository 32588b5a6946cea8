"""Makes and undoes edits to the user's settings files, key by key."""

import os
import time
from collections.abc import Sequence
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET, structs

from cachelens.clients import agents
from cachelens.core.errors import CachelensError
from cachelens.core.masking import masked
from cachelens.core.outputs import replacing
from cachelens.settings_files.documents import Document
from cachelens.settings_files.journal import Edit, read_journal, write_journal


class Rewrite(NamedTuple):
    """One file before and after some edits."""

    before: Document
    after: Document
    edits: list[Edit]  # that change it
    is_removed: bool = False

    def diff(self) -> list[str]:
        """The lines around a change may hold keys, so they are masked."""
        old, new = ([*each.text.expandtabs(4).splitlines()] for each in (self.before, self.after))
        lines = unified_diff(old, [] if self.is_removed else new, n=1, lineterm="")
        return [masked(line) for line in list(lines)[2:]]


def made(edits: Sequence[Edit]) -> list[Rewrite]:
    """Returns the files that these edits would change. None is written."""
    rewrites = []
    for before, own in _by_file(edits):
        after, changing = before, []
        for edit in (each for each in own if not _is_in(after, each)):
            key = edit.key
            changing.append(
                structs.replace(
                    edit,
                    earlier=after.value_at(key) if after.has(key) and not edit.is_item else UNSET,
                    kept_depth=sum(after.has(key[:end]) for end in range(1, len(key) + 1)),
                    is_new_file=not before.path.exists(),
                )
            )
            after = (after.with_item if edit.is_item else after.with_value)(key, edit.value)
        rewrites += [Rewrite(before, after, changing)] if changing else []
    return rewrites


def undone(edits: Sequence[Edit]) -> list[Rewrite]:
    """The same for undoing edits of the journal. A key that has changed since is left alone."""
    rewrites = []
    for before, own in _by_file(edits):
        after, changing = before, []
        for edit in (each for each in reversed(own) if _is_in(after, each)):
            after = _without(after, edit)
            changing.append(edit)
        is_removed = after.is_bare and any(each.is_new_file for each in changing)
        if changing:
            rewrites.append(Rewrite(before, after, changing, is_removed))
    return rewrites


def make(edits: Sequence[Edit]) -> None:
    """It reads the files again, since their clients may have written to them meanwhile."""
    at = time.time()
    for rewrite in made(edits):
        # The journal goes first: undoing skips an edit that never reached its file.
        journal = read_journal()
        write_journal([*journal, *(structs.replace(each, at=at) for each in rewrite.edits)])
        try:
            _write(rewrite)
        except CachelensError:
            write_journal(journal)
            raise


def undo(edits: Sequence[Edit]) -> None:
    for rewrite in undone(edits):
        _write(rewrite)
    write_journal([each for each in read_journal() if each not in edits])


def _by_file(edits: Sequence[Edit]) -> list[tuple[Document, list[Edit]]]:
    """Reads all files before any is changed, so that one faulty file stops the whole."""
    found = []
    for file, client in dict.fromkeys((each.file, each.client) for each in edits):
        places = agents()[client].settings if client in agents() else None
        document = Document.read(Path(file), bool(places and places.has_comments))
        # Replacing a file would succeed in spite of its mode.
        if document.path.exists() and not (
            os.access(file, os.W_OK) and _is_writable(document.path)
        ):
            raise CachelensError(f"{file} is read-only, so nothing was changed")
        found.append((document, [each for each in edits if each.file == file]))
    return found


def _is_writable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o222)


def _is_in(document: Document, edit: Edit) -> bool:
    value = document.value_at(edit.key)
    return isinstance(value, list) and edit.value in value if edit.is_item else value == edit.value


def _without(document: Document, edit: Edit) -> Document:
    key = edit.key
    if edit.is_item:
        document = document.without_item(key, edit.value)
    elif edit.earlier is not UNSET:
        return document.with_value(key, edit.earlier)
    else:
        document = document.without(key)
    # The tables and the list that the edit made go too, unless they now hold something else.
    for end in range(len(key), edit.kept_depth, -1):
        if document.value_at(key[:end]) in ({}, []):
            document = document.without(key[:end])
    return document


def _write(rewrite: Rewrite) -> None:
    if rewrite.is_removed:
        Path(os.path.realpath(rewrite.after.path)).unlink()
        return
    with replacing(rewrite.after.path) as file:
        file.write(rewrite.after.text.encode())
