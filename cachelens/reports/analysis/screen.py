"""The summary of `cachelens analyze`: the bill, the plan, what is in force and the next step."""

from collections.abc import Iterator
from enum import IntEnum, auto

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import percent, plural
from cachelens.render.labels import capitalized, day_range, first_few
from cachelens.render.one_screen import (
    ALWAYS,
    Part,
    show_fitting,
    side_by_side,
    spare_rows,
)
from cachelens.render.terminal import Screen
from cachelens.reports.analysis import Analysis, wording
from cachelens.sections.actions import Action
from cachelens.sections.actions import wording as plan_wording
from cachelens.sections.intake.wording import fields_taken, intake_summary
from cachelens.sections.sources.wording import by_source, found_in
from cachelens.sections.spend.wording import TOKEN_CLASSES, cost
from cachelens.sections.waste.wording import conclusion, wasted

headline = wording.bill_and_plan


class Rank(IntEnum):
    """The order in which parts get the rows that are left. The page has all of them."""

    SPACE = auto()
    RIVAL = auto()
    ENDED = auto()
    SOURCES = auto()
    HOW = auto()
    CREDIT = auto()
    HEADING = auto()
    WHOM = auto()
    FOLDERS = auto()
    MORE_SPACE = auto()
    FIELDS = auto()


def show(screen: Screen, report: Analysis) -> None:
    screen.keep_narrow()
    if not report.totals.requests:
        screen.say(headline(report), "bold")
        return
    above = [Part([headline(report)], style="bold"), *_bill(screen, report)]
    below = [*_done(report), Part([""], Rank.MORE_SPACE)]
    below.append(Part([wording.next_step(report)], style="bold"))
    planned = len(plan_wording.planned(report))
    for shown_actions in range(planned, min(planned, 1) - 1, -1):
        parts = [*above, *_plan(screen, report, shown_actions), *below]
        if spare_rows(screen, parts) >= 0:
            break
    show_fitting(screen, parts)


def _bill(screen: Screen, report: Analysis) -> Iterator[Part]:
    totals = report.totals
    period = capitalized(day_range(totals.first_day, totals.last_day))
    yield Part([f"{period}. Hit rate {percent(totals.hit_rate)}. {intake_summary(report.ingest)}"])
    if report.found_agents:
        yield Part([found_in(report.found_agents)], Rank.FOLDERS)
    yield Part(fields_taken(report.ingest), Rank.FIELDS, "dim")
    if totals.is_priced and report.sources[1:]:
        yield Part([by_source(report.sources)], Rank.SOURCES)
    yield Part([""], Rank.SPACE)
    price = screen.price_heading.removeprefix(">") if totals.is_priced else "Cost"
    bill = [
        (TOKEN_CLASSES[each.token_class][0], cost(totals, each.cost_usd, each.input_equivalents))
        for each in report.bill
    ]
    left, right = [("Bill", price), *bill], _waste(report, len(bill))
    heading, *rows = side_by_side(left, right, screen.console.width)
    yield from (Part([heading], style="bold"), Part(rows))
    if not totals.is_priced:
        yield Part(["No price is known, so costs are in input-token equivalents (eq.)."])


def _waste(report: Analysis, most_rows: int) -> list[tuple[str, str]]:
    totals, causes = report.totals, [each for each in report.causes if not each.is_expected]
    rest = causes[most_rows - 1 :] if causes[most_rows:] else []
    groups = [(CAUSES[each.cause].title, [each]) for each in causes if each not in rest]
    groups += [(plural(len(rest), "more cause"), rest)] * bool(rest)
    share = f" ({percent(totals.waste_share)})" * bool(totals.waste_share)
    rows = [(f"Wasted on cache misses{share}", wasted(totals))]
    for title, own in groups:
        priced = [each.rebilled_usd for each in own if each.rebilled_usd is not None]
        equivalents = sum(each.rebilled_equivalents for each in own)
        rows.append((title, cost(totals, sum(priced) if priced else None, equivalents)))
    return rows


def _plan(screen: Screen, report: Analysis, shown_actions: int) -> Iterator[Part]:
    yield Part([""])
    actions, is_applied = plan_wording.planned(report), plan_wording.can_be_applied(report)
    if actions:
        yield Part(["The plan, estimated by a replay of these calls"], Rank.HEADING, "bold")
    elif report.actions:
        yield Part([plan_wording.no_plan(report)])
    elif wording.needs_fix(report):
        yield Part([conclusion(report.totals, report.causes)[1] or plan_wording.no_plan(report)])
    for number, action in enumerate(actions[:shown_actions], 1):
        # The next step shows how to change an agent's settings or an endpoint, and nothing else.
        is_how_needed = number == 1 and not (action.settings if is_applied else action.endpoint)
        yield from _action(screen, f"{number}. ", action, ALWAYS if is_how_needed else Rank.HOW)
    if rest := actions[shown_actions:]:
        yield Part([f"The report has {plural(len(rest), 'smaller change')} too."], style="dim")
    if more := plan_wording.more_endpoints(report):
        yield Part([more])
    for action in plan_wording.telling_doubted(report):
        yield Part([f"Beside the plan: {plan_wording.claim_with_price(action)}"], Rank.RIVAL)


def _done(report: Analysis) -> Iterator[Part]:
    for number, sentence in enumerate(plan_wording.credits(report)):
        yield Part([sentence], Rank.CREDIT if number else ALWAYS)
    if uncredited := [each.title for each in report.in_force if each.saved_usd is None]:
        yield Part([f"In force: {first_few(uncredited, 2)}."], Rank.CREDIT)
    for number, sentence in enumerate(plan_wording.ended(report)):
        yield Part([sentence], Rank.CREDIT if number else Rank.ENDED)


def _action(screen: Screen, number: str, action: Action, how_rank: int) -> Iterator[Part]:
    claim = f"{number}{plan_wording.claim(action)}"
    joined, apart = f"{claim} {action.tradeoff}".strip(), [claim, f"   {action.tradeoff}"]
    yield Part(apart if screen.rows_for(*apart) <= screen.rows_for(joined) else [joined])
    if whom := plan_wording.whom(action):  # A setting for some people must not be made for all.
        is_for_all = action.reach and action.reach.is_for_all
        yield Part([f"   {whom}"], Rank.WHOM if is_for_all else how_rank)
    how = [*map(plan_wording.in_file, action.snippets), action.note]
    how += ["The report has the code."] * bool(action.code and not action.endpoint)
    yield Part([f"   {line}" for line in how if line], how_rank, "green")
