"""The one table of prices, and its update from a server on loopback."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from genai_prices.data_snapshot import get_snapshot
from pytest import approx

from cachelens.live.prices import price_of
from cachelens.pricing.book import PriceBook, Terms
from cachelens.pricing.price_list import SHIPPED, PriceList, fetched_path
from tests.conftest import analyze, logs_of, run, run_json
from tools import make_price_list
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage

JULY = datetime(2026, 7, 15, tzinfo=UTC).timestamp()


def test_the_shipped_table_is_what_genai_prices_says():
    assert SHIPPED.read_text() == make_price_list.listing()


def test_a_name_finds_the_model_that_genai_prices_finds():
    snapshot, table = get_snapshot(), PriceList(SHIPPED)
    makers = [each for each in snapshot.providers if each.id in ("openai", "google", "mistral")]
    names = [
        name for p in makers for m in p.models for name in (m.id, f"{m.id}-20260301", f"{m.id}x")
    ]
    for host in ("openai", "azure", "google", "gemini", "nobody", None):
        for name in (each for each in names if "claude" not in each):
            try:
                theirs = snapshot.find_provider_model(name, None, host, None)[1].id
            except LookupError:
                theirs = None
            assert (ours := table.find(name, host)) is theirs is None or ours.id == theirs, name


@pytest.mark.parametrize(
    ("terms", "input_and_output"),
    [
        (Terms("gemini-helium"), (1.5, 7.5)),
        (Terms("gemini-pro-latest"), (2, 12)),
        (Terms("~anthropic/claude-opus-latest", "openrouter", JULY), (5, 25)),
        (Terms("text-embedding-3-small"), (0.02, 0)),
        (Terms("anthropic/claude-opus-4.8-fast"), (10, 50)),
        (Terms("claude-opus-4-8-fast", speed="fast"), (10, 50)),
    ],
)
def test_names_that_stand_for_another_model_or_show_no_maker(terms, input_and_output):
    rates = PriceBook().tiers(terms)[0]
    assert (rates.input, rates.output) == approx(input_and_output)


def test_a_routing_label_gets_no_guessed_rate():
    assert not PriceBook().tiers(Terms("codex-auto-review", "openai", JULY))


def test_your_price_for_a_fast_name_is_not_doubled_and_leaves_the_model_alone():
    Path("own.toml").write_text('[models."claude-opus-4.8-fast"]\ninput = 9\noutput = 45')
    book = PriceBook("own.toml")
    assert [book.tiers(Terms(f"claude-opus-4-8{end}"))[0].input for end in ("-fast", "")] == [9, 5]


def published(**rates):
    """A list in the format of genai-prices."""
    usual = {"claude-haiku-4-5": 1, "claude-opus-4-8": 5}
    models = [
        {"id": name, "match": {"equals": name}, "prices": {"input_mtok": rate, "output_mtok": 0}}
        for name, rate in (
            usual | {name.replace("_", "-"): each for name, each in rates.items()}
        ).items()
    ]
    return json.dumps([{"id": "anthropic", "name": "A", "api_pattern": "x", "models": models}])


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            own.requests += 1
            self.send_response(own.status)
            self.end_headers()
            self.wfile.write(own.body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.requests, own.status, own.body = 0, 200, published(claude_opus_9=7, claude_sonnet_5=1.5)
        threading.Thread(target=own.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv(
            "CACHELENS_PRICES_URL", f"http://127.0.0.1:{own.server_port}/v1?key=s3cret"
        )
        yield own
        own.shutdown()


def logs():
    models = "claude-opus-9", "claude-sonnet-5", "claude-sonnet-4-6"
    calls = (
        Usage(f"msg_01{n}", n, input=10**5, output=0, model=each) for n, each in enumerate(models)
    )
    return logs_of(Transcript().turns(*calls).records)


def test_an_update_prices_history_the_status_line_and_a_kept_ledger(server):
    before = analyze(logs(), "--db", "ledger")
    assert before["totals"]["cost_usd"] == approx(0.2 + 0.3)
    assert "claude-opus-9. `cachelens prices --update` fetches" in before["warnings"][0]
    assert (run("prices", "logs").exit_code, server.requests) == (0, 0)
    said = run("prices", "--update").stdout
    assert "1 new model, and 3 with other prices" in said
    assert "s3cret" not in said + fetched_path().read_text()
    after = analyze("logs", "--db", "ledger")
    assert after["totals"]["cost_usd"] == approx(0.7 + 0.15 + 0.3)  # the last is the old list's
    assert after["price_list_date"] == datetime.now(UTC).date().isoformat()
    assert price_of("claude-opus-9", None).tiers[0].input == 7
    assert server.requests == 1


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (503, "", "the server answered 503"),
        (200, "<html>Sign in</html>", "no price list"),
        (200, published()[:150], "no price list"),
        (200, "[]", "prices no known model"),
        (200, '[{"id": 1}]', "no price list"),
        (200, published(claude_opus_9=-1), "no price list"),
        (200, published(claude_haiku_4_5=1e-6, claude_opus_4_8=5e-6), "mostly 1e-06 times"),
    ],
)
def test_a_failed_update_leaves_the_old_list(server, status, body, words):
    run("prices", "--update")
    kept = fetched_path().read_bytes()
    server.status, server.body = status, body
    result = run("prices", "--update")
    assert (result.exit_code, fetched_path().read_bytes()) == (1, kept)
    assert words in result.stderr
    assert "The old list stays in use" in result.stderr


def test_a_server_that_is_down_is_one_line(server):
    server.shutdown()
    server.server_close()
    result = run("prices", "--update")
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert not fetched_path().exists()


def test_a_damaged_list_is_named_and_an_old_one_is_passed_over(server):
    run("prices", "--update")
    whole = fetched_path().read_text()
    fetched_path().write_text(whole.replace(whole[20:30], "2020-01-01", 1))
    assert run_json("prices", logs())["price_list_source"].startswith("genai-prices")
    fetched_path().write_text(whole[:50])
    assert "run `cachelens prices --update`" in run("analyze", "logs").stderr
    assert (run("prices", "--update").exit_code, fetched_path().read_text()) == (0, whole)


def test_the_rates_of_the_logs_and_the_lists_date():
    Path("own.toml").write_text("[models.claude-sonnet-5]\ninput = 1")
    report = run_json("prices", logs(), "--prices", "own.toml")
    found = [(e["model"], e["origin"], [t["input"] for t in e["tiers"]]) for e in report["models"]]
    assert found == [
        ("claude-sonnet-4-6", "list", [3]),
        ("claude-sonnet-5", "own", [1]),
        ("claude-opus-9", None, []),
    ]
    run("usage", "logs", "--html", "page.html")
    assert f"prices is of {PriceList(SHIPPED).date}" in Path("page.html").read_text()
