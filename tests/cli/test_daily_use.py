"""End to end, through the command. It gets a process of its own where that is the point."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import cachelens
from tests.conftest import COMMAND, SAMPLES, analyze, billed, installed, logs_of, run
from tools.simulated import gateway
from tools.simulated.clients import Transcript, orchestrator_lines, write_log
from tools.simulated.provider import DAY, Cache, Usage

EXPIRED = [
    Usage("msg_01a", 0, write=50_000, output=0),
    Usage("msg_01b", 900, write=60_000, output=0),
]


def expired(**common):
    return Transcript(**common).turns(*EXPIRED).records


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (("--max-waste", "41%"), 3, "waste is 41.82% of the cost"),
        (("--max-waste", "0.42", "--max-waste-usd", "$0.18", "--fail-on", "resume"), 0, ""),
        (("--max-waste-usd", "0.17"), 3, "over the limit of $0.17"),
        (("--fail-on", "resume,IDLE-TTL"), 3, "idle_ttl caused 1 miss, such as msg_01b"),
        (("--fail-on", "weather"), 2, "not a cause"),
    ],
)
def test_gates(options, status, words):
    result = run("analyze", logs_of(expired()), "--json", *options)
    assert result.exit_code == status and words in result.stderr


def test_a_tripped_gate_is_the_status_of_the_process():
    result = installed("analyze", logs_of(expired()), "--json", "--fail-on", "idle_ttl")
    assert result.returncode == 3 and "Gate tripped" in result.stderr


def test_a_dollar_gate_does_not_pass_on_unpriced_misses():
    calls = [Usage(each.id, each.at, write=each.write, model="claude-next") for each in EXPIRED]
    result = run("analyze", logs_of(Transcript().turns(*calls).records), "--max-waste-usd", "5")
    assert result.exit_code == 1 and "cannot be judged" in result.stderr


def test_min_share_matches_claude_codes_rule():
    calls = Usage("msg_01a", 0, write=100_000), Usage("msg_01b", 9, read=96_000, write=5000)
    logs = logs_of(Transcript().turns(*calls).records)
    # The second call falls short by just 4%, and a miss must pass the share.
    for share, misses in (("3%", 1), ("4%", 0), ("5%", 0)):
        report = analyze(logs, "--min-tokens", "2000", "--min-share", share)
        assert report["totals"]["misses"] == misses


def test_sql_prints_tables_csv_and_json():
    logs = logs_of(expired(project="=cmd|x"))
    query = "SELECT project, sum(cache_write_tokens) AS written, min(started_at) AS first "
    query += "FROM requests GROUP BY 1"
    assert "110000" in run("sql", query, logs).stdout
    (row,) = json.loads(run("sql", query, logs, "--json", "--timezone", "UTC").stdout)["rows"]
    assert row == {"project": "=cmd|x", "written": 110_000, "first": "2026-11-02T00:00:00+00:00"}
    assert run("sql", query, logs, "--csv").stdout.splitlines()[1].startswith("'=cmd|x,110000,")


@pytest.mark.parametrize(
    "query",
    [
        "DROP VIEW requests",
        "SELECT 1; SELECT 2",
        "COPY requests TO 'out.csv'",
        "FROM read_text('logs/0.log')",
        "FROM diagnosed",
        "SELEC",
    ],
)
def test_sql_only_reads_the_views(query):
    result = run("sql", query, logs_of(expired()))
    assert result.exit_code in (1, 2) and len(result.stderr.splitlines()) == 1
    assert not Path("out.csv").exists()


def test_a_wide_result_loses_no_column():
    assert "msg_01b" in run("sql", "FROM requests", logs_of(expired())).stdout


@pytest.fixture(scope="module")
def samples_report():
    return analyze(SAMPLES)


def test_the_api_gives_the_commands_results(samples_report):
    with cachelens.load(SAMPLES, timezone="UTC") as logs:
        frames = logs.requests(), logs.sessions(), logs.daily()
        report, misses = logs.analyze(), logs.misses()
        weekly_charts = logs.weekly().charts()
    totals = report.to_dict()["totals"]
    assert report.to_dict() == samples_report
    assert [frame["cost_usd"].sum() for frame in frames] == approx([totals["cost_usd"]] * 3)
    assert (frames[0].height, misses.height) == (totals["requests"], totals["misses"])
    for chart in (*report.charts().values(), *weekly_charts.values()):
        assert "$schema" in chart.to_dict()
    assert dir(cachelens) == ["CachelensError", "Logs", "Report", "export", "load", "simulate"]


def findings(report):
    return report["totals"], [miss | {"file": None, "line": None} for miss in report["misses"]]


def test_an_export_gives_the_totals_and_misses_of_its_logs(samples_report):
    assert run("export", "all[1].parquet", SAMPLES).exit_code == 0
    expected = findings(samples_report)
    assert findings(analyze("all[1].parquet")) == expected
    assert findings(analyze("all[1].parquet", SAMPLES)) == expected
    assert "parcel" not in str(pl.read_parquet("all[1].parquet", glob=False).rows())


def test_laptops_and_a_gateway_roll_up_with_each_call_once():
    write_log(Path("laptop/a.jsonl"), expired())
    write_log(
        Path("team/gateway.jsonl"),
        [*map(gateway.payload, [*EXPIRED, Usage("c", 5, 100_000, output=0)])],
    )
    run("export", "team/one.parquet", "laptop", "--label", "user=dev-1", "--label", "site=north")
    users = {user["name"]: user["cost_usd"] for user in analyze("team")["users"]}
    assert users == approx({"dev-1": 110_000 * 3.75e-6, None: 0.3})


def test_a_csv_export_keeps_formulas_as_text_and_never_replaces_a_log():
    run("export", "calls.csv", logs_of(expired(project="@SUM(1)")))
    rows = list(csv.DictReader(io.StringIO(Path("calls.csv").read_text())))
    assert [(row["project"], row["cause"]) for row in rows] == [
        ("'@SUM(1)", ""),
        ("'@SUM(1)", "idle_ttl"),
    ]
    shutil.copy(SAMPLES / "litellm/spend.csv", "spend.csv")
    assert run("export", "spend.csv", "logs").exit_code == 2


def test_forget_asks_and_then_removes_a_period_or_a_path():
    cache = Cache("x")
    for day in (0, 9):
        messages = gateway.conversation("Be brief.", [f"Question {day}"])
        tools = {"tools": [{"name": f"tool_of_day_{day}"}]}
        write_log(
            Path(f"logs/{day}"),
            [gateway.payload(cache.call(day * DAY, 2000), None, messages, tools)],
        )
    write_log(Path("other/a"), expired())
    cachelens.load("logs", "other", db="ledger").close()
    shutil.rmtree("logs")
    period = "forget", "logs", "--until", "2026-11-05", "--db", "ledger"
    assert run(*period, stdin="n\n").exit_code == 1
    assert billed("logs", db="ledger")[0] == 2
    assert "Removed 1 call from 1 file" in run(*period, stdin="y\n").stdout
    assert billed("logs", "other", db="ledger")[0] == 3
    stored = Path("ledger").read_bytes()
    assert b"tool_of_day_9" in stored and b"tool_of_day_0" not in stored
    assert "Still on disk" in run("forget", "other", "--db", "ledger", "--yes").stderr
    assert billed("other", db="ledger")[0] == 2
    assert run("forget", "--db", "ledger").exit_code == 2


def test_watch_announces_new_misses_once_and_leaves_the_ledger_free(monkeypatch):
    monkeypatch.setenv("CACHELENS_DB", "ledger")
    transcript = Transcript().turns(*EXPIRED)
    log = write_log(Path("logs/a.jsonl"), transcript.records)
    command = [COMMAND, "watch", "logs", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watcher:
        try:
            assert "Watching" in watcher.stderr.readline()
            transcript.turns(Usage("msg_01c", 2000, write=70_000, output=0))
            with log.open("a") as file:
                file.writelines(json.dumps(each) + "\n" for each in transcript.records[4:])
            notice = json.loads(watcher.stdout.readline())
            assert (notice["request_id"], notice["cause"]) == ("msg_01c", "idle_ttl")
            assert notice["rebilled_usd"] == approx(60_000 * 3.45e-6)
            assert "1 new call: read 0, written 70,000" in watcher.stderr.readline()
            assert billed("logs")[0] == 3
            transcript.turns(Usage("msg_01d", 3000, write=80_000, output=0))
            write_log(Path("logs/new/copy.jsonl"), transcript.records)
            assert json.loads(watcher.stdout.readline())["request_id"] == "msg_01d"
            assert "2 new calls" in watcher.stderr.readline()
        finally:
            watcher.send_signal(signal.SIGINT)
        assert (watcher.stdout.read(), watcher.wait()) == ("", 0)


def test_defaults_come_from_a_config_file_above_and_flags_win(monkeypatch):
    for name in ("voice", "chat"):
        lines = orchestrator_lines(Usage("a", 0, input=1000, output=0, model="?"), 0, name)
        write_log(Path("logs", name, "a.log"), [line.replace("model=? ", "") for line in lines])
    Path("prices.toml").write_text("discount = 0.5")
    Path("cachelens.toml").write_text(
        'timezone = "Asia/Tokyo"\nprices = "prices.toml"\nmodel = "claude-sonnet-4-6"\n'
        '[models]\n"logs/voice" = "claude-haiku-4-5"'
    )
    monkeypatch.chdir("logs")
    report = json.loads(run("analyze", ".", "--json").stdout)
    assert (report["timezone"], report["totals"]["cost_usd"]) == ("Asia/Tokyo", approx(0.002))
    assert analyze(".", "--model", "claude-opus-4-6")["totals"]["cost_usd"] == approx(0.005)
    Path("cachelens.toml").write_text('timezon = "UTC"')
    assert "timezon" in run("analyze", ".").stderr


def test_shell_habits(monkeypatch):
    assert installed("--version").stdout.startswith("cachelens, version ")
    typing = {
        "_CACHELENS_COMPLETE": "bash_complete",
        "COMP_WORDS": "cachelens post",
        "COMP_CWORD": "1",
    }
    assert "postmortem" in installed(env=os.environ | typing).stdout
    monkeypatch.setenv("BROWSER", "sh -c 'echo $0 > opened' %s")
    plain = run("explain", "msg_01b", logs_of(expired()), "--open")
    assert Path("opened").read_text().strip().endswith("/cachelens-explain.html")
    assert "\x1b" not in plain.stdout
    piped = subprocess.run(
        f"'{COMMAND}' sql 'FROM range(99999)' logs --csv | head -1",
        shell=True,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (piped.stdout, piped.stderr) == ("range\n", "")


def test_no_color_is_honoured(monkeypatch):
    arguments = "explain", "msg_01bot15c2n3", SAMPLES / "litellm"
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}.items():
        monkeypatch.setenv(name, value)
    assert "31m" in run(*arguments).stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "31m" not in run(*arguments).stdout
