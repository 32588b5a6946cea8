"""Drivers that the default install leaves out."""

from importlib.util import find_spec

from cachelens.core.errors import CachelensError

_PACKAGES = {"postgres": "psycopg", "s3": "s3fs", "dask": "distributed"}


def require_extra(extra: str, purpose: str) -> None:
    if not find_spec(_PACKAGES[extra]):
        raise CachelensError(
            f"{purpose} needs the `{extra}` extra; in a checkout of cachelens, run: "
            f"pipx install --force '.[{extra}]'"
        )
