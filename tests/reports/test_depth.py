import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from pytest import approx

from cachelens.formats import known_formats
from cachelens.inputs.remotes import Remotes
from cachelens.reports.depth.turns import sample_turns
from tests.conftest import logs_of, run, run_json
from tools.simulated import gateway
from tools.simulated.agents import (
    GeminiChat,
    OpenCodeSession,
    write_document,
    write_opencode_database,
)
from tools.simulated.clients import PiSession, Transcript, codex_rollout, write_log
from tools.simulated.provider import Cache, Usage


class Judge(BaseHTTPRequestHandler):
    """Does what the current message says. A fault happens once."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        current = body["messages"][0]["content"].partition('distance="current"')[2]
        order = re.search(r"<user>(\w+)", current)[1]
        is_first = order not in self.server.orders
        self.server.orders.append(order)
        self.server.bodies.append(body)
        distance = -int(order[-1]) if order[-1].isdigit() else 0
        use = {
            "type": "tool_use",
            "id": "t",
            "name": "report_depth",
            "input": {"furthest_required": distance},
        }
        status, answer = 200, {"type": "message", "role": "assistant", "content": [use]}
        if order == "denied" or (is_first and order == "busy"):
            status, answer = (401 if order == "denied" else 429), {"type": "error"}
        elif "tool_choice" in body:  # as the newest models answer a forced call
            status, answer = 400, {"type": "error"}
        elif is_first and order == "refuse":
            answer |= {"content": [], "stop_reason": "refusal"}
        data = b"<html>" if is_first and order == "garble" else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "for-the-test-server")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as running:
        running.orders, running.bodies = [], []
        running.options = "--base-url", f"http://127.0.0.1:{running.server_port}", "--db", "ledger"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def saying(*texts):
    transcript, cache = Transcript(), Cache("x")
    for number, text in enumerate(["Hello", *texts]):
        transcript.prompt(10 * number, text)
        transcript.reply(cache.call(10 * number, 2000 + 200 * number, 0))
    return logs_of(transcript.records)


def test_coverage_stands_beside_replayed_cost(server):
    report = run_json("depth", saying("need1", "need0", "need3", "busy"), *server.options, "--yes")
    assert (report["distribution"], report["labels"]) == (
        {"0": 2, "1": 1, "3": 1},
        "model-labelled",
    )
    assert [window["coverage"] for window in report["windows"][:4]] == [0.5, 0.75, 0.75, 1]
    assert report["windows"][1]["uncached_usd"] == approx((2000 + 4 * 2200) * 3e-6)
    assert server.orders.count("busy") == 2
    question = server.bodies[server.orders.index("need0")]["messages"][0]["content"]
    assert '<exchange distance="-2">\n<user>Hello</user>\n<assistant>Done.</assistant>' in question


def test_failures_are_counted_and_a_rerun_asks_only_for_them(server):
    arguments = saying("need1", "refuse", "garble", "need9"), *server.options, "--yes"
    assert run_json("depth", *arguments)["failures"] == {"refused": 1, "malformed": 2}
    assert run_json("depth", *arguments)["judged_turns"] == 3
    assert server.orders.count("need1") == 1
    assert "need" not in Path("ledger.verdicts").read_text()


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_nothing_is_sent_without_consent(server, answer):
    result = run("depth", saying("need1"), *server.options, stdin=answer)
    assert result.exit_code == 1 and "Estimated cost: $0.00" in result.stderr
    assert not server.bodies


def test_a_refused_key_stops_the_run(server):
    result = run("depth", saying("denied"), *server.options, "--yes")
    assert result.exit_code == 1 and "401" in result.stderr


def test_every_source_with_messages_is_sampled(server):
    calls = [Cache("a").call(0, 2000), Cache("b").call(9, 2100)]
    pi = PiSession().turns(*calls).records
    codex = codex_rollout("c", [Cache("c").call(n, 3000 + n) for n in range(3)])
    for record in codex:
        if record["payload"].get("role") == "assistant":
            record["payload"]["content"] = [{"type": "output_text", "text": "Sure."}]
    request = gateway.payload(
        Cache("d").call(0, 5000), "s", gateway.conversation("Be brief.", ["Hi", "Yes?", "need1"])
    )
    report = run_json(
        "depth", logs_of(pi, codex, [request]), *server.options, "--yes", "--limit", 3
    )
    assert (report["logged_turns"], report["judged_turns"], len(server.bodies)) == (4, 3, 3)


def test_only_the_chosen_project_is_sent_from_files_that_hold_several(server):
    def request(word, project):
        messages = gateway.conversation("Be brief.", [f"{word} first", "Yes?", word])
        logged = gateway.payload(Cache(word).call(0, 5000), word, messages)
        logged["metadata"]["user_api_key_project_alias"] = project
        return logged

    def session(word, project):
        transcript, cache = Transcript(word, project), Cache(word)
        for number in range(2):
            transcript.prompt(10 * number, f"{word} {number}")
            transcript.reply(cache.call(10 * number, 2000 + 200 * number, 0))
        return transcript.records

    requests = [request("secretA", "closed"), request("one", "Open"), request("secretB", None)]
    pi = PiSession().turns(Cache("p").call(0, 900), Cache("q").call(9, 950)).records
    pi = json.loads(json.dumps(pi).replace("Go on.", "secretC"))
    joined = [*session("secretD", "closed"), *session("two", "open"), *pi]
    logs = logs_of(requests, [gateway.spend_row(each) for each in requests], joined)
    run_json("depth", logs, *server.options, "--yes", "--project", "open")
    assert sorted(server.orders) == ["one", "two"] and "secret" not in json.dumps(server.bodies)


@pytest.mark.parametrize("option", [("--team", "open"), ("--key", "open-prod")])
def test_only_the_chosen_caller_is_sent_from_files_that_hold_several(server, option):
    def request(word, team, at=0, **fields):
        messages = gateway.conversation("Be brief.", [f"{word} first", "Yes?", word])
        return gateway.payload(Cache(word).call(at, 5000), word, messages, team=team, **fields)

    others = [
        request("secretA", "closed"),
        request("secretB", None),
        request("secretC", "closed", status="failure"),
        request("secretD", "closed", at=9000, id="msg_01onen1"),
    ]
    transcript = Transcript("agent")
    for number in range(2):
        transcript.prompt(10 * number, f"secretE {number}")
        transcript.reply(Cache(f"e{number}").call(10 * number, 2000, 0))
    logs = logs_of(
        [request("one", "open"), *others, *transcript.records],
        [gateway.spend_row(each) for each in (request("two", "open"), *others)],
        [gateway.otlp_batch([request("three", "open"), *others[:2]])],
    )
    run_json("depth", logs, *server.options, "--yes", *option)
    assert sorted(server.orders) == ["one", "two"] and "secret" not in json.dumps(server.bodies)


def test_the_dialogue_of_gemini_cli_and_opencode_is_read_in_each_form():
    usages = Usage("a", 0, input=100), Usage("b", 9, input=200)
    chat, session = GeminiChat().turns(*usages), OpenCodeSession().turns(*usages)
    chat.result(12, "read_file", "A tool's result.")
    files = [
        write_log(Path("chat.jsonl"), chat.records),
        write_document(Path("chat.json"), chat.document()),
        write_document(Path("export.json"), session.export()),
        write_opencode_database(Path("opencode.db"), [session]) / "ses_1",
    ]
    for file in files:
        (turn,), _ = sample_turns([str(file)], Remotes.among([]), known_formats(), None, None, 9)
        assert (*turn.earlier, turn.current) == (("Go on.", "Done."), ("Go on.", "Done.")), file
