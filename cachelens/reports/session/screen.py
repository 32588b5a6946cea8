"""`cachelens session`: the totals, then every call."""

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, percent, tokens, usd
from cachelens.render.labels import local_time
from cachelens.render.terminal import Screen
from cachelens.reports.session import Session, wording
from cachelens.sections.context.wording import part_name
from cachelens.sections.cuts.wording import payoffs
from cachelens.sections.spend.wording import cost
from cachelens.sections.waste.wording import conclusion


def headline(report: Session) -> str:
    return conclusion(report.totals, report.causes)[0]


def show(screen: Screen, report: Session) -> None:
    totals = report.totals
    screen.keep_narrow()
    screen.say(f"Session {report.session_id}" + (f", {report.project}" if report.project else ""))
    screen.say(headline(report), "bold")
    screen.say(wording.session_summary(totals))
    screen.table(
        ("What filled the context (estimated)", ">Cost", ">Share"),
        (
            (part_name(part.part, part.tool), usd(part.cost_usd), percent(part.share))
            for part in report.context[:6]
        ),
    )
    subagents = dict.fromkeys(call.agent_id for call in report.calls if call.agent_id)
    labels: dict[str | None, str] = {each: f"sub {n}" for n, each in enumerate(subagents, 1)}
    has_agents = bool(subagents)
    screen.table(
        (
            ">Call",
            ">Time",
            *["Agent"] * has_agents,
            ">Read",
            ">Written",
            ">Uncached",
            ">Output",
            ">Cost",
        ),
        (
            (
                ("*" if call.cause else "") + count(call.number),
                local_time(call.started_at, report.timezone, "%m-%d %H:%M"),
                *[labels.get(call.agent_id, "")] * has_agents,
                *map(
                    tokens,
                    (
                        call.cache_read_tokens,
                        call.cache_write_tokens,
                        call.input_tokens,
                        call.output_tokens,
                    ),
                ),
                cost(totals, call.cost_usd, call.input_equivalents),
            )
            for call in report.calls
        ),
    )
    screen.table(
        (">Call", "Miss (*)", ">Re-billed"),
        (
            (
                count(call.number),
                f"{CAUSES[call.cause].title}: {call.evidence}",
                cost(totals, call.rebilled_usd, call.rebilled_equivalents),
            )
            for call in report.calls
            if call.cause
        ),
    )
    if report.cut_payoffs:
        screen.say()
        screen.say(payoffs(report.cut_payoffs))
