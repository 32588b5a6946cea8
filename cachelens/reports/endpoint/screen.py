"""`cachelens explain` on an endpoint: what it wastes, the code that ends that, and the evidence."""

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count
from cachelens.render.labels import short_path
from cachelens.render.terminal import Screen
from cachelens.reports.endpoint import EndpointReport
from cachelens.reports.explanation.screen import show_excerpt
from cachelens.sections.endpoints import wording
from cachelens.sections.spend.wording import cost
from cachelens.sections.waste.wording import conclusion

_SHOWN_MISSES = 3


def headline(report: EndpointReport) -> str:
    return f"Endpoint {report.endpoint.name}: {conclusion(report.totals, report.causes)[0]}"


def show(screen: Screen, report: EndpointReport) -> None:
    found, totals = report.endpoint, report.totals
    screen.keep_narrow()
    screen.say(headline(report), "bold")
    screen.say(f"{wording.traffic(found)} {wording.flaws(found)}")
    if report.excerpt:
        screen.say()
        show_excerpt(screen, report.excerpt)
    parts = ((name, count(tokens)) for name, tokens in wording.prompt_parts(found))
    screen.table(("Its prompt, from start to end", ">Tokens"), parts)
    screen.say(wording.breakpoint_place(found))
    screen.table(
        ("Costliest misses", "Where", ">Re-billed"),
        (
            (
                CAUSES[each.cause].title,
                f"{short_path(each.file)}:{each.line}",
                cost(totals, each.rebilled_usd, each.rebilled_equivalents),
            )
            for each in report.misses[:_SHOWN_MISSES]
        ),
    )
    if found.change:
        screen.say()
        screen.say(f"Fix: {wording.remedy(found)}")
        if found.code:
            screen.say(f"{wording.code_heading(found)}:")
            screen.code(found.code)
        screen.say(wording.next_step(found), "dim")
