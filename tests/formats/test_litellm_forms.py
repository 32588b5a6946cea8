import json
from itertools import chain
from pathlib import Path

import pytest
from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of
from tools.simulated import gateway
from tools.simulated.provider import Usage, iso

TEXTS = ["Where is my parcel, please? It is late.", "It left the depot this morning.", "Thanks."]
# At $3, $6 for a 1-hour write and $15 per million.
COSTS = [(3 * 3 + 5000 * 6 + 100 * 15) / 1e6, (3 * 3 + 5200 * 6 + 100 * 15) / 1e6]
CALLS = [
    gateway.payload(
        Usage(f"call-{n}", 900 * n, 3, 0, 5000 + 200 * n, ttl=3600),
        "chat",
        gateway.conversation(f"Version {n}.", TEXTS[: 2 * n + 1]),
        team="support",
        response_cost=COSTS[n],
    )
    for n in range(2)
]
ROWS = [gateway.spend_row(call) for call in CALLS]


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


FORMS = {
    "array": [[json.dumps(CALLS)]],
    "one per file": [[call] for call in CALLS],
    "standard output": [among_output(CALLS)],
    "spend JSON": [[json.dumps(ROWS[::-1])]],
    "spend pages": [[{"data": [row], "total": 2}] for row in ROWS],
    "spend CSV": [[gateway.spend_csv(ROWS)]],
    "spend CSV from a spreadsheet": [
        [
            "Spend in November;",
            "",
            gateway.spend_csv(
                [r | {"spend": str(r["spend"]).replace(".", ",")} for r in ROWS], ";"
            ).replace("request_id", "Request ID"),
            ";;;",
        ]
    ],
    "version 2 spans": [[gateway.otlp_batch(CALLS)]],
    "version 1 console": [among_output(span for call in CALLS for span in version_1_spans(call))],
}


@pytest.mark.parametrize(
    "files", [*FORMS.values(), list(chain(*FORMS.values()))], ids=[*FORMS, "all"]
)
def test_every_form_gives_the_same_calls(files):
    report = analyze(logs_of(*files))
    assert counts(report) == (2, 6, 0, 10_200, 200)
    assert report["totals"]["cost_usd"] == approx(sum(COSTS))
    assert causes(report) == {"call-1": "system_changed"}
    assert ([team["name"] for team in report["teams"]], report["ingest"]["rejected"]) == (
        ["support"],
        0,
    )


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
