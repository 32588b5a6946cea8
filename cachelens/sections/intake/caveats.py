"""What a reader must know before trusting a report's figures."""

from collections.abc import Iterator
from math import isclose
from typing import NamedTuple

from msgspec import Struct

from cachelens.clients import Caveats, client_name, clients
from cachelens.core.database import sql
from cachelens.core.units import plural, series, usd
from cachelens.render.labels import capitalized, owner_noun, short_path, whose
from cachelens.results.calls import Calls, once
from cachelens.sections import spend
from cachelens.sections.intake import Intake, UnknownCount, intake
from cachelens.sections.intake.silence import silences
from cachelens.sections.intake.wording import SIMULATED, missing, missing_in_brief

_NAMED_PROBLEMS = 3
_NAMED_DISPUTES = 6
_NAMED_OWNERS = 12
_NAMED_COUNTS = 8
TOLERATED_COST_SHARE = 0.02


class _Caveat(NamedTuple):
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


def caveats(calls: Calls, is_period: bool = False) -> list[str]:
    """`is_period` says that calls with no time are left out, though the selection has no bounds."""
    return [each.text for each in (_of_period if is_period else _of_selection)(calls)]


def notes_on_total(calls: Calls) -> list[str]:
    """Returns one line for each of `caveats_on_total` that changes what a reader should believe."""
    notes = (each.note for each in _of_selection(calls) if each.note)
    return missing_in_brief(silences(calls)) + list(dict.fromkeys(notes))


def caveats_on_total(calls: Calls, is_period: bool = False) -> list[str]:
    """For a report that gives the bill of a period. They begin with whose calls it may lack."""
    return missing(silences(calls)) + caveats(calls, is_period)


def withheld_caveats(calls: Calls) -> list[str]:
    """Returns the caveats that a report for one team or person leaves out, for its sender."""
    if not calls.selection.is_of_one_caller:
        return []
    return [each.text for each in _about_everyone(calls, intake(calls))]


def all_caveats(calls: Calls) -> list[str]:
    """Includes the withheld caveats, so it is for standard error and not for a page."""
    return caveats(calls) + withheld_caveats(calls)


@once
def _of_selection(calls: Calls) -> list[_Caveat]:
    return list(_found(calls, calls.period.is_bounded))


def _of_period(calls: Calls) -> list[_Caveat]:
    return list(_found(calls, is_period=True))


def _found(calls: Calls, is_period: bool) -> Iterator[_Caveat]:
    totals, ingest = spend.totals(calls), intake(calls)
    doubts = calls.rows(_Doubts, sql("sections/intake/doubts"))
    least_usd = TOLERATED_COST_SHARE * (totals.cost_usd or 0)  # that is worth a note
    if calls.settings.demo:
        yield _as_it_is(SIMULATED)
    yield from (_Caveat(each, f"{each.partition('. ')[0]}.") for each in calls.ledger_warnings)
    yield from _unpriced(calls) if totals.unpriced_requests else ()
    yield from _disputed(calls, least_usd)
    yield from _through_copilot(calls, doubts, least_usd)
    yield from _of_missing_cache_counts(doubts, least_usd)
    yield from _of_counts_and_charges(doubts, least_usd)
    for source, agents, sessions in calls.tuples(sql("sections/intake/absent_agents")):
        yield _Caveat(
            f"Too low: {plural(sessions, 'session')} started {plural(agents, 'subagent')} whose "
            f"logs are absent, so their cost is not counted. {_own(source).absent_subagents}",
            f"Too low: no log was found for {plural(agents, 'subagent')} of {client_name(source)}.",
        )
    if is_period and (
        undated := calls.value("SELECT count(*) FROM $chosen WHERE started_at IS NULL")
    ):
        yield _as_it_is(f"Left out of the period: {plural(undated, 'call')} with no timestamp.")
    if not totals.requests:
        yield _as_it_is(_nothing_selected(calls))
    if not calls.selection.is_of_one_caller:
        yield from _about_everyone(calls, ingest)
    elif ingest.rejected or ingest.unread_logs:
        yield _as_it_is(
            "Part of the logs could not be read, so some of these calls may be missing."
        )


def _as_it_is(text: str) -> _Caveat:
    return _Caveat(text, text)


def known_owners(calls: Calls, column: str) -> str:
    """Returns a sentence that lists the names in a column, the costliest first."""
    rows = calls.db.tuples(
        f'SELECT "{column}" AS name FROM results.calls WHERE name NOTNULL '
        "GROUP BY name ORDER BY usd_sum(cost_usd) DESC, name"
    )
    names = ", ".join(name for (name,) in rows[:_NAMED_OWNERS]) or "none"
    more = f", and {len(rows) - _NAMED_OWNERS:,} more" * (len(rows) > _NAMED_OWNERS)
    return f"{capitalized(owner_noun(column))}s in the logs: {names}{more}."


def has_calls(calls: Calls) -> bool:
    """Whether the selected owners have a call on any day."""
    return bool(calls.tuples("SELECT 1 FROM $chosen LIMIT 1"))


def _about_everyone(calls: Calls, ingest: Intake) -> Iterator[_Caveat]:
    for column, name in calls.owners.items():
        if not has_calls(calls.of_owners({column: name})):
            yield _as_it_is(known_owners(calls, column))
    yield from _unknown_counts(ingest.unknown_counts)
    rejecting = {each.file for each in ingest.rejections}
    unread = [each for each in ingest.unread_logs if each.file not in rejecting]
    more = 0
    for kind, problems, number in (
        ("Not read", unread, len(unread)),
        ("Rejected", ingest.rejections, ingest.rejected),
    ):
        others = f" (and {number - 1:,} more)" * (number > 1)
        for each in problems[:_NAMED_PROBLEMS]:
            line = f":{each.line}" if kind == "Rejected" else ""
            note = f"{kind}: {short_path(each.file)}{line}: {each.reason}{others}"
            yield _Caveat(f"{kind}: {each.file}{line}: {each.reason}", note * (each is problems[0]))
        more += number - len(problems[:_NAMED_PROBLEMS])
    if more:
        lister = "`analyze --json` on all calls" if calls.selection.is_of_one_caller else "--json"
        yield _Caveat(
            f"{more:,} more were rejected or not read; {lister} lists them under `ingest`."
        )


def _own(source: str) -> Caveats:
    return clients()[source].caveats if source in clients() else Caveats()


def _of_missing_cache_counts(doubts: list[_Doubts], least_usd: float) -> Iterator[_Caveat]:
    for each in doubts:
        own, name = _own(each.source), client_name(each.source)
        unseen = f"No miss can be seen in {usd(each.unseen_usd)} of {name}: {{}}."
        unseen *= each.unseen_usd >= least_usd
        if each.sums and own.sums:
            yield _Caveat(own.sums, unseen.format("it logs only sums"))
        if each.blind and own.blind:
            yield _Caveat(own.blind, f"Too low: {name} has not logged the input of every session.")
        if each.blind and each.source == "litellm":
            yield _Caveat(
                f"No cache counts in {plural(each.blind, 'spend row')} or "
                f"payload{'s' * (each.blind > 1)}, so no miss can be seen there. Each takes its "
                "logged cost, or is priced as uncached. Export `metadata` too.",
                unseen.format("export `metadata` too"),
            )
        if each.blind and each.source == "sdk":
            yield _Caveat(
                f"No cache counts in the spans of {plural(each.blind, 'call')}, so no miss can be "
                "seen there, and each is priced as uncached. A newer instrumentation may log them.",
                unseen.format("no cache counts are logged"),
            )


def _of_counts_and_charges(doubts: list[_Doubts], least_usd: float) -> Iterator[_Caveat]:
    if stubs := sum(each.stubs for each in doubts):
        said = f"Too low: the output of {plural(stubs, 'call')} is missing"
        yield _Caveat(
            f"{said}, because their headless run has no `result` line. "
            "Add the session's transcript.",
            f"{said}. Add the session's transcript.",
        )
    if unknown := sum(each.uncounted for each in doubts):
        said = "Too low: the count of input or output is missing or null in "
        said += f"{plural(unknown, 'call')}."
        yield _Caveat(f"{said} Their other counts are billed.", said)
    if free := sum(each.free for each in doubts):
        said = f"Counted at $0: {plural(free, 'call')}"
        yield _Caveat(
            f"{said} that a gateway passed through on a subscription, or that the provider did "
            "not charge for.",
            f"{said} on a subscription, or not charged for.",
        )
    charged_usd = sum(each.charged_usd for each in doubts)
    listed_usd = sum(each.listed_usd for each in doubts)
    if not isclose(charged_usd, listed_usd, rel_tol=TOLERATED_COST_SHARE):
        said = f"{usd(charged_usd)} is what the biller states that it charged"
        yield _Caveat(
            f"{said} for {plural(sum(each.charged for each in doubts), 'call')}, fees included. "
            f"At list prices their tokens cost {usd(listed_usd)}.",
            f"{said}; list prices give {usd(listed_usd)}."
            * (abs(charged_usd - listed_usd) >= least_usd),
        )


def _unknown_counts(counts: list[UnknownCount]) -> Iterator[_Caveat]:
    if not counts:
        return
    names = [f"`{each.name}`" for each in counts[:_NAMED_COUNTS]]
    names += [f"{len(rest):,} more"] if (rest := counts[_NAMED_COUNTS:]) else []
    yield _Caveat(
        f"Not understood, and so not billed: {series(names, 'and')}, as in {counts[0].first_file}. "
        "The cost of those calls may be wrong.",
        f"Not understood, and so not billed: {_first_of(names[0], len(counts))}.",
    )


def _first_of(name: str, number: int) -> str:
    return f"{name} and {number - 1:,} more" if number > 1 else name


def _through_copilot(calls: Calls, doubts: list[_Doubts], least_usd: float) -> Iterator[_Caveat]:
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
    yield _Caveat(text, note * (cost_usd >= least_usd))


def _unpriced(calls: Calls) -> Iterator[_Caveat]:
    models = [each for each in spend.groups(calls, "model_name") if each.unpriced_requests]
    models.sort(key=lambda each: -each.unpriced_requests)
    for each in (each for each in models if not each.name):
        yield _as_it_is(
            f"Unpriced: {plural(each.unpriced_requests, 'call')} with no model in the log. "
            "Name it with --model."
        )
    if not (named := [(each.unpriced_requests, each.name) for each in models if each.name]):
        return
    note = (
        f"Unpriced: {plural(sum(n for n, _ in named), 'call')} to "
        f"{_first_of(named[0][1], len(named))}. Try `cachelens prices --update`."
    )
    if rest := named[_NAMED_PROBLEMS:]:
        named[_NAMED_PROBLEMS:] = [(sum(n for n, _ in rest), plural(len(rest), "more model"))]
    listed = series([f"{plural(number, 'call')} to {name}" for number, name in named], "and")
    yield _Caveat(
        f"Unpriced: {listed}. `cachelens prices --update` fetches the newest list; "
        "or give the rates with --prices.",
        note,
    )


def _disputed(calls: Calls, least_usd: float) -> list[_Caveat]:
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
    models = _first_of(rows[0][0], len(rows)) if rows else ""
    note = f"Prices differ by {usd(gap_usd)} from the log's own, for {models}."
    found = [
        _Caveat(
            f"Prices differ for {model}{f' ({tier} tier)' if tier else ''}: the log states "
            f"{usd(logged)} for {plural(number, 'call')}, and this report counts {usd(ours)}. If "
            "the log is right, give its rates with --prices.",
            note * (gap_usd >= least_usd),
        )
        for model, tier, number, ours, logged in rows
    ]
    if rest := found[_NAMED_DISPUTES:]:
        found[_NAMED_DISPUTES:] = [
            _Caveat(
                f"Prices also differ for {plural(len(rest), 'more model')}: compare `cost_usd` "
                "with `logged_cost_usd` in the SQL view `requests`."
            )
        ]
    return found


def _nothing_selected(calls: Calls) -> str:
    if calls.owners and not has_calls(calls):
        return f"No call belongs to {whose(calls.owners)}."
    first, last = calls.tuples("SELECT min(day), max(day) FROM $chosen")[0]
    return "No call lies in the period." + (
        f" The logs run from {first} to {last}." if first else ""
    )
