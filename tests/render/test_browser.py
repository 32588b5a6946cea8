import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import ROOT, SAMPLES, logs_of, run
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage

MARKUP = "<img src=x onerror=alert(1)><script>\x1b\0&"
SHOWN = "<img src=x onerror=alert(1)><script>\ufffd\ufffd&"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH, so no page is opened in a browser")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=arguments)


def opened(browser, *arguments, width=1000):
    result = run(*arguments, "--html", "page.html")
    assert result.exit_code == 0, result.output
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    address = Path("page.html").absolute().as_uri()
    page.goto(address)
    assert requests == [address]
    assert page.locator("script, img, link, iframe").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


@pytest.mark.parametrize("width", [1000, 390])
def test_the_report_draws_its_charts_offline(browser, width):
    page = opened(browser, "analyze", SAMPLES, width=width)
    drawings = page.locator("figure svg:visible").all()
    assert len(drawings) == 7  # days, gaps and five sessions
    for drawing in drawings:
        assert drawing.bounding_box()["height"] > 100
        assert drawing.locator(".mark-rect path").count() > 5
    assert "wasted on cache misses" in page.inner_text("h1")


def test_names_from_a_log_stay_text(browser):
    transcript = Transcript(f"session{MARKUP}", f"project{MARKUP}")
    first = Usage("msg_01a", 0, write=20_000)
    transcript.prompt(0)
    transcript.reply(first, tool=f"tool{MARKUP}")
    transcript.result(5, first, "x" * 4000)
    transcript.reply(Usage("msg_01b", 9, read=20_000, write=1000))
    transcript.turns(Usage("msg_01c", 20, write=22_000, model=f"model{MARKUP}"))
    logs = logs_of(transcript.records)
    text = opened(browser, "analyze", logs).inner_text("body")
    for name in ("session", "project", "model", "tool"):
        assert name + SHOWN in text
    for command in (["weekly"], ["session", "session"], ["postmortem", "--since", "2026-11-02"]):
        assert "project" + SHOWN in opened(browser, *command, logs).inner_text("body")


@pytest.mark.parametrize(
    ("command", "charts"),
    [
        (["weekly", SAMPLES], 2),
        (["postmortem", SAMPLES], 2),
        (["postmortem", SAMPLES / "pi"], 1),
        (["session", "support-15-2", SAMPLES], 1),
        (["explain", "msg_01bot15c2n3", SAMPLES], 0),
        (["reconcile", ROOT / "docs/examples/bill.csv", SAMPLES], 1),
        (["whatif", SAMPLES], 0),
        (["simulate", "--from-logs", SAMPLES / "voice.log"], 2),
    ],
)
def test_every_page_fits_a_phone(browser, command, charts):
    assert opened(browser, *command, width=390).locator("figure svg:visible").count() == charts
