"""Sweeps the registry over the samples, so that a new format cannot overlap an old one."""

import subprocess
import sys

import pytest

import cachelens
from cachelens.clients import local_agents
from cachelens.formats import known_formats
from cachelens.inputs.streams import RefusedFile
from cachelens.reading.detection import detect
from tests.conftest import ROOT, SAMPLES

FORMATS = known_formats()
FORMATS_BY_SAMPLE = {
    "claude-code/*": "claude-code",
    "codex/*": "codex",
    "pi/*": "pi",
    "gemini-cli/*/chats/*": "gemini-cli",
    "opencode/*": "opencode",
    "cline/tasks/*/*": "cline-tasks",
    "roo-code/tasks/*/*": "cline-tasks",
    "cline/sessions/*/*": "cline-sessions",
    "copilot-cli/*/*": "copilot-cli",
    "litellm/payloads-*": "litellm-payloads",
    "litellm/spend.csv": "litellm-spend",
    "litellm/spans.jsonl": "litellm-spans",
    "sdk/classifier.*": "sdk-responses",
    "sdk/capture.har": "har",
    "sdk/cassette.yaml": "vcr-cassette",
    "sdk/traces.jsonl": "otel-spans",
    "voice.log": "orchestrator",
}


def claimants(path):
    """A fallback takes only what the others leave."""
    for log_format in FORMATS:
        try:
            rivals = [each for each in FORMATS if log_format.loaded().is_fallback]
            if detect(path, [log_format, *rivals])[0].name == log_format.name:
                yield log_format.name
        except RefusedFile:
            continue


@pytest.mark.parametrize(("pattern", "name"), FORMATS_BY_SAMPLE.items())
def test_a_sample_is_claimed_by_its_own_format_alone(pattern, name):
    assert {tuple(claimants(path)) for path in SAMPLES.glob(pattern)} == {(name,)}


def test_no_sample_and_no_format_is_left_out():
    swept = {path for pattern in FORMATS_BY_SAMPLE for path in SAMPLES.glob(pattern)}
    assert swept == {path for path in SAMPLES.rglob("*") if path.is_file()}
    made = "cachelens-export", "copilot-store", "openclaw"  # by their tests, since they are binary
    made += "agent-telemetry", "claude-code-bodies", "cursor"  # and since they are a team's
    names = [*FORMATS_BY_SAMPLE.values(), *made]
    assert sorted(each.name for each in FORMATS) == sorted(set(names))


def test_every_local_agent_has_a_sample_of_its_own_calls():
    """The forks have the records of OpenCode and Pi, and their tests make their databases."""
    for source in local_agents().keys() - {"kilo", "openclaw"}:
        with cachelens.load(SAMPLES / source) as logs:
            assert logs.sql("SELECT DISTINCT source FROM requests").rows() == [(source,)]


def test_listing_the_formats_imports_no_reader_and_no_workers():
    code = (
        "import sys, cachelens.ledger.ingest; from cachelens.formats import known_formats;"
        "known_formats(); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "cachelens.formats" in modules
    unneeded = {"multiprocessing", "cachelens.formats.claude_code", "cachelens.inputs.layouts"}
    assert unneeded.isdisjoint(modules)
