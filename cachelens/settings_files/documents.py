"""One settings file, in JSON or TOML."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from cachelens.core.errors import CachelensError
from cachelens.settings_files import json_text

MAX_SETTINGS_BYTES = 1 << 22
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class Document:
    path: Path
    text: str  # empty if there is no such file
    # For JSON. Claude Code ignores a whole file that has a comment or a trailing comma. So a file
    # that its client could not parse is refused, since an edit to it would have no effect.
    has_comments: bool = False
    changed_at: float = 0

    @classmethod
    def read(cls, path: Path, has_comments: bool) -> Self:
        """Raises CachelensError for a file that its client could not read either."""
        try:
            status = path.stat()
            if status.st_size > MAX_SETTINGS_BYTES or not path.is_file():
                raise CachelensError(f"{path} is no settings file of up to 4 MB")
            found = cls(path, path.read_bytes().decode(), has_comments, status.st_mtime)
            found.value_at(())
        except (FileNotFoundError, NotADirectoryError):
            return cls(path, "", has_comments)
        except OSError as error:
            raise CachelensError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            syntax = "TOML" if path.suffix == ".toml" else "JSON"
            raise CachelensError(f"{path} is not valid {syntax}: {error}") from None
        return found

    def value_at(self, key: Sequence[str]) -> Any:
        """None if it is not set."""
        value: Any = self._tree
        for name in key:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def has(self, key: Sequence[str]) -> bool:
        """A key may be there with null for its value."""
        table = self.value_at(key[:-1])
        return isinstance(table, dict) and key[-1] in table

    def with_value(self, key: Sequence[str], value: object) -> Self:
        for end in range(1, len(key)):
            if self.has(key[:end]) and not isinstance(self.value_at(key[:end]), dict):
                name = ".".join(key[:end])
                raise CachelensError(f"{self.path}: `{name}` is not a table of settings")
        if self._is_toml:
            return self._edited_toml(key, value)
        text = self._body if self._plain.strip() else f"{self._body}{{}}\n"
        return self._holding(json_text.with_value(text, key, value))

    def with_item(self, key: Sequence[str], item: object) -> Self:
        """Adds to a list in JSON, which is made if it is missing."""
        if not self.has(key):
            return self.with_value(key, [item])
        if not isinstance(self.value_at(key), list):
            raise CachelensError(f"{self.path}: `{'.'.join(key)}` is not a list")
        return self._holding(json_text.with_item(self._body, key, item))

    def without_item(self, key: Sequence[str], item: object) -> Self:
        index = self.value_at(key).index(item)
        return self._holding(json_text.without_key(self._body, [*key, str(index)]))

    def without(self, key: Sequence[str]) -> Self:
        if not self.has(key):
            return self
        if self._is_toml:
            return self._edited_toml(key, None)
        return self._holding(json_text.without_key(self._body, key))

    @property
    def is_bare(self) -> bool:
        """Whether it holds no setting and no comment."""
        return "".join(self._body.split()) in ("", "{}")

    @property
    def _is_toml(self) -> bool:
        return self.path.suffix == ".toml"

    @property
    def _body(self) -> str:
        return self.text.removeprefix(_BYTE_ORDER_MARK)

    @property
    def _plain(self) -> str:
        return json_text.without_extras(self._body) if self.has_comments else self._body

    @cached_property
    def _tree(self) -> dict[str, Any]:
        if self._is_toml:
            return tomllib.loads(self._body)
        tree = json.loads(self._plain) if self._plain.strip() else {}
        if not isinstance(tree, dict):
            raise ValueError("expected an object, between braces")
        return tree

    def _holding(self, body: str) -> Self:
        return replace(self, text=self.text.removesuffix(self._body) + body)

    def _edited_toml(self, key: Sequence[str], value: object) -> Self:
        """TOML has no null, so None removes the key."""
        import tomlkit

        try:
            table: Any = (tree := tomlkit.parse(self._body))
        except ValueError as error:
            raise CachelensError(f"cannot edit {self.path}: {error}") from None
        for name in key[:-1]:
            table = table.setdefault(name, {})
        if value is None:
            del table[key[-1]]
        else:
            table[key[-1]] = value
        return self._holding(tomlkit.dumps(tree))
