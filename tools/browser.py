"""The browsers on PATH, for the tests and benchmarks that open a page."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

PROGRAMS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}


@contextmanager
def launched(name: str = "chromium") -> Iterator[Browser]:
    with sync_playwright() as playwright:
        if name == "firefox":  # this channel drives an ordinary build, through WebDriver BiDi
            yield playwright.firefox.launch(executable_path=PROGRAMS[name], channel="moz-firefox")
        else:
            arguments = ["--disable-background-networking"]
            yield playwright.chromium.launch(executable_path=PROGRAMS[name], args=arguments)
