import pytest

import cachelens
from tests.conftest import ROOT, SAMPLES, logs_of
from tests.render.conftest import every_view, opened
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage

MARKUP = "<img src=x onerror=alert(1)><!--<script>\x1b\0&"
SHOWN = "<img src=x onerror=alert(1)><!--<script>\ufffd\ufffd&"


@pytest.fixture(scope="module")
def samples():
    with cachelens.load(SAMPLES) as logs:
        yield logs


@pytest.fixture(scope="module")
def report_page(samples):
    return samples.analyze().to_html()


@pytest.mark.parametrize("width", [1000, 390])
def test_the_report_draws_its_charts_offline(page, report_page, width):
    opened(page, report_page, width)
    for entry in ("Summary", "Cache"):  # with the chart of the days, and that of the pauses
        page.get_by_role("link", name=entry, exact=True).click()
        drawing = page.locator("main:not([hidden]) figure svg:visible")
        assert drawing.bounding_box()["height"] > 100
        assert drawing.locator(".mark-rect path").count() > 5
    assert "would have saved" in page.text_content("#summary h1")


def test_names_from_a_log_stay_text(page):
    transcript = Transcript(f"session{MARKUP}", f"project{MARKUP}")
    first = Usage("msg_01a", 0, write=20_000)
    transcript.prompt(0)
    transcript.reply(first, tool=f"tool{MARKUP}")
    transcript.result(5, first, "x" * 4000)
    transcript.reply(Usage("msg_01b", 9, read=20_000, write=1000))
    transcript.turns(Usage("msg_01c", 20, write=22_000, model=f"model{MARKUP}"))
    title = {"type": "custom-title", "customTitle": f"</script>{MARKUP}"}
    transcript.records.append(title | transcript.common)
    with cachelens.load(logs_of(transcript.records), since="2026-11-02") as logs:
        analysis, *others = (
            logs.analyze(),
            logs.weekly(),
            logs.session("session"),
            logs.postmortem(),
            logs.usage(by="project"),
        )
    views = every_view(opened(page, analysis.to_html()))
    (session,) = (text for address, text in views.items() if address.startswith("#session="))
    for name in ("</script>", "project", "model", "tool"):
        assert (
            name + SHOWN in views["#topic=Context" if name == "tool" else ""]
            and name + SHOWN in session
        )
    assert "session" + SHOWN in session
    for report in others:
        assert "project" + SHOWN in opened(page, report.to_html()).inner_text("body")


def charts_on_a_phone(page, html):
    return opened(page, html, width=390).locator("figure svg:visible").count()


@pytest.mark.parametrize(
    ("report", "arguments", "charts"),
    [
        ("weekly", [], 1),
        ("postmortem", [], 1),
        ("session", ["support-15-2"], 1),
        ("explain", ["msg_01bot15c2n3"], 0),
        ("reconcile", [ROOT / "docs/examples/bill.csv"], 1),
        ("whatif", [], 0),
        ("usage", ["week", "model,team"], 0),
    ],
)
def test_every_page_on_the_samples_fits_a_phone(page, samples, report, arguments, charts):
    assert charts_on_a_phone(page, getattr(samples, report)(*arguments).to_html()) == charts


def test_a_postmortem_with_no_incident_fits_a_phone(page):
    with cachelens.load(SAMPLES / "pi") as logs:
        assert charts_on_a_phone(page, logs.postmortem().to_html()) == 1


def test_a_simulation_fits_a_phone(page):
    with cachelens.load(SAMPLES / "voice.log") as logs:
        assert charts_on_a_phone(page, cachelens.simulate(from_logs=logs).to_html()) == 2


@pytest.mark.parametrize(
    ("report", "logs"),
    [("analyze", "voice.log"), ("analyze", "sdk"), ("weekly", "litellm"), ("postmortem", "pi")],
)
def test_every_link_on_the_samples_leads_to_a_view_that_fits_a_phone(page, report, logs):
    with cachelens.load(SAMPLES / logs) as loaded:
        html = getattr(loaded, report)().to_html()
    views = every_view(opened(page, html, width=390))
    assert {"#day", "#model", "#session"} <= {address.split("=")[0] for address in views}
    assert not any("does not hold" in text for text in views.values())
