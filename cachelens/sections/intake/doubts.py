"""Caveats about the cost of the calls that were read: missing counts, and doubtful prices."""

from collections.abc import Iterator
from math import isclose
from typing import NamedTuple

from msgspec import Struct

from cachelens.clients import Caveats, client_name, clients
from cachelens.core.database import sql
from cachelens.core.units import plural, series, usd
from cachelens.results.calls import Calls
from cachelens.sections import spend

_NAMED_MODELS = 3
_NAMED_DISPUTES = 6
TOLERATED_COST_SHARE = 0.02


class Caveat(NamedTuple):
    text: str
    # One line for the terminal's summary. Empty if the reader can believe the figures without it.
    note: str = ""


class _Doubts(Struct):
    """How many of a source's calls lack a count, and what those with a stated charge cost."""

    source: str
    blind: int
    sums: int
    unseen_usd: float  # what the blind calls and the sums cost
    stubs: int
    uncounted: int
    free: int
    charged: int
    charged_usd: float
    listed_usd: float
    copilot_usd: float
    copilot_claude_writes: int | None


def as_it_is(text: str) -> Caveat:
    """Makes a caveat that always matters, and is short enough to be its own note."""
    return Caveat(text, text)


def first_of(name: str, number: int) -> str:
    return f"{name} and {number - 1:,} more" if number > 1 else name


def about_costs(calls: Calls) -> Iterator[Caveat]:
    totals = spend.totals(calls)
    doubts = calls.rows(_Doubts, sql("sections/intake/doubts"))
    least_usd = TOLERATED_COST_SHARE * (totals.cost_usd or 0)  # that is worth a note
    yield from _unpriced(calls) if totals.unpriced_requests else ()
    yield from _disputed(calls, least_usd)
    yield from _through_copilot(calls, doubts, least_usd)
    yield from _of_missing_cache_counts(doubts, least_usd)
    yield from _of_counts_and_charges(doubts, least_usd)
    for source, agents, sessions in calls.tuples(sql("sections/intake/absent_agents")):
        yield Caveat(
            f"Too low: {plural(sessions, 'session')} started {plural(agents, 'subagent')} whose "
            f"logs are absent, so their cost is not counted. {_own(source).absent_subagents}",
            f"Too low: no log was found for {plural(agents, 'subagent')} of {client_name(source)}.",
        )


def _own(source: str) -> Caveats:
    return clients()[source].caveats if source in clients() else Caveats()


def _of_missing_cache_counts(doubts: list[_Doubts], least_usd: float) -> Iterator[Caveat]:
    for each in doubts:
        own, name = _own(each.source), client_name(each.source)
        unseen = f"No miss can be seen in {usd(each.unseen_usd)} of {name}: {{}}."
        unseen *= each.unseen_usd >= least_usd
        if each.sums and own.sums:
            yield Caveat(own.sums, unseen.format("it logs only sums"))
        if each.blind and own.blind:
            yield Caveat(own.blind, f"Too low: {name} has not logged the input of every session.")
        if each.blind and each.source == "litellm":
            yield Caveat(
                f"No cache counts in {plural(each.blind, 'spend row')} or "
                f"payload{'s' * (each.blind > 1)}, so no miss can be seen there. Each takes its "
                "logged cost, or is priced as uncached. Export `metadata` too.",
                unseen.format("export `metadata` too"),
            )
        if each.blind and each.source == "sdk":
            yield Caveat(
                f"No cache counts in the spans of {plural(each.blind, 'call')}, so no miss can be "
                "seen there, and each is priced as uncached. A newer instrumentation may log them.",
                unseen.format("no cache counts are logged"),
            )


def _of_counts_and_charges(doubts: list[_Doubts], least_usd: float) -> Iterator[Caveat]:
    if stubs := sum(each.stubs for each in doubts):
        said = f"Too low: the output of {plural(stubs, 'call')} is missing"
        yield Caveat(
            f"{said}, because their headless run has no `result` line. "
            "Add the session's transcript.",
            f"{said}. Add the session's transcript.",
        )
    if unknown := sum(each.uncounted for each in doubts):
        said = "Too low: the count of input or output is missing or null in "
        said += f"{plural(unknown, 'call')}."
        yield Caveat(f"{said} Their other counts are billed.", said)
    if free := sum(each.free for each in doubts):
        said = f"Counted at $0: {plural(free, 'call')}"
        yield Caveat(
            f"{said} that a gateway passed through on a subscription, or that the provider did "
            "not charge for.",
            f"{said} on a subscription, or not charged for.",
        )
    charged_usd = sum(each.charged_usd for each in doubts)
    listed_usd = sum(each.listed_usd for each in doubts)
    if not isclose(charged_usd, listed_usd, rel_tol=TOLERATED_COST_SHARE):
        said = f"{usd(charged_usd)} is what the biller states that it charged"
        yield Caveat(
            f"{said} for {plural(sum(each.charged for each in doubts), 'call')}, fees included. "
            f"At list prices their tokens cost {usd(listed_usd)}.",
            f"{said}; list prices give {usd(listed_usd)}."
            * (abs(charged_usd - listed_usd) >= least_usd),
        )


def _through_copilot(calls: Calls, doubts: list[_Doubts], least_usd: float) -> Iterator[Caveat]:
    if not (cost_usd := sum(each.copilot_usd for each in doubts)):
        return
    hides_writes = {each.copilot_claude_writes for each in doubts} - {None} == {0}
    price = "your price for" if calls.book.own_file else "the list price of"
    text = (
        f"{usd(cost_usd)} is {price} calls through GitHub Copilot, and not what you "
        "paid: it bills by its own plans, in premium requests or credits."
    )
    if hides_writes:
        text += " It logs Claude's cache writes as zero, so they are priced as uncached input."
    note = f"{usd(cost_usd)} of this went through GitHub Copilot, which bills by its own plans."
    yield Caveat(text, note * (cost_usd >= least_usd))


def _unpriced(calls: Calls) -> Iterator[Caveat]:
    models = [each for each in spend.groups(calls, "model_name") if each.unpriced_requests]
    models.sort(key=lambda each: -each.unpriced_requests)
    for each in (each for each in models if not each.name):
        yield as_it_is(
            f"Unpriced: {plural(each.unpriced_requests, 'call')} with no model in the log. "
            "Name it with --model."
        )
    if not (named := [(each.unpriced_requests, each.name) for each in models if each.name]):
        return
    note = (
        f"Unpriced: {plural(sum(n for n, _ in named), 'call')} to "
        f"{first_of(named[0][1], len(named))}. Try `cachelens prices --update`."
    )
    if rest := named[_NAMED_MODELS:]:
        named[_NAMED_MODELS:] = [(sum(n for n, _ in rest), plural(len(rest), "more model"))]
    listed = series([f"{plural(number, 'call')} to {name}" for number, name in named], "and")
    yield Caveat(
        f"Unpriced: {listed}. `cachelens prices --update` fetches the newest list; "
        "or give the rates with --prices.",
        note,
    )


def _disputed(calls: Calls, least_usd: float) -> list[Caveat]:
    """A log that agrees with our price before the user's discount disputes nothing."""
    rows = calls.tuples(sql("sections/intake/disputed_costs"), tolerance=TOLERATED_COST_SHARE)
    rows = [
        (model, tier, number, ours, logged)
        for model, tier, number, ours, logged in rows
        if not isclose(
            ours, logged * (1 - calls.book.discount(model)), rel_tol=TOLERATED_COST_SHARE
        )
    ]
    gap_usd = sum(abs(ours - logged) for *_, ours, logged in rows)
    models = first_of(rows[0][0], len(rows)) if rows else ""
    note = f"Prices differ by {usd(gap_usd)} from the log's own, for {models}."
    found = [
        Caveat(
            f"Prices differ for {model}{f' ({tier} tier)' if tier else ''}: the log states "
            f"{usd(logged)} for {plural(number, 'call')}, and this report counts {usd(ours)}. If "
            "the log is right, give its rates with --prices.",
            note * (gap_usd >= least_usd),
        )
        for model, tier, number, ours, logged in rows
    ]
    if rest := found[_NAMED_DISPUTES:]:
        found[_NAMED_DISPUTES:] = [
            Caveat(
                f"Prices also differ for {plural(len(rest), 'more model')}: compare `cost_usd` "
                "with `logged_cost_usd` in the SQL view `requests`."
            )
        ]
    return found
