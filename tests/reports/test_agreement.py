"""Every sentence agrees with the figures beside it, on generated logs.

The expected figures are summed here from the simulated calls, and the sentences are read as text.
"""

import html
import re
from datetime import date, timedelta
from math import fsum

import pytest
from hypothesis import strategies as st

import cachelens
from tests.conftest import logs_of
from tests.scenarios import examples_of
from tools.simulated import gateway
from tools.simulated.provider import DAY, Cache

TEAMS = ("agent", "faq", "search")
RATES = {"claude-opus-4-6": 5e-6, "claude-sonnet-4-6": 3e-6, "claude-haiku-4-5": 1e-6}
HABITS = st.fixed_dictionaries(
    {
        "sessions": st.integers(1, 4),
        "turns": st.integers(1, 7),
        "base": st.integers(5000, 90_000),
        "growth": st.integers(10, 9000),
        "output": st.integers(0, 3000),
        "pauses": st.integers(0, 3),
        "model": st.sampled_from([*RATES]),
    }
)
WEEK = st.dictionaries(st.sampled_from(TEAMS), HABITS, min_size=1)
WEEKS = examples_of(WEEK, 17)[1:]  # each is the baseline of the next


def calls_of(week):
    for team, own in WEEKS[week].items():
        for number in range(own["sessions"]):
            cache = Cache(f"w{week}{team}{number}", own["model"])
            for turn in range(own["turns"]):
                at = (7 * week + number) * DAY + 30 * turn + 900 * min(turn, own["pauses"])
                yield (
                    team,
                    cache.name,
                    cache.call(at, own["base"] + turn * own["growth"], own["output"]),
                )


def cost_usd(usage):
    return RATES[usage.model] * (0.1 * usage.read + 1.25 * usage.write + 5 * usage.output)


@pytest.fixture(scope="module")
def logs():
    calls = (each for week in range(len(WEEKS)) for each in calls_of(week))
    records = [gateway.payload(usage, session, team=team) for team, session, usage in calls]
    with cachelens.load(logs_of(records), timezone="UTC") as loaded:
        yield loaded


def number(text):
    return float(re.sub(r"[,$%<+]", "", text).replace("−", "-"))


def mean(usages, size):
    return fsum(map(size, usages)) / len(usages) if usages else 0


MEASURES = {
    "calls": len,
    "tokens a call": lambda usages: mean(usages, lambda each: each.prompt),
    "tokens a reply": lambda usages: mean(usages, lambda each: each.output),
}
RISE = re.compile(r"More|Longer|Dearer|Shift to costlier|a larger share")
FALL = re.compile(r"Fewer|Less|Shorter|Cheaper|Shift to cheaper|a smaller share|less re-billed")
DRIVER = re.compile(
    r"- (?P<title>[^:]+): (?P<usd>\S+)\. (?:`LiteLLM`, team `(?P<team>\w+)`: )?"
    r"(?P<before>\S+) → (?P<after>\S+) (?P<unit>[^(]+?)(?: \((?P<old>\S+) → (?P<new>\S+)\))?"
)


@pytest.mark.parametrize("week", range(1, len(WEEKS)))
def test_a_week_is_told_as_its_figures_have_it(logs, week):
    report = logs.weekly(str(date(2026, 11, 2) + timedelta(weeks=week)))
    text, sides = report.to_markdown(), [[*calls_of(each)] for each in (week - 1, week)]
    old_usd, new_usd = (fsum(cost_usd(usage) for *_, usage in side) for side in sides)
    spent, change, direction = re.search(
        r"cost (\S+), which is (\S+) .*?(more|less) than", text
    ).groups()
    assert number(spent) == pytest.approx(new_usd, abs=0.0051)
    assert number(change) == pytest.approx(abs(new_usd - old_usd), abs=0.0051)
    assert (direction == "more") == (new_usd > old_usd)

    listed = text.partition("## Why it changed\n\n")[2].partition("\n\n")[0].splitlines()
    drivers = [DRIVER.fullmatch(each) for each in listed if "Smaller drivers" not in each]
    assert drivers and all(drivers), listed
    for each in drivers:
        check_driver(each, sides)
    reason = re.search(r"Main reason: (.+?) \(\$", text)[1]
    (main,) = (each for each in drivers if each["title"].lower() == reason.lower())
    assert (number(main["usd"]) > 0) == (direction == "more")
    check_grammar(report.to_html())


def check_driver(row, sides):
    title, before, after = row["title"], number(row["before"]), number(row["after"])
    sign = -1 if FALL.search(title) else 1
    assert RISE.search(title) or FALL.search(title) or row["old"], row[0]
    assert sign * number(row["usd"]) > 0 and sign * (after - before) >= 0, row[0]
    if measure := MEASURES.get(row["unit"]):
        own = ([u for team, _, u in side if row["team"] in (None, team)] for side in sides)
        assert [before, after] == pytest.approx([*map(measure, own)], abs=0.51), row[0]
    if row["old"] and "share" not in title:  # then it speaks of the waste itself
        assert sign * (number(row["new"]) - number(row["old"])) >= 0, row[0]


def check_grammar(page):
    text = html.unescape(re.sub(r"(?s)<(style|script|figure).*?</\1>|<[^>]+>", "", page))
    wrong = (
        r"(?<![\d.,$-])\b1 (?:were|are|calls|misses|sessions|days|records|files)\b|\b[2-9] call\b"
    )
    assert not re.findall(wrong, text)


def test_the_whole_report_and_a_comparison_count_in_good_grammar(logs):
    for report in (logs.analyze(), logs.postmortem(), logs.compare("2026-11-03")):
        check_grammar(report.to_html())
