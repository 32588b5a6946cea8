"""A large CSV file is read as columns. It must give just what the row-by-row path gives."""

import csv
import io
import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.formats.litellm.spend import SpendRows
from cachelens.reading import bulk, scheduling
from tests.conftest import billed, read_into
from tools.simulated import gateway
from tools.simulated.provider import Usage


def mostly(usual, *rare):
    """Rows then share their context often, and still differ in every way."""
    usual = usual if isinstance(usual, st.SearchStrategy) else st.just(usual)
    return st.integers(0, 24).flatmap(lambda n: usual if n < 24 else st.sampled_from(rare))


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields)


count = mostly(st.sampled_from([0, 7, 128, 900, None]), -1, 1.5, "12", "x", 10**9, True, 5000)
usages = some_of(
    cache_read_input_tokens=count,
    cache_creation_input_tokens=count,
    prompt_cache_hit_tokens=count,
    completion_tokens=count,
    total_tokens=mostly(None, 0, 2100, 20_000),
    cached_tokens=mostly(None, 0, 64),
    frames=mostly(None, 0, 3, {"seen": 2}),
    queue_time=mostly(None, 0.5),
    cost=mostly(st.sampled_from([None, 0.25]), 0, "x", -1, {"total_cost": 0.5}),
    cost_in_usd_ticks=mostly(None, 5_000_000),
    is_byok=mostly(None, True),
    cost_details=mostly(None, {"upstream_inference_cost": 0.5}),
    speed=mostly(None, "fast"),
    server_tool_use=mostly(None, {"web_search_requests": 2}),
    input_tokens_details=mostly(None, {"cached_tokens": 64}),
    completion_tokens_details=some_of(reasoning_tokens=count, image_tokens=mostly(None, 3)),
    prompt_tokens_details=st.none()
    | some_of(
        cached_tokens=count,
        cache_write_tokens=count,
        cache_creation_tokens=count,
        audio_tokens=mostly(None, 40),
        cache_creation_token_details=some_of(
            ephemeral_1h_input_tokens=count,
            ephemeral_30m_input_tokens=count,
            ephemeral_12h_input_tokens=count,
            ttl_12h_tokens=mostly(None, 7),
        ),
    ),
)
metadatas = some_of(
    usage_object=mostly(usages, None),
    additional_usage_values=st.sampled_from([None, {}, {"cache_read_input_tokens": 30}]),
    user_api_key_team_alias=mostly("search", "billing", None, "2026-01-01"),
    used_client_oauth_token=st.sampled_from([None, True, False]),
    litellm_gateway_injected_cache=mostly(None, True),
    cost_breakdown=some_of(
        cache_creation_cost=mostly(st.floats(0, 1), None, "$0.5", -1, "n/a"),
        tool_usage_cost=mostly(0.0, 0.01),
        service_tier=mostly(None, "flex"),
    ),
)
times = mostly(
    st.datetimes().map(lambda at: at.replace(day=1, year=2026).isoformat(" ")),
    *("", "2026-11-02T09:00:00Z", "2026-11-02 09:00:00+02", "2026-11-02 24:00:00", "NULL"),
    *("2026-02-30 09:00:00", "1999-01-01 00:00:00", "13/05/2026 10:00", "2026-11-02 09:00:00+00"),
)
rows = st.fixed_dictionaries(
    {
        "request_id": mostly(st.uuids().map(str), "", "None", "a b c d", "é-1234", "id_cache_hit1"),
        "spend": mostly(st.floats(0, 2) | st.just(0), "", "0,5", "nan", "-1", "$0.25", "1e9"),
        "prompt_tokens": mostly(st.integers(1800, 9000), 0, 100, "", "2,000", "2e3", " 2000"),
        "completion_tokens": mostly(st.integers(0, 500), "", "1.0", "x"),
        "startTime": times,
        "completionStartTime": times,
        "session_id": mostly(st.sampled_from(["s1", "session-two"]), "", "null", " s1", "abc"),
        "status": mostly("success", "failure"),
        "cache_hit": mostly("None", "True"),
        "call_type": mostly("acompletion", "aretrieve_batch"),
        "model": mostly("claude-sonnet-4-6", "gpt-5", ""),
        "custom_llm_provider": st.sampled_from(["openrouter", "openai"]),
        "api_key": mostly("", "sk-secret"),
        "request_tags": mostly("[]", '["job"]'),
        "response": mostly("{}", '{"service_tier": "priority"}'),
        "proxy_server_request": mostly("{}", '{"messages": [{"role": "user", "content": "Hi"}]}'),
        "metadata": mostly(metadatas.map(json.dumps), "", "null", '{"usage_object": {', "[1]"),
    }
)


def csv_text(records, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0], **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def stored(log, ledger, in_bulk):
    """All that the ledger holds after a run."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(scheduling, "_HUGE_FILE_BYTES", 0)
        if not in_bulk:
            monkeypatch.setattr(SpendRows, "plain_rows", lambda self, names: None)
        read_into(ledger, log)
    with closing(duckdb.connect(ledger)) as db:
        return (
            db.execute("SELECT * EXCLUDE (file_id) FROM sightings ORDER BY line").fetchall(),
            db.execute(
                "SELECT records, unbilled, rejected, rejections, unknown_counts FROM files"
            ).fetchall(),
        )


def plain(calls, first=0):
    usages = (Usage(f"msg_{n:05}", 9 * n, input=n, read=2000) for n in range(first, first + calls))
    found = (
        gateway.spend_row(gateway.payload(each, "s1", team="search"), False) for each in usages
    )
    return [{k: json.dumps(v) if type(v) is dict else v for k, v in row.items()} for row in found]


@pytest.fixture
def decoded(monkeypatch):
    """The rows that went the slow way."""
    seen, decode = [], SpendRows.decode
    monkeypatch.setattr(SpendRows, "decode", lambda *row: seen.append(row) or decode(*row))
    return seen


@settings(max_examples=8)
@given(st.lists(rows, min_size=12, max_size=20), st.randoms(use_true_random=True))
def test_any_rows_give_the_same_ledger_either_way(drawn, rng):
    """Each is followed by copies that take one cell from another."""
    mixed = [row | {name: rng.choice(drawn)[name]} for row in drawn for name in row]
    sound = dict.fromkeys(drawn[0], "") | {k: v for k, v in plain(1)[0].items() if k in drawn[0]}
    with TemporaryDirectory() as folder:
        log = Path(folder, "spend.csv")
        log.write_text(csv_text([sound, *drawn, *mixed]))
        assert stored(log, f"{folder}/a", True) == stored(log, f"{folder}/b", False)


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";"}, {"lineterminator": "\r\n"}])
def test_plain_rows_are_not_decoded_one_by_one(decoded, monkeypatch, dialect):
    Path("spend.csv").write_text("Spend, November\n" + csv_text(plain(300), **dialect), newline="")
    monkeypatch.setattr(scheduling, "_HUGE_FILE_BYTES", 0)
    assert billed("spend.csv")[:3] == (300, 299 * 300 // 2, 600_000)
    assert len(decoded) == 1


@pytest.mark.parametrize(
    "damage", ["\n", "cut,off\n", 'a,"open\n', "\udcff,1\n", "," * 40 + "x\n", "request_id,spend\n"]
)
def test_damage_slows_only_its_own_part_of_the_file(decoded, monkeypatch, damage):
    lines = csv_text(plain(6000)).splitlines(keepends=True)
    lines.insert(5900, damage)
    Path("spend.csv").write_text("".join(lines), errors="surrogateescape")
    monkeypatch.setattr(bulk, "_GROUP_BYTES", 1)
    in_bulk = stored("spend.csv", "a", True)
    assert len(decoded) < 3000
    assert len(in_bulk[0]) == 6000
    assert in_bulk == stored("spend.csv", "b", False)


@pytest.mark.parametrize("in_bulk", [True, False])
def test_a_file_that_grew_is_read_from_where_it_stopped(decoded, in_bulk):
    records = plain(40)
    records[30]["metadata"] = json.dumps(json.loads(records[30]["metadata"]), indent=1)
    text = csv_text(records)
    inside_a_cell, inside_a_row = text.index("\n ") + 1, text.index("msg_00010") + 30
    for end in (
        inside_a_row,
        text.index("msg_00020"),
        inside_a_cell,
        text.index("msg_00038"),
        None,
    ):
        Path("spend.csv").write_text(text[:end])
        decoded.clear()
        grown = stored("spend.csv", "a", in_bulk)
    assert len(decoded) <= 2
    assert grown == stored("spend.csv", "b", False)
    assert grown[1] == [(40, 0, 0, None, None)]
