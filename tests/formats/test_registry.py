"""Sweeps the registry over the samples, so that a new format cannot overlap an old one."""

import subprocess
import sys

import pytest

from cachelens.formats import known_formats
from cachelens.inputs.streams import RefusedFile
from cachelens.reading.detection import detect
from tests.conftest import ROOT, SAMPLES

FORMATS = known_formats()
FORMATS_BY_SAMPLE = {
    "claude-code/*": "claude-code",
    "codex/*": "codex",
    "pi/*": "pi",
    "litellm/payloads-*": "litellm-payloads",
    "litellm/spend.csv": "litellm-spend",
    "litellm/spans.jsonl": "litellm-spans",
    "voice.log": "orchestrator",
}


def claimants(path):
    for log_format in FORMATS:
        try:
            yield detect(path, [log_format])[0].name
        except RefusedFile:
            continue


@pytest.mark.parametrize(("pattern", "name"), FORMATS_BY_SAMPLE.items())
def test_a_sample_is_claimed_by_its_own_format_alone(pattern, name):
    assert {tuple(claimants(path)) for path in SAMPLES.glob(pattern)} == {(name,)}


def test_no_sample_and_no_format_is_left_out():
    swept = {path for pattern in FORMATS_BY_SAMPLE for path in SAMPLES.glob(pattern)}
    assert swept == {path for path in SAMPLES.rglob("*") if path.is_file()}
    names = [*FORMATS_BY_SAMPLE.values(), "cachelens-export"]  # exports are made, not sampled
    assert sorted(each.name for each in FORMATS) == sorted(names)


def test_listing_the_formats_imports_no_reader_and_no_workers():
    code = (
        "import sys, cachelens.ledger.ingest; from cachelens.formats import known_formats;"
        "known_formats(); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "cachelens.formats" in modules
    unneeded = {"multiprocessing", "cachelens.formats.claude_code", "cachelens.inputs.layouts"}
    assert unneeded.isdisjoint(modules)
