"""An agent's project is named after the folder in which it ran."""

from functools import lru_cache


@lru_cache(maxsize=256)
def project_name(folder: str | None) -> str | None:
    return folder.replace("\\", "/").rstrip("/").rpartition("/")[2] or None if folder else None
