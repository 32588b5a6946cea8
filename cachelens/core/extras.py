"""Drivers that the default install leaves out."""

from importlib.util import find_spec

from cachelens.core.errors import CachelensError

_EXTRAS = {"psycopg": "postgres", "s3fs": "s3", "distributed": "dask"}


def require_package(package: str, purpose: str) -> None:
    if find_spec(package):
        return
    if extra := _EXTRAS.get(package):
        raise CachelensError(
            f"{purpose} needs the `{extra}` extra; in a checkout of cachelens, run: "
            f"pipx install --force '.[{extra}]'"
        )
    raise CachelensError(f"{purpose} needs {package}; run: pipx inject cachelens-cli {package}")
