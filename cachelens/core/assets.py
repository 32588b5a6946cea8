"""Finds `parsers/` and `reports/`: at the top of a checkout, or inside an installed wheel."""

from pathlib import Path


def asset_dir(name: str) -> Path:
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "_assets" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
