"""`--redact` leaves no name that a user chose, and changes no figure."""

import hashlib
import os
from pathlib import Path

import polars as pl
import pytest

import cachelens
from tests.conftest import SAMPLES, analyze, billed, logs_of, run, run_json
from tools.simulated import gateway, sdk
from tools.simulated.clients import Transcript, orchestrator_lines, write_log
from tools.simulated.provider import DAY, Usage

FOLDER = Path("SECRETdir")
TEXTS = ["A question that is long enough to tell.", "An answer."] * 4


def transcript(**common):
    made = Transcript("SECRETsession", "SECRETproject", gitBranch="SECRETbranch", **common)
    for n, tool in enumerate(["mcp__SECRETserver__SECRETtool", "SECRETplugin", "Bash"]):
        usage = Usage(f"msg_01{len(common)}{'x' * 22}{n}", 7 * DAY + 900 * n, write=9000 * (n + 1))
        made.prompt(usage.at)
        made.reply(usage, tool=tool)
        made.result(usage.at + 3, usage, "x" * 20_000)
    return made.records


def gateway_call(n, model="claude-sonnet-4-6", deployment="SECRETeast", **parameters):
    usage = Usage(f"SECRETcall{n}", 7 * DAY + n, write=9000 + n, model=model)
    messages = gateway.conversation("Be brief.", TEXTS[: 2 * n + 1])
    call = gateway.payload(usage, "SECRETchat", messages, parameters, team="SECRETteam")
    call["metadata"] |= {"user_api_key_user_email": "SECRETuser", "user_api_key_alias": "SECRETkey"}
    return call | {"request_tags": ["SECRETtag"], "model_id": deployment, "model_group": "SECRETg"}


def one_off_call(n):
    tools = [{"name": "SECRETb"}, {"name": "SECRETa"}][:: 1 if n % 2 else -1]
    sent = sdk.request("You follow the SECRET rules of this house.\n" * 200, f"{n}?", tools=tools)
    usage = Usage(f"SECRETsingle{n}", 7 * DAY + 9 * n, write=2400)
    return sdk.line(usage, sent) | {"route": "SECRETroute"}


@pytest.fixture
def planted():
    write_log(FOLDER / "SECRETfile", [*transcript(), "{cut"])
    write_log(FOLDER / "SECRETchild", transcript(agentId="SECRETagent", isSidechain=True))
    choice = {"type": "tool", "name": "SECRETchoice"}
    calls = [
        gateway_call(0, "SECRETroute/claude-sonnet-4-6"),
        gateway_call(1, deployment="0a" * 32, tools=[{"name": "SECRETf"}], tool_choice=choice),
        gateway_call(2, "SECRETmodel") | {"custom_llm_provider": "SECRETprovider"},
    ]
    write_log(FOLDER / "SECRETgateway", calls)
    write_log(FOLDER / "SECRETapp", map(one_off_call, range(3)))
    lines = orchestrator_lines(Usage("", 7 * DAY, input=9), 0, "SECRETstream")
    write_log(FOLDER / "app", [f"{line} SECRETlabel=SECRETvalue" for line in lines])
    write_log(FOLDER / "own", [{"in": 7, "sent": {"messages": []}, "how": "SECRETpolicy"}])
    fields = 'input_tokens = "in"\nrequest = "sent"\npolicy = "how"'
    Path("own.toml").write_text(f'name = "SECRETformat"\ntype = "json"\n[fields]\n{fields}')
    Path("SECRETprices.toml").write_text("[models.SECRETmodel]\ninput = 1\noutput = 2")
    write_log(FOLDER / "SECRETnotes", ["no log"])
    (FOLDER / "SECRETlink").symlink_to("nowhere")
    return FOLDER, "--format", "own.toml", "--prices", "SECRETprices.toml", "--timezone", "UTC"


def test_no_output_has_a_planted_name(planted):
    def said(*command):
        result = run(*command, *planted, "--redact")
        assert result.exit_code == 0, result.output
        return result.output

    texts = [
        said(*command, "--json", "--html", "page.html") + Path("page.html").read_text()
        for command in [
            ("analyze",),
            ("explain", "SECRETcall1"),
            ("session", "SECRETsession"),
            ("whatif",),
            ("usage", "--by", "session,model,source,labels,endpoint,deployment"),
            ("weekly", "--week", "2026-W46", "--quote"),
            ("postmortem", "--since", "2026-11-09"),
        ]
    ]
    texts += [said("sql", f"FROM {view}", "--csv") for view in ("requests", "misses", "sessions")]
    texts += [said("export", name) for name in ("out.parquet", "out.csv")]
    texts += [str(pl.read_parquet("out.parquet").rows()), Path("out.csv").read_text()]
    for text in texts:
        assert [word for word in text.split('"') if "secret" in word.lower()] == []
    assert "SECRETbranch" in run("sql", "FROM requests", *planted, "--csv").stdout
    assert "label-" in said("usage", "--by", "secretlabel", "--csv")


def figures(report):
    causes = sorted((miss["cause"], miss["rebilled_usd"]) for miss in report["misses"])
    savings = [action["saving_usd"] for action in report["actions"]]
    return report["totals"], causes, savings, report["unlogged"], report["subscriptions"]


def test_the_figures_stay_also_in_an_export_that_is_read_beside_its_logs(planted):
    assert figures(analyze(*planted, "--redact")) == figures(analyze(*planted))
    assert figures(analyze(SAMPLES, "--redact")) == figures(analyze(SAMPLES))
    cachelens.export("all.parquet", SAMPLES, redact=True)
    assert figures(analyze("all.parquet"))[:3] == figures(analyze(SAMPLES))[:3]
    assert billed("all.parquet", SAMPLES / "claude-code", SAMPLES / "codex") == billed(SAMPLES)


def test_only_those_who_share_the_key_get_the_same_pseudonym(monkeypatch, scratch_home):
    def project(*options):
        report = run_json("usage", logs, "--by", "project", "--redact", "--db", "ledger", *options)
        return report["rows"][0]["project"]

    logs = logs_of(Transcript(project="shop").turns(Usage("msg_01a", 0, input=9)).records)
    own = project()
    assert own == project("--project", "Shop") == project("--project", own)
    assert hashlib.sha256(b"shop").hexdigest()[:10] not in own
    (key_file,) = scratch_home.rglob("redact.key")
    assert key_file.stat().st_mode & 0o777 == 0o600
    key = key_file.read_text()
    key_file.unlink()
    assert project() != own
    monkeypatch.setenv("CACHELENS_REDACT_KEY", key)
    assert project() == own
    assert os.fsencode(key.strip()) not in Path("ledger").read_bytes()
