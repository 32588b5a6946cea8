"""Loads the TOML files that users write, with errors that name the file and the key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from cachelens.core.errors import CachelensError

MAX_TOML_BYTES = 1 << 20
_COMPLAINTS = (
    (r"Expected `\w+` <= (.+)", "is over the limit of {}"),
    (r"Expected `\w+` < (.+)", "must be below {}"),
    (r"Expected `\w+` >= (.+)", "must be {} or more"),
    (r"Expected `(.+)`, got `(.+)`", "is {1}; expected {0}"),
    (r"Expected `str` of length >= (.+)", "is too short; expected a length of {} or more"),
    (r"Expected `str` of length <= (.+)", "is too long; expected a length of {} or less"),
    (r"Invalid enum value (.+)", "cannot be {}"),
)
_TYPE_NAMES = {
    "int": "a whole number",
    "float": "a decimal number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a group of fields",
    "null": "empty",
}

T = TypeVar("T")


def load_toml(path: Path, shape: type[T]) -> T:
    import msgspec  # which the status line has no time for

    try:
        return msgspec.convert(read_toml(path), shape, strict=False)
    except msgspec.ValidationError as error:
        raise CachelensError(f"{path}: {plain_validation_error(error)}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise CachelensError(f"{path}: larger than 1 MB; expected a short TOML file")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise CachelensError(f"{path}: {error.strerror}; expected a TOML file") from None
    except UnicodeDecodeError:
        raise CachelensError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CachelensError(f"{path}: not valid TOML: {error}") from None


def plain_validation_error(error: Exception) -> str:
    """The decoder speaks of Python's types."""
    complaint, _, place = str(error).partition(" - at ")
    place = place.replace("`$.", "`").replace("`$", "`")
    for pattern, template in _COMPLAINTS:
        if match := re.fullmatch(pattern, complaint):
            words = [_plain(each) for each in match.groups()]
            return f"{place or 'the record'} {template.format(*words)}"
    complaint = complaint.replace("Object contains ", "").replace("Object ", "")
    return f"{complaint} in {place}" if place else complaint


def _plain(term: str) -> str:
    if re.fullmatch(r"[\d.]+", term):
        return f"{float(term):,.10g}"
    names = [name for name in term.split(" | ") if name != "null"] or ["null"]
    return " or ".join(_TYPE_NAMES.get(name, name) for name in names)
