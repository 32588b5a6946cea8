import json
from itertools import chain
from pathlib import Path

import pytest
from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of
from tests.scenarios import SharedRun
from tools.simulated import gateway
from tools.simulated.provider import Usage, iso

RUN = SharedRun(marks_ids=False)
TEXTS = ["Where is my parcel, please? It is late.", "It left the depot this morning.", "Thanks."]
# At $3, $6 for a 1-hour write and $15 per million.
COSTS = [(3 * 3 + 5000 * 6 + 100 * 15) / 1e6, (3 * 3 + 5200 * 6 + 100 * 15) / 1e6]


def chat(name):
    """Two calls that share neither an id nor a message with those of another name."""
    texts = [f"{text} ({name})" for text in TEXTS]
    return [
        gateway.payload(
            Usage(f"{name}-{n}", 900 * n, 3, 0, 5000 + 200 * n, ttl=3600),
            name,
            gateway.conversation(f"Version {n} of {name}.", texts[: 2 * n + 1]),
            team="support",
            response_cost=COSTS[n],
            cost_breakdown={"cache_creation_cost": (5000 + 200 * n) * 6 / 1e6},
        )
        for n in range(2)
    ]


ROWS = [gateway.spend_row(call) for call in chat("call")]


def version_1_spans(call):
    system, *messages = call["messages"]
    at = call["startTime"] - gateway.MONDAY
    common = {"start_time": iso(at), "end_time": iso(at + 1), "status": {"status_code": "OK"}}
    sent = {
        "llm.anthropic.system": repr(system["content"]),
        "llm.anthropic.messages": repr(messages),
    }
    own = {
        "gen_ai.response.id": call["id"],
        "gen_ai.request.model": call["model"],
        "gen_ai.usage.input_tokens": call["prompt_tokens"],
        "gen_ai.usage.output_tokens": 100,
        "metadata.usage_object": repr(call["metadata"]["usage_object"] | {"speed": None}),
        "metadata.user_api_key_team_alias": "support",
    }
    return [
        common | {"context": {"span_id": "x"}, "parent_id": call["id"], "attributes": sent},
        common | {"context": {"span_id": call["id"]}, "attributes": own},
    ]


def among_output(records):
    return [line for each in records for line in ("INFO: POST /v1 200", json.dumps(each, indent=4))]


def forms(name):
    """The files of one chat, in each form."""
    calls = chat(name)
    rows = [gateway.spend_row(call) for call in calls]
    return {
        "array": [[json.dumps(calls)]],
        "one per file": [[call] for call in calls],
        "standard output": [among_output(calls)],
        "spend JSON": [[json.dumps(rows[::-1])]],
        "spend pages": [[{"data": [row], "total": 2}] for row in rows],
        "spend CSV": [[gateway.spend_csv(rows)]],
        "spend CSV from a spreadsheet": [
            [
                "Spend in November;",
                "",
                gateway.spend_csv(
                    [r | {"spend": str(r["spend"]).replace(".", ",")} for r in rows], ";"
                ).replace("request_id", "Request ID"),
                ";;;",
            ]
        ],
        "version 2 spans": [[gateway.otlp_batch(calls)]],
        "version 1 console": [
            among_output(span for call in calls for span in version_1_spans(call))
        ],
    }


SCENARIOS = {name: RUN.add(*forms(name)[name]) for name in forms("any")}
SCENARIOS["all"] = RUN.add(*chain(*forms("all").values()))


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_form_gives_the_same_calls(name):
    report = SCENARIOS[name].report
    assert counts(report) == (2, 6, 0, 10_200, 200)
    assert report["totals"]["cost_usd"] == approx(sum(COSTS))
    assert causes(report) == {f"{name}-1": "system_changed"}
    assert [team["name"] for team in report["teams"]] == ["support"]
    assert report["ingest"]["rejected"] == 0


def test_failed_and_replayed_spend_rows_are_not_billed():
    failed = ROWS[0] | {"request_id": "f", "status": "failure", "spend": 0}
    replayed = ROWS[0] | {"request_id": "r", "cache_hit": "True", "spend": 0}
    report = analyze(logs_of([gateway.spend_csv([ROWS[0], failed, replayed])]))
    assert (counts(report)[0], report["ingest"]["unbilled"]) == (1, 2)


def test_a_damaged_row_costs_only_itself_and_a_cell_may_span_lines():
    text = gateway.spend_csv([ROWS[0], ROWS[0], ROWS[1] | {"session_id": "two\nlines"}])
    header, first, rest = text.split("\n", 2)
    Path("spend.csv").write_text("\n".join([header, first[: first.index('"') + 5], rest]))
    report = analyze("spend.csv")
    assert counts(report)[0] == 2
    assert [each["line"] for each in report["ingest"]["rejections"]] == [2]


def test_rows_without_metadata_keep_their_logged_cost_and_a_row_of_totals_is_rejected():
    rows = [
        "Request ID,Spend,Prompt Tokens,Start Time,Model",
        "a,0.031,100000,2026-11-02 10:00,claude-sonnet-4-6",
        "Total,0.031,100000,,",
    ]
    report = analyze(logs_of(rows))
    assert (report["totals"]["cost_usd"], report["totals"]["first_day"]) == (0.031, "2026-11-02")
    assert "`metadata`" in report["warnings"][0] and report["ingest"]["rejected"] == 1
