"""The summary of `cachelens analyze`, on one screen."""

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, percent, plural, tokens
from cachelens.render.labels import day_range
from cachelens.render.terminal import Screen
from cachelens.reports.analysis import Analysis
from cachelens.reports.analysis.wording import headline, needs_fix, opens_with_plan
from cachelens.sections.actions.screen import show_people, show_plan
from cachelens.sections.bands.wording import large_calls
from cachelens.sections.context.wording import part_name
from cachelens.sections.intake.screen import show_silences
from cachelens.sections.intake.wording import fields_taken, intake_summary
from cachelens.sections.sources.wording import by_source, where_found
from cachelens.sections.spend.wording import TOKEN_CLASSES, cost
from cachelens.sections.unlogged.wording import unlogged
from cachelens.sections.waste.wording import conclusion

_SHOWN_CAUSES = 5


def show(screen: Screen, analysis: Analysis) -> None:
    totals = analysis.totals
    summary, fix = conclusion(totals, analysis.causes)
    screen.say(headline(analysis), "bold")
    show_silences(screen, analysis.silences)
    if fix and needs_fix(analysis):
        screen.say(fix)
    show_plan(screen, analysis)
    if opens_with_plan(analysis):
        screen.say()
        screen.say(summary)
    if not totals.requests:
        return
    period = day_range(totals.first_day, totals.last_day)
    screen.table(
        (
            f"Bill, {period}",
            ">Tokens",
            screen.price_heading if totals.is_priced else ">Cost",
            ">Share",
        ),
        (
            (
                TOKEN_CLASSES[line.token_class][0],
                tokens(line.tokens),
                cost(totals, line.cost_usd, line.input_equivalents),
                percent(line.share),
            )
            for line in analysis.bill
        ),
    )
    if totals.is_priced and analysis.sources[1:]:
        screen.say(by_source(analysis.sources))
    causes = sorted(analysis.causes, key=lambda cause: cause.is_expected)
    screen.table(
        ("Cause of misses", ">Misses", ">Tokens", ">Re-billed"),
        (
            (
                CAUSES[cause.cause].title + (" (expected)" if cause.is_expected else ""),
                count(cause.misses),
                tokens(cause.rebilled_tokens),
                cost(totals, cause.rebilled_usd, cause.rebilled_equivalents),
            )
            for cause in causes[:_SHOWN_CAUSES]
        ),
    )
    if rest := causes[_SHOWN_CAUSES:]:
        screen.say(f"and {plural(len(rest), 'more cause')} in the report", "dim")
    show_people(screen, analysis)
    screen.say()
    if note := large_calls(analysis.context_bands, totals):
        screen.say(note)
    if analysis.context:
        parts = (
            f"{part_name(part.part, part.tool)} {percent(part.share)}"
            for part in analysis.context[:3]
        )
        screen.say(f"Input cost, estimated: {', '.join(parts)}.")
    if analysis.unlogged.cost_usd:
        screen.say(unlogged(analysis.unlogged))
    unit = "" if totals.is_priced else " eq. = input-token equivalents."
    screen.say(f"Hit rate {percent(totals.hit_rate)}. {intake_summary(analysis.ingest)}{unit}")
    if analysis.found_agents is not None:
        screen.say(where_found(analysis.found_agents))
    for sentence in fields_taken(analysis.ingest):
        screen.say(sentence, "dim")
