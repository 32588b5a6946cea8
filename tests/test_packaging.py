import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
import yaml

from tests.conftest import ROOT

# Each folder that ships, and its place in the wheel.
FOLDERS = {
    "cachelens": "cachelens",
    "parsers": "cachelens/_assets/parsers",
    "reports": "cachelens/_assets/reports",
}
# What working in a checkout leaves there. A page or an export may hold private names.
LEFT_BEHIND = ["cachelens-report.html", "calls.csv", "logs/a.jsonl", "cachelens/__pycache__/a.pyc"]
VERSION = re.search(r"^## (\d.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]


def build(source, target):
    folder = Path(f"{source.name}-{target}").absolute()
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (built,) = folder.iterdir()
    return built


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def checkout():
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__")
    folder = shutil.copytree(ROOT, Path("checkout"), ignore=ignored).absolute()
    for name in LEFT_BEHIND:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("private")
    return folder


@pytest.fixture(scope="module")
def wheel(checkout):
    return build(checkout, "wheel")


@pytest.fixture(scope="module")
def source_archive(checkout):
    return build(checkout, "sdist")


def test_the_wheel_holds_the_package_and_its_assets_and_nothing_else(wheel):
    expected = {
        f"{place}/{name}" for each, place in FOLDERS.items() for name in files_in(ROOT / each)
    }
    about = ("METADATA", "RECORD", "WHEEL", "entry_points.txt", "licenses/LICENSE")
    expected |= {f"cachelens_cli-{VERSION}.dist-info/{name}" for name in about}
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) == expected


def test_the_source_archive_holds_what_a_build_needs_and_nothing_else(source_archive):
    expected = {f"{each}/{name}" for each in FOLDERS for name in files_in(ROOT / each)}
    expected |= {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    with tarfile.open(source_archive) as archive:
        assert set(archive.getnames()) == {f"cachelens_cli-{VERSION}/{name}" for name in expected}


def test_the_source_archive_builds_the_same_wheel_as_the_checkout(source_archive, wheel):
    subprocess.run(["tar", "-xzf", source_archive], check=True)
    assert build(Path(f"cachelens_cli-{VERSION}"), "wheel").read_bytes() == wheel.read_bytes()


def test_the_workflow_tests_the_oldest_and_the_newest_python_that_the_wheel_names(wheel):
    with zipfile.ZipFile(wheel) as archive:
        about = message_from_bytes(archive.read(f"cachelens_cli-{VERSION}.dist-info/METADATA"))
    oldest, *_, newest = re.findall(r"Python :: (3\.\d+)", str(about.get_all("Classifier")))
    workflow = yaml.safe_load((ROOT / ".github/workflows/test.yml").read_text())
    assert workflow["jobs"]["test"]["strategy"]["matrix"]["python"] == [oldest, newest]
    assert about["Requires-Python"] == f">={oldest}"
