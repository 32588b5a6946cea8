"""Loads the TOML files that users write, with errors that name the file and the key."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from cachelens.core.errors import CachelensError

MAX_TOML_BYTES = 1 << 20

T = TypeVar("T")


def load_toml(path: Path, shape: type[T]) -> T:
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise CachelensError(f"{path}: larger than 1 MB; expected a short TOML file")
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), shape, strict=False)
    except OSError as error:
        raise CachelensError(f"{path}: {error.strerror}; expected a TOML file") from None
    except UnicodeDecodeError:
        raise CachelensError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CachelensError(f"{path}: not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        raise CachelensError(f"{path}: {plain_validation_error(error)}") from None


def plain_validation_error(error: Exception) -> str:
    return str(error).replace("`$.", "`").replace("Object contains ", "").replace("Object ", "")
