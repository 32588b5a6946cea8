import re
from pathlib import Path

import pytest

from tools.browser import PROGRAMS, launched

# It opens three views of a kind, and every list and topic.
_WALK = """() => {
  const [texts, kinds] = [new Map([["", null]]), []];
  for (const address of texts.keys()) {
    location.hash = address;
    const shown = document.querySelector("main:not([hidden])");
    if (document.documentElement.scrollWidth > innerWidth) throw Error(`${address} is too wide`);
    if (shown.querySelector("img, script")) throw Error(`${address} has markup from a log`);
    texts.set(address, shown.innerText);
    for (const { hash } of document.querySelectorAll("nav a, main:not([hidden]) a[href]")) {
      const kind = /^#(list|topic)/.test(hash) ? hash : hash.split("=")[0];
      if (texts.has(hash) || kinds.filter((each) => each === kind).length > 2) continue;
      texts.set(hash, null);
      kinds.push(kind);
    }
  }
  return Object.fromEntries(texts);
}"""


@pytest.fixture(autouse=True)
def quick_pages():
    """Here the page is the point, so it is made and drawn as a user's is."""


in_each_browser = pytest.mark.parametrize("browser", PROGRAMS, indirect=True)


@pytest.fixture(scope="module")
def browser(request):
    name = getattr(request, "param", "chromium")
    if PROGRAMS[name] is None:
        pytest.skip(f"{name} is not on PATH, so no page is opened in it")
    with launched(name) as started:
        yield started


@pytest.fixture(scope="module")
def tab(browser):
    """One for all, because each new one starts a process."""
    tab = browser.new_page(timezone_id="Asia/Tokyo", locale="de-DE")  # neither may show
    tab.set_default_timeout(10_000)
    return tab


@pytest.fixture
def page(tab):
    """It fails a test in which a script fails, or the security policy refuses something."""
    yield tab
    faults = [*tab.page_errors(), *(m for m in tab.console_messages() if m.type == "error")]
    requested = {request.url.split("#")[0] for request in tab.requests()}
    tab.emulate_media(media="screen", color_scheme="light")
    tab.clear_page_errors()
    tab.clear_console_messages()
    assert not faults
    assert all(each.endswith("/page.html") for each in requested)


def needs_emulation(browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Firefox takes no order to turn off scripts, or to show a page dark or printed")


def opened(page, html, width=1000, address=""):
    Path("page.html").write_text(html, "utf-8")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("about:blank")
    page.goto(Path("page.html").absolute().as_uri() + address)
    assert page.locator("[src], link, iframe").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def every_view(page):
    """The text of the views that the page's links lead to, by address."""
    views = page.evaluate(_WALK)
    for address, text in views.items():
        assert not re.search(r"undefined|NaN|\[object|\bnull\b", text), address
    return views


def rows(page, heading):
    """The cells' first lines, in the shown table with this heading."""
    table = page.locator("main:not([hidden]) table", has=page.locator(f"th:has-text('{heading}')"))
    cells = "(rows) => rows.map((row) => [...row.cells].map((c) => c.innerText.split('\\n')[0]))"
    return table.first.locator("tbody tr").evaluate_all(cells)
