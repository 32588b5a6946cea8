"""The paths from a bill to its evidence, in a browser."""

import re

import pytest

import cachelens
from tests.conftest import logs_of
from tests.render.conftest import every_view, in_each_browser, needs_emulation, opened, rows
from tools.simulated.clients import Transcript
from tools.simulated.provider import DAY, Usage
from tools.simulated.telemetry import ClaudeCode

pytestmark = in_each_browser

EXPIRED = "Cache expired during a pause"


@pytest.fixture(scope="module")
def logs():
    """Sonnet's million tokens cost $3.75 to write and $0.30 to read; 100 of output, $0.0015."""
    shop = Transcript("long", "shop").turns(
        Usage("msg_01a", 0, write=100_000),  # $0.3765
        Usage("msg_01b", 60, read=100_000, write=20_000),  # $0.1065
        Usage("msg_01c", 1260, read=10_000, write=130_000),  # $0.4920; 110,000 × $3.45 re-billed
        Usage("msg_01d", DAY, write=160_000),  # $0.6015; 140,000 × $3.45 re-billed
    )
    shop.line("system", DAY + 5, subtype="compact_boundary", parentUuid=None)
    shop.turns(Usage("msg_01e", DAY + 60, write=20_000))  # $0.0765
    shop.records.append({"type": "custom-title", "customTitle": "Mend the cart"} | shop.common)
    helper = Transcript("long", "shop", agentId="a1", isSidechain=True)
    helper.turns(Usage("msg_01s", 30, input=500))  # $0.0030
    haiku = "claude-haiku-4-5"  # $1.25 to write, and $5 for output: $0.0125 and $0.0005
    blogs = (
        Transcript(f"blog-{n}", "blog").turns(Usage(f"m{n}", DAY, write=n * 10_000, model=haiku))
        for n in range(1, 10)
    )
    with cachelens.load(
        logs_of(shop.records, helper.records, *(each.records for each in blogs)),
        timezone="UTC",
        since="2026-11-02",
    ) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def html(logs):
    return logs.analyze().to_html()


def follow(page, text):
    page.locator("nav a, main:not([hidden]) a[href]", has_text=text).first.click()


def step(page, entries):
    """Firefox reports no navigation for a step within a page, so `go_back` would wait in vain."""
    stepping = (
        "(n) => new Promise((done) => { onpopstate = () => setTimeout(done); history.go(n) })"
    )
    page.evaluate(stepping, entries)


def heading(page):
    return page.inner_text("main:not([hidden]) h1")


def test_a_day_leads_to_its_session_and_on_to_the_evidence(page, html):
    opened(page, html).locator('.days svg:visible [aria-label="2026-11-02"]').first.click()
    assert page.inner_text(".lead") == (
        "4 calls cost $0.98, and $0.38 of it (39%) was wasted on cache misses; "
        "main cause: cache expired during a pause ($0.38)."
    )
    assert rows(page, "Session") == [
        ["Mend the cart", "2026-11-02 00:00", "4", "1", "$0.3795", "$0.9780"]
    ]
    follow(page, "Mend the cart")
    assert "shop · 2026-11-02 00:00 to 2026-11-03 00:01 (UTC)" in page.inner_text("#view")
    assert page.inner_text(".lead").startswith("6 calls cost $1.66, and $0.86 of it (52%)")
    page.locator('#view a[href="#miss=msg_01c"]').first.click()
    assert heading(page) == f"{EXPIRED} (proven): idle 20 min, TTL 5 min."
    assert [[row[0], *row[2:]] for row in rows(page, "Range")] == [
        ["Read from the cache", "1 to 10,000", "–"],
        [EXPIRED, "10,001 to 120,000", "$0.3795"],
        ["The rest, which is not re-billed", "120,001 to 140,000", "–"],
    ]
    calls = {name: values for name, *values in rows(page, "Previous call")}
    assert calls["Cost"] == ["$0.1065", "$0.4920"]
    assert calls["File and line"] == ["logs/0.log:4", "logs/0.log:6"]


@pytest.mark.parametrize(
    ("name", "lead", "sessions", "misses"),
    [
        ("blog", "9 calls cost $0.57.", 9, 0),
        ("claude-sonnet-4-6", "6 calls cost $1.66, and $0.86 of it", 1, 3),
        (EXPIRED, "2 misses re-billed $0.86.", 1, 2),
    ],
)
def test_a_project_model_or_cause_leads_to_its_own(page, html, name, lead, sessions, misses):
    opened(page, html, address="#topic=Bill" * name.startswith("claude"))
    page.locator("main:not([hidden]) td").get_by_role("link", name=name).first.click()
    assert heading(page) == name
    assert page.inner_text(".lead").startswith(lead)
    assert len(rows(page, "Session")) == sessions
    assert page.locator('#view a[href^="#miss="]').count() == misses


def test_a_session_lists_its_calls_with_their_events_and_running_cost(page, html):
    opened(page, html, address="#session=long")
    assert [row[2:] for row in rows(page, "So far")] == [
        ["0", "100,000", "0", "$0.38", "$0.38"],
        ["0", "0", "500", "<$0.01", "$0.38"],
        ["100,000", "20,000", "0", "$0.11", "$0.49"],
        ["10,000", "130,000", "0", "$0.49", "$0.98"],
        ["0", "160,000", "0", "$0.60", "$1.58"],
        ["0", "20,000", "0", "$0.08", "$1.66"],
    ]
    events = (
        page.locator("#view table").last.locator("small:visible, small:empty").all_inner_texts()
    )
    assert events[:4] == ["", "Subagent", "", f"{EXPIRED} · Pause of 20 min"]
    assert events[5] == "History compacted"


@pytest.mark.parametrize("width", [1000, 390])
def test_a_timeline_has_its_marks_where_altair_draws_them(page, logs, width):
    marks = """(svg) => {
      const box = (paths) => paths.map((path) => path.getBoundingClientRect())
        .map(({ x, y, right, bottom }) => [x - origin.x, y - origin.y, right - x, bottom - y]);
      const origin = svg.getBoundingClientRect();
      for (const path of svg.querySelectorAll(".stacks_marks path")) {
        const each = (d) => (path.setAttribute("d", d), path.cloneNode());
        path.replaceWith(...path.getAttribute("d").split(/(?=M)/).filter(Boolean).map(each));
      }
      const paths = svg.querySelectorAll(":is(.stacks_marks, .events_marks, .cost_marks) path");
      const labels = [...svg.querySelectorAll("text")].map((text) => text.textContent);
      return [box([...paths]).map((sides) => sides.map(Math.round)).sort(), labels];
    }"""
    opened(page, logs.session("long").to_html(), width)
    drawn = page.locator("#summary figure svg:visible").evaluate(marks)
    follow(page, "Sessions")
    follow(page, "Mend the cart")
    placed = page.locator("#view figure svg:visible").evaluate(marks)
    assert len(drawn[0]) > 12 and placed[1] == drawn[1]
    assert placed[0] == [pytest.approx(sides, abs=1) for sides in drawn[0]]


def test_a_costly_session_has_a_chart_in_which_a_mark_opens_its_miss(page, html):
    follow(opened(page, html, 390), "Mend the cart")
    page.locator('#view svg:visible .events_marks [fill="#c0392b"]').first.click()
    assert page.url.endswith("#miss=msg_01c")


def test_a_session_shows_what_filled_its_context(page, html):
    opened(page, html, address="#session=long")
    # Its input cost $1.6560 less 6 × $0.0015.
    parts = [float(row[1].strip("$<")) for row in rows(page, "Part")]
    assert sum(parts) == pytest.approx(1.647, abs=0.011)


def test_the_list_of_sessions_names_their_owners(page):
    batches = [
        ClaudeCode(f"s{n}", f"dev-{n}").turns(Usage(f"m{n}", 0, input=n)).batch() for n in (1, 2)
    ]
    with cachelens.load(logs_of(batches)) as loaded:
        opened(page, loaded.analyze().to_html(), address="#list=session")
    assert page.locator("main:not([hidden]) td small:visible").all_inner_texts() == [
        "dev-2",
        "dev-1",
    ]


def test_a_session_shows_its_share_of_the_plan(page):
    paused = [
        Transcript(name).turns(*(Usage(f"{name}{n}", n * 1200, write=40_000) for n in range(4)))
        for name in ("paused", "other")
    ]
    haiku = "claude-haiku-4-5"
    brief = Transcript("brief").turns(
        Usage("b1", 0, input=500, model=haiku), Usage("b2", 9, input=600, model=haiku)
    )
    lone = Transcript("lone").turns(Usage("c1", 0, input=500, model=haiku))
    with cachelens.load(logs_of(*(each.records for each in (*paused, brief, lone)))) as loaded:
        opened(page, loaded.analyze().to_html(), address="#session=paused")
    # On the 1-hour cache, one write at $6 and three reads at $0.30 replace four writes at $3.75.
    assert "About $0.32 " in page.inner_text("aside")
    page.goto(page.url.replace("=paused", "=brief"))
    assert "do not touch this session" in page.inner_text("aside")
    page.goto(page.url.replace("=brief", "=lone"))
    assert "plan" not in page.inner_text("aside")  # Lone calls are replayed only as their mean.


def test_sorting_and_filtering_survive_a_reload_and_back(page, html):
    def names():
        return [row[0] for row in rows(page, "Session")]

    follow(opened(page, html), "Sessions")
    assert names()[:2] == ["Mend the cart", "blog-9"]
    page.get_by_role("button", name="Cost").click()
    page.get_by_role("searchbox").fill("BLOG")
    expected = [f"blog-{n}" for n in range(1, 10)]
    assert names() == expected
    page.reload()
    assert names() == expected
    follow(page, "blog-3")
    page.reload()
    assert heading(page) == "blog-3"
    step(page, -1)
    assert names() == expected and page.get_by_role("searchbox").input_value() == "BLOG"
    step(page, -1)
    assert "15 calls cost $2.22" in heading(page)
    step(page, 1)
    assert names() == expected


def test_back_returns_to_the_place_and_the_link_that_was_left(page, html):
    link = opened(page, html).locator("#summary .session a", has_text="blog-8")
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    link.click()
    assert top > 200 and page.evaluate("scrollY") == 0
    step(page, -1)
    page.wait_for_function(f"() => scrollY === {top}")
    assert page.evaluate("document.activeElement.textContent") == "blog-8"


def test_a_table_of_the_summary_sorts_by_value(page, logs):
    opened(page, logs.usage(by="session").to_html())
    column = page.locator("th").all_inner_texts().index("Written")
    page.get_by_role("button", name="Written").click()
    written = [row[column] for row in rows(page, "Session")]
    assert written == ["250k", "180k", *(f"{n}0,000" for n in range(9, 0, -1))]


def test_the_keyboard_alone_reaches_the_evidence(page, html):
    def press_on(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == text:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {text}")

    opened(page, html)
    for text in ("Days", "Day", "2026-11-02", "Mend the cart", EXPIRED):
        press_on(text)
    assert page.url.endswith("#miss=msg_01d")
    assert page.evaluate("document.activeElement.tagName") == "H1"


@pytest.mark.parametrize("report", ["weekly", "postmortem"])
def test_the_other_reports_lead_into_the_same_views(page, logs, html, report):
    expected = opened(page, html, address="#miss=msg_01c").inner_text("#view")
    follow(opened(page, getattr(logs, report)().to_html()), "Mend the cart")
    page.locator('#view a[href="#miss=msg_01c"]').first.click()
    assert page.inner_text("#view") == expected


def test_an_address_that_the_file_does_not_hold_gives_the_command(page, html):
    opened(page, html, address="#session=it's gone")
    assert page.inner_text("#view code") == "cachelens session 'it'\\''s gone' logs --timezone UTC"
    for address in ("#list=constructor", "#cause=x", "#day=", "#miss=__proto__"):
        assert "does not hold" in heading(opened(page, html, address=address))


def test_without_scripts_and_in_print_the_summary_is_whole(browser, page, html):
    needs_emulation(browser)
    with browser.new_context(java_script_enabled=False) as context:
        plain = opened(context.new_page(), html, address="#session=long")
        text = plain.inner_text("body")
        assert plain.locator("figure svg:visible").count() == 1
        plain.get_by_text("The whole bill").click()
        assert plain.get_by_text("Cache reads").is_visible()
        assert plain.locator("a[href], button, nav:visible").count() == 0
    assert "15 calls cost $2.22" in text and "See all" not in text and "Click" not in text
    opened(page, html, address="#session=long").emulate_media(media="print")
    assert page.locator("nav:visible, input:visible").count() == 0
    assert re.findall(r"\$[\d.]+", page.inner_text("#summary")) == re.findall(r"\$[\d.]+", text)


def test_a_file_past_its_size_keeps_the_costliest_and_says_so(page, logs, html, monkeypatch):
    limit = len(html.encode()) - 3000
    monkeypatch.setattr("cachelens.reports.explorer.packing.MAX_PAGE_BYTES", limit)
    small = logs.analyze().to_html()
    assert len(small.encode()) <= limit
    sessions = every_view(opened(page, small))["#list=session"]
    kept = re.findall(r"^(Mend the cart|blog-\d)$", sessions, re.MULTILINE)
    assert kept == ["Mend the cart", *(f"blog-{n}" for n in range(9, 0, -1))][: len(kept)]
    assert f"{10 - len(kept)} cheaper sessions are left out" in sessions
    assert "cachelens usage --by session logs" in sessions


def test_a_session_past_the_detailed_ones_has_its_figures(page, logs, monkeypatch):
    monkeypatch.setattr("cachelens.reports.explorer.MAX_DETAILED_SESSIONS", 2)
    follow(opened(page, logs.analyze().to_html()), "Sessions")
    assert "8 are listed without a timeline" in page.inner_text("#view")
    follow(page, "blog-8")
    assert page.inner_text(".lead") == "1 call cost $0.10."
    assert "cachelens session blog-8 logs" in page.inner_text("#view .warning")
