"""What a page's data holds, and how its script words it."""

import json
import pickle
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cachelens
from cachelens.core import units
from cachelens.core.pseudonyms import Pseudonyms
from tests.conftest import SAMPLES, logs_of, run
from tests.render.conftest import every_view, opened
from tools.simulated import gateway
from tools.simulated.clients import Transcript
from tools.simulated.provider import Cache, Usage


@pytest.fixture
def logs():
    """Two users share a conversation, whose system prompt names the one who asks."""
    cache, payloads = Cache("a"), []
    for at, user in enumerate(("ada", "bob")):
        system = f"Secret of <b>{user}</b>. " + "Be brief. " * 2000
        messages = gateway.conversation(system, ["Hi", "Yes?", "So"][: 1 + 2 * at])
        usage = cache.call(30 * at, 5000 + 50 * at, intact=0)
        payloads.append(gateway.payload(usage, "shared", messages, team="lemurs"))
        payloads[-1]["metadata"]["user_api_key_user_id"] = f"user-{user}"
    transcript = Transcript("c", "tapirs").turns(Usage("msg_01c", 0, 300_000))
    transcript.records.append({"type": "custom-title", "customTitle": "okapis", "sessionId": "c"})
    return logs_of(payloads, transcript.records)


def page_of(logs, **options):
    with cachelens.load(logs, **options) as loaded:
        return loaded.analyze().to_html()


def in_script(page, expression):
    """Runs the page's script again, since its names are its own."""
    script = page.text_content('script[type="module"]')
    return page.evaluate(f"() => {{ {script}\nreturn {expression} }}")


def test_a_miss_shows_the_text_that_changed(page, logs):
    result = run("analyze", logs, "--html", "made.html")
    assert "(it quotes prompts;" in result.output
    opened(page, Path("made.html").read_text(), address="#miss=msg_01an2")
    before, after = page.locator("#view mark").all_inner_texts()
    assert (before, after) == ("ada", "bob")
    assert page.inner_text("#view pre").startswith("Secret of <b>ada</b>. Be brief.")


def test_redact_covers_the_data(page, logs):
    private = {"Secret of", "lemurs", "tapirs", "okapis", "user-bob", "0.log"}
    pattern = "|".join(private)
    assert set(re.findall(pattern, page_of(logs))) == private
    redacted = page_of(logs, redact=True)
    assert not re.findall(pattern, redacted)
    address = f"#miss={Pseudonyms()('request', 'msg_01an2')}"
    assert "System prompt changed" in every_view(opened(page, redacted))[address]


def test_the_page_of_one_user_holds_nothing_of_another(page, logs):
    html = page_of(logs, user="user-bob")
    assert not re.findall("user-ada|Secret of|msg_01an1|tapirs|okapis", html)
    assert "someone else's" in opened(page, html, address="#miss=msg_01an2").inner_text("#view")


def test_the_page_does_not_name_the_home_folder(logs, scratch_home):
    folder = Path(logs).rename(scratch_home / "my logs")
    html = page_of(folder)
    assert str(scratch_home) not in html and "~/'my logs'" in html


def test_a_report_keeps_its_data_once_closed_or_pickled(logs):
    with cachelens.load(logs) as loaded:
        expected, closed = loaded.analyze().to_html(), loaded.analyze()
        pickled = pickle.dumps(loaded.analyze())
    assert "okapis" in expected
    assert closed.to_html() == pickle.loads(pickled).to_html() == expected


def test_a_command_with_no_page_gathers_no_data(logs, monkeypatch):
    monkeypatch.delattr("cachelens.reports.explorer.explore")
    for command in (["analyze", "--json"], ["session", "shared"], ["weekly", "--markdown"]):
        assert run(*command, logs).exit_code == 0


def test_the_sessions_and_independent_calls_add_up_to_the_report(page):
    with cachelens.load(SAMPLES) as loaded:
        report = loaded.analyze()
    sums = """({
      ...summed(slices),
      plan: data.details.flatMap((each) => each.savings.filter((_, n) => data.actions[n].isInPlan))
        .reduce((a, b) => a + b),
      context: data.details.flatMap((each) => each.context).reduce((sum, row) => sum + row[1], 0),
      bars: sessions.reduce((sum, each) => sum + barsOf(each).at(-1).running, 0),
      independentCost: summed(slices.filter((each) => !each.session)).cost,
    })"""
    found, figures = in_script(opened(page, report.to_html()), sums), report.to_dict()
    totals = figures["totals"]
    assert (found["calls"], found["misses"]) == (totals["requests"], totals["misses"])
    expected_usd = {
        "cost": totals["cost_usd"],
        "bars": totals["cost_usd"] - found["independentCost"] / 1e6,
        "waste": totals["waste_usd"],
        "plan": figures["plan"]["saving_usd"],
    }
    found_usd = {name: found[name] / 1e6 for name in expected_usd}
    assert found_usd == pytest.approx(expected_usd, abs=0.001)
    lacking_usd = sum(part["cost_usd"] for part in figures["context"]) - found["context"] / 1e6
    assert 0 < lacking_usd < found["independentCost"] / 1e6


def test_the_script_writes_numbers_as_the_summary_does(page, logs):
    opened(page, page_of(logs))
    sizes = st.integers(1, 12).flatmap(lambda digits: st.integers(0, 10**digits))

    @given(st.lists(sizes, min_size=20, max_size=20))
    def agree(numbers):
        numbers += [0, 49, 50, 99_999, 100_000, 125_000, 1_005_000, 2_675_000, 900_000, 999_999]
        script = "(n) => [money(n), money(n, 2), count(n), percent(n / 1e6), duration(n)]"
        found = in_script(page, f"{json.dumps(numbers)}.map({script})")
        for number, texts in zip(numbers, found, strict=True):
            usd, whole = number / 1e6, (units.count(number), units.percent(number / 1e6))
            assert texts == [units.usd(usd), units.usd(usd, 2), *whole, units.duration(number)]

    agree()
