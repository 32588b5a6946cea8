from pathlib import Path

import pytest

from tests.conftest import analyze, causes, counts, logs_of, run

JSON_FORMAT = """
name = "bot"
type = "json"
where = { event = "llm" }
[fields]
request_id = "id"
timestamp = "at"
session = "chat"
model = "reply.model"
prompt_tokens = "reply.tokens.all"
cache_read_tokens = "reply.tokens.hit"
cache_write_tokens = "reply.tokens.stored"
request = "sent"
"""


def event(n, **changes):
    messages = [
        {"role": role, "content": f"{role} says something long enough to tell"}
        for role in ("user", "assistant", "user")
    ]
    return {
        "event": "llm",
        "id": f"c{n}",
        "at": f"2026-11-02T10:00:{n}0Z",
        "reply": {"model": "claude-sonnet-4-6", "tokens": {"all": 3000, "hit": 0, "stored": 2990}},
        "sent": {
            "system": f"Rules {n}",
            "messages": messages[: 2 * n + 1],
            "cache_control": {"type": "ephemeral"},
        },
    } | changes


def test_a_json_log_with_requests_gets_a_diff():
    Path("bot.toml").write_text(JSON_FORMAT)
    logs = logs_of([{"event": "start"}, event(0), event(1), event(2, reply={})])
    assert run("analyze", logs, "--db", "ledger").exit_code == 1
    report = analyze(logs, "--format", "bot.toml", "--db", "ledger")
    assert (counts(report), causes(report)) == ((2, 20, 0, 5980, 0), {"c1": "system_changed"})
    assert report["ingest"]["rejections"][0]["reason"] == "`reply.tokens.all` is missing"


def test_a_text_log():
    Path("bot.toml").write_text(
        'name = "bot"\ntype = "text"\n[text]\nusage = "LLM"\nseparators = ":"\n'
        '[fields]\ninput_tokens = "in"\noutput_tokens = "out"'
    )
    report = analyze(logs_of(["started", "LLM in:1,200 out:7"]), "--format", "bot.toml")
    assert counts(report) == (1, 1200, 0, 0, 7)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("prompt_tokens", "promt_tokens", "promt_tokens"),
        ('"json"', '"xml"', "type"),
        ('model = "reply.model"', "model = 3", "fields.model"),
        ("prompt_tokens", "output_tokens", "fields.input_tokens"),
    ],
)
def test_a_faulty_definition_names_the_key(old, new, key):
    Path("bot.toml").write_text(JSON_FORMAT.replace(old, new))
    result = run("analyze", ".", "--format", "bot.toml")
    assert result.exit_code == 1 and key in result.stderr
