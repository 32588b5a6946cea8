"""What a reader meets first, and whether each finding leads on."""

import re
import shlex

import pytest

import cachelens
from tests.conftest import ROOT, SAMPLES, logs_of, run
from tests.diagnosis.test_endpoints import lines, stamped
from tests.render.conftest import every_view, in_each_browser, needs_emulation, opened, rows
from tests.reports.test_postmortem import session, usual_days
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage

pytestmark = in_each_browser
SHOWN = "main:not([hidden])"


@pytest.fixture(scope="module")
def pages():
    with cachelens.load(SAMPLES) as logs, cachelens.load(ROOT / "docs/examples/otel") as team:
        reports = logs.analyze(), logs.weekly(), logs.postmortem(), team.analyze()
        return [each.to_html() for each in reports]


def page_of(*files, report="analyze", **options):
    with cachelens.load(logs_of(*files), timezone="UTC", **options) as logs:
        return getattr(logs, report)().to_html()


def click(page, text):
    page.locator(f"nav a, {SHOWN} a[href]", has_text=text).first.click()


def test_an_action_leads_to_its_endpoint_its_misses_and_back(page):
    opened(page, page_of([each | {"route": "POST /classify"} for each in lines(stamped)]))
    assert page.inner_text(".plan b").endswith("for endpoint POST /classify")
    assert "Sessions" not in page.inner_text("nav") + page.inner_text(".tiles")
    click(page, "See the endpoint")
    assert page.inner_text("#view h1") == "Endpoint POST /classify"
    assert "5 calls to claude-sonnet-4-6, 2 Nov 2026, usually 30 s apart" in page.inner_text(
        "#view"
    )
    assert [row[0] for row in rows(page, "Range")] == [
        "Shared by its calls",
        "Varies from call to call",
    ]
    assert all(len(each) == 1 for each in page.locator("#view mark").all_inner_texts())
    assert "changing_text + question" in page.inner_text("#view .copied")
    assert len(rows(page, "Miss")) == 4
    click(page, "System prompt changed")
    click(page, "POST /classify")
    assert page.inner_text("#view h1") == "Endpoint POST /classify"


def test_an_action_leads_to_the_sessions_in_which_it_saves_and_its_setting_is_copied(page):
    paused = (
        Transcript(name).turns(*(Usage(f"{name}{n}", n * 1200, write=size) for n in range(4)))
        for name, size in (("small", 40_000), ("large", 80_000))
    )
    opened(page, page_of(*(each.records for each in paused)))
    page.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    click(page, "See the evidence")
    # One write at $6 and three reads at $0.30 replace four writes at $3.75.
    assert [(row[0], row[-1]) for row in rows(page, "Saving")] == [
        ("large", "$0.65"),
        ("small", "$0.32"),
    ]
    assert len(rows(page, "Miss")) == 6
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("Control+v")
    assert page.locator("textarea").input_value() == '{"promptCacheTtl": "1h"}'


def test_a_postmortem_links_its_session_first_and_every_day_of_its_chart_opens(page):
    runaway = session("runaway", 9, calls=20)
    runaway.append({"type": "custom-title", "customTitle": "Port it", "sessionId": "runaway"})
    opened(page, page_of(*usual_days(range(12)), runaway, report="postmortem"))
    assert re.match(r"[^:]+ and session “Port it” explains", page.inner_text("h1"))
    page.locator("h1 a").click()
    assert page.url.endswith("#session=runaway")
    for day in (2, 11, 13):
        click(page, "Summary")
        page.locator(f'.days svg:visible [aria-label="2026-11-{day:02}"]').first.click()
        assert len(rows(page, "Session")) == (3 if day == 11 else 2)
        assert ("outside the report's period" in page.inner_text("#view")) == (day != 11)
    click(page, "usual11a")
    assert page.locator("#view figure svg:visible").count() == 1
    click(page, "Sessions")
    assert [row[0] for row in rows(page, "Session")] == ["Port it", "usual9a", "usual9b"]


def test_a_total_that_is_too_low_says_so_under_the_headline(page):
    known, unknown = Usage("msg_01a", 0, input=900), Usage("msg_01b", 9, input=9, model="mystery")
    opened(page, page_of([*Transcript().turns(known, unknown).records, "{cut"]))
    warning = page.inner_text("h1 + .warning")
    assert "Unpriced: 1 call to mystery" in warning and "Rejected" in warning
    assert page.locator(".warning").count() == 1


def test_waste_that_cannot_be_seen_is_no_zero_in_any_view(page, pages):
    opened(page, pages[0], address="#list=source")
    waste = {row[0]: row[-2] for row in rows(page, "Source")}
    assert (waste["Copilot CLI"], waste["Codex"][0]) == ("–", "$")
    click(page, "Copilot CLI")
    assert [row[-2] for row in rows(page, "Session")] == ["–"]


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_a_summary_is_at_most_four_screens_and_its_menu_shows_every_entry(
    page, pages, width, height
):
    for html in pages:
        opened(page, html, width)
        assert page.evaluate("document.documentElement.scrollHeight") <= 4 * height
        ends = "(links) => links.map((link) => link.getBoundingClientRect().right)"
        assert max(page.locator("nav a").evaluate_all(ends)) <= width


def test_no_view_shows_a_backtick_or_a_table_of_two_precisions(page, pages):
    places = """() => [...document.querySelectorAll("main:not([hidden]) table")].map((table) =>
      [...table.querySelectorAll("td.number")].map((c) => c.innerText.match(/\\$[\\d,]+\\.(\\d+)/))
        .filter(Boolean).map((found) => found[1].length))"""
    for html in pages[:3]:
        for address, text in every_view(opened(page, html)).items():
            page.evaluate("(address) => { location.hash = address }", address)
            assert not re.search("`|<code>| PATH", text), address
            assert all(len(set(each)) <= 1 for each in page.evaluate(places)), address


_LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, n) => sum + [0.2126, 0.7152, 0.0722][n] * part, 0.05);
  const ground = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(node.parentElement) : colour;
  };
  const written = [...document.querySelectorAll("body *")].filter((node) => node.checkVisibility()
    && [...node.childNodes].some((each) => each.nodeType === 3 && each.data.trim()));
  return Math.min(...written.map((node) => {
    const ink = light(getComputedStyle(node)[node.tagName === "text" ? "fill" : "color"]);
    return Math.max(ink / light(ground(node)), light(ground(node)) / ink);
  }));
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_a_contrast_of_four_and_a_half(browser, page, pages, scheme):
    if scheme == "dark":
        needs_emulation(browser)
    opened(page, pages[0]).emulate_media(color_scheme=scheme)
    for address in ("", "topic=Cache", "session=support-15-2", "miss=msg_01bot15c2n3"):
        page.evaluate("(address) => { location.hash = address }", address)
        assert page.evaluate(_LEAST_CONTRAST) >= 4.5, address


@pytest.fixture(scope="module")
def many_sessions():
    models = "claude-sonnet-4-6", "claude-haiku-4-5"
    files = [
        Transcript(f"s{n}").turns(Usage(f"m{n}", n, input=1000 + n, model=models[n < 3])).records
        for n in range(60)
    ]
    files[7].append({"type": "pr-link", "sessionId": "s7", "prNumber": 44, "prRepository": "a/b"})
    return page_of(*files)


def test_the_filter_finds_a_model_or_a_pull_request_and_a_phone_keeps_dates(page, many_sessions):
    opened(page, many_sessions, 390, "#list=session")
    for words, expected in (("haiku", ["s2", "s1", "s0"]), ("#44", ["s7"])):
        page.get_by_role("searchbox").fill(words)
        assert [row[0] for row in rows(page, "Session")] == expected
    assert page.locator("#view time:visible").all_inner_texts() == ["2026-11-02 00:00"]


def test_the_keyboard_goes_on_from_the_first_new_row(page, many_sessions):
    opened(page, many_sessions, address="#list=session")
    page.get_by_role("button", name="Show more").press("Enter")
    assert page.evaluate("document.activeElement.textContent") == rows(page, "Session")[50][0]


def test_a_printed_list_has_all_its_rows_or_names_its_filter(page, many_sessions):
    def printed():
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        found = len(rows(page, "Session")), page.text_content("#view .omitted")
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        return found

    opened(page, many_sessions, address="#list=session")
    assert printed() == (60, "") and len(rows(page, "Session")) == 50
    page.get_by_role("searchbox").fill("haiku")
    assert printed() == (3, "Of 60 rows, this leaves out 57 by the filter “haiku”.")


def test_every_command_in_a_view_works_as_printed(page, monkeypatch):
    monkeypatch.setattr("cachelens.reports.explorer.MAX_DETAILED_SESSIONS", 0)
    monkeypatch.setattr("cachelens.reports.explorer.MAX_EXCERPTS", 0)
    monkeypatch.setattr("cachelens.reports.explorer.MAX_MISSES", 3)
    chat = Transcript("it's").turns(Usage("msg_01a", 0, input=9), Usage("msg_01b", 9, input=19))
    opened(page, page_of(lines(stamped), chat.records))
    commands = set()
    for address in every_view(page):
        page.evaluate("(address) => { location.hash = address }", address)
        commands |= {*page.locator(f"{SHOWN} code", has_text="cachelens ").all_text_contents()}
    verbs = {"session", "explain", "compare", "usage", "analyze"}
    assert {each.split()[1] for each in commands} == verbs
    for line in commands:
        assert run(*shlex.split(line)[1:]).exit_code == 0, line
