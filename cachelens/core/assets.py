"""Finds the files that ship with the code, in a checkout or inside an installed wheel."""

from pathlib import Path

DEMO_LOGS = Path(__file__).resolve().parent.parent / "demo"  # made by tools/make_demo_logs.py


def asset_dir(name: str) -> Path:
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "_assets" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
