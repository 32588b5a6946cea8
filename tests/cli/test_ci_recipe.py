"""Runs the manual's recipe as written: the real SDK and recorder, against a simulated provider."""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import cachelens
from tests.conftest import ROOT, run
from tools.simulated import sdk
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import Cache, Usage

PAGE = (ROOT / "docs/commands.md").read_text().partition("### Fail the pull request")[2]
APPLICATION = """
import anthropic

def ask(history):
    clock = "It is 09:00:0%d. " % (len(history) // 2 + 1)
    system = {opening} + "You answer for a parcel service."
    reply = anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6", max_tokens=9, system=system, messages=history,
        cache_control={{"type": "ephemeral"}},
    )
    return reply.content[0].text
"""


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


class Provider(BaseHTTPRequestHandler):
    """A request reads 2,000 tokens if the one before had its system prompt."""

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        systems = self.server.systems
        read = 2000 * (systems[-1:] == [sent["system"]])
        systems.append(sent["system"])
        prompt = 1990 + 10 * len(sent["messages"])
        usage = Usage(f"msg_01n{len(systems)}", 0, read=read, write=prompt - read)
        data = json.dumps(sdk.message(usage)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider_url():
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.systems = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def pipeline(opening, url):
    Path("support.py").write_text(APPLICATION.format(opening=opening))
    Path("test_support.py").write_text(block("py"))
    record, gate = map(shlex.split, block("shell").splitlines())
    environment = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": sdk.KEY, "NO_PROXY": "127.0.0.1"}
    subprocess.run([sys.executable, "-B", "-m", *record], env=os.environ | environment, check=True)
    return run(*gate[1:])


def test_the_change_that_breaks_the_cache_fails_and_shows_its_text(provider_url):
    assert pipeline('""', provider_url).exit_code == 0
    broken = pipeline("clock", provider_url)
    assert broken.exit_code == 3 and broken.stderr.endswith(block("text"))
    assert sdk.KEY not in next(Path("cassettes").rglob("*.yaml")).read_text()
    hidden = run("analyze", "cassettes", "--fail-on", "system_changed", "--redact")
    assert hidden.exit_code == 3 and "parcel" not in hidden.output


def test_a_gate_judges_the_logs_that_are_there_unless_a_period_is_given():
    def ci_run(name, calls, pause_seconds):
        cache = Cache(name)
        usages = (cache.call(pause_seconds * n, 50_000 + n) for n in range(calls))
        write_log(Path("logs/run.jsonl"), Transcript(name).turns(*usages).records)

    gate = "analyze", "logs", "--db", "ledger", "--json", "--max-waste", "20%"
    ci_run("healthy", 200, 1)
    assert run(*gate).exit_code == 0
    ci_run("broken", 5, 600)
    tripped = run(*gate)
    assert tripped.exit_code == 3 and json.loads(tripped.stdout)["totals"]["requests"] == 5
    assert run(*gate, "--since", "2026-01-01").exit_code == 0
    with cachelens.load("logs", db="ledger") as logs:
        assert logs.analyze(max_waste=0.2).to_dict()["tripped_gates"]
        assert logs.analyze().to_dict()["totals"]["requests"] == 205
    ci_run("mended", 200, 1)
    assert run(*gate[:-2], "--fail-on", "idle_ttl").exit_code == 0
