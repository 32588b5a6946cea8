"""Files that hold several logs, and files that only look like one."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from tests.conftest import analyze, billed, counts, logs_of, run
from tests.scenarios import SharedRun
from tools.simulated import gateway, sdk
from tools.simulated.clients import PiSession, Transcript, codex_rollout, orchestrator_lines
from tools.simulated.provider import Usage

RUN = SharedRun()
LOGS = {
    "claude": lambda usage: Transcript().turns(usage).records,
    "pi": lambda usage: PiSession().turns(usage).records,
    "codex": lambda usage: codex_rollout("c", [usage]),
    "payload": lambda usage: [gateway.payload(usage)],
    "spend": lambda usage: [gateway.spend_row(gateway.payload(usage))],
    "spans": lambda usage: [gateway.otlp_batch([gateway.payload(usage)])],
    "array": lambda usage: [json.dumps([gateway.payload(usage)], indent=1)],
    "response": lambda usage: [{"reply": sdk.message(usage)}],
    "text": lambda usage: orchestrator_lines(usage, 0),
}


def joined(number, names):
    sizes = 1000 + number, 2000 + number
    logs = (
        LOGS[name](Usage(f"msg_01{n}", n, input=n)) for name, n in zip(names, sizes, strict=True)
    )
    return pytest.param(
        RUN.add([line for log in logs for line in log]), sum(sizes), id="+".join(names)
    )


@pytest.mark.parametrize(
    ("scenario", "tokens"), [joined(*each) for each in enumerate(permutations(LOGS, 2))]
)
def test_both_of_two_joined_logs_count(scenario, tokens):
    assert counts(scenario.report) == (2, tokens, 0, 0, 200)
    assert scenario.report["ingest"]["rejections"] == []


@RUN.scenario
def quoting():
    transcript = Transcript().turns(Usage("msg_01a", 0, input=7))
    quoted = "\n".join(orchestrator_lines(Usage("", 0, input=99), 0))
    transcript.prompt(9, quoted)
    return [
        [
            *transcript.records,
            {"type": "summary", "summary": quoted},
            *LOGS["pi"](Usage("p", 50, input=3)),
        ]
    ]


def test_log_lines_that_a_transcript_quotes_are_no_calls():
    assert counts(quoting.report)[:2] == (2, 10)


def test_a_table_after_another_log_is_named():
    table = gateway.spend_csv(LOGS["spend"](Usage("a", 0, input=5)))
    rejection, *_ = analyze(logs_of(["[s] usage: input=5", table]))["ingest"]["rejections"]
    assert rejection["line"] == 2 and "CSV table" in rejection["reason"]


def test_a_file_that_grows_by_another_format_counts_each_call_once():
    lines = []
    for number, name in enumerate(("claude", "pi", "text", "pi"), 1):
        lines += LOGS[name](Usage(f"msg_01{number}", number, input=number))
        assert billed(logs_of(lines), db="ledger")[0] == number


def sum_without_its_calls():
    return [sdk.otlp_batch([sdk.agent_span("a", [Usage("a", 0, input=5)])])]


LOOKALIKE = [{"parentUuid": None, "type": "assistant", "usageMetadata": {"promptTokenCount": 12}}]


def test_a_claimed_file_with_usage_and_no_call_is_named():
    no_reply_yet = [Transcript().prompt(0, 'What is "input_tokens": 5?')]
    report = analyze(
        logs_of(
            sum_without_its_calls(),
            LOOKALIKE,
            no_reply_yet,
            ["[s] usage: model=gpt-5 input=5 output=1"],
        )
    )
    assert [Path(each["file"]).stem for each in report["ingest"]["unread_logs"]] == ["0", "1"]
    assert [each.startswith("Not read") for each in report["warnings"]] == [True, True]


@pytest.mark.parametrize(
    ("other", "options", "words"),
    [
        (["# Notes"], (), None),
        (["# Notes"], ("--project", "typo"), "saw no call"),
        (LOOKALIKE, (), "could not read 1 log"),
        (["[s] usage: input=many"], (), "could not read 1 log"),
    ],
)
def test_a_gate_does_not_pass_on_what_it_did_not_see(other, options, words):
    logs = logs_of(LOGS["claude"](Usage("msg_01a", 0, input=5)), other)
    result = run("analyze", logs, "--max-waste", "1%", "--json", *options)
    assert result.exit_code == bool(words) and (words or "") in result.stderr
