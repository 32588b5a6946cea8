"""What a reader must know before trusting a report's figures."""

from math import isclose

from msgspec import Struct

from cachelens.clients import Caveats, clients
from cachelens.core.database import sql
from cachelens.core.units import plural, series, usd
from cachelens.render.labels import capitalized, owner_noun, whose
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.intake import Intake, UnknownCount, intake
from cachelens.sections.intake.silence import silences
from cachelens.sections.intake.wording import missing

_NAMED_PROBLEMS = 3
_NAMED_DISPUTES = 6
_NAMED_OWNERS = 12
_NAMED_COUNTS = 8
_TOLERATED_COST_SHARE = 0.02


class _Doubts(Struct):
    """How many of a source's calls lack a count, and what those with a stated charge cost."""

    source: str
    blind: int
    sums: int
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
    totals, ingest = spend.totals(calls), intake(calls)
    doubts = calls.rows(_Doubts, sql("sections/intake/doubts"))
    notes = list(calls.ledger_warnings)
    notes += _unpriced(calls) if totals.unpriced_requests else []
    notes += _disputed(calls) + _through_copilot(calls, doubts)
    notes += _of_missing_cache_counts(doubts) + _of_counts_and_charges(doubts)
    notes += [
        f"Too low: {plural(sessions, 'session')} started {plural(agents, 'subagent')} whose logs "
        f"are absent, so their cost is not counted. {_own(source).absent_subagents}"
        for source, agents, sessions in calls.tuples(sql("sections/intake/absent_agents"))
    ]
    if (is_period or calls.period.is_bounded) and (
        undated := calls.value("SELECT count(*) FROM $chosen WHERE started_at IS NULL")
    ):
        notes.append(f"Left out of the period: {plural(undated, 'call')} with no timestamp.")
    if not totals.requests:
        notes.append(_nothing_selected(calls))
    if not calls.selection.is_of_one_caller:
        return notes + _about_everyone(calls, ingest)
    if ingest.rejected or ingest.unread_logs:
        notes.append("Part of the logs could not be read, so some of these calls may be missing.")
    return notes


def caveats_on_total(calls: Calls, is_period: bool = False) -> list[str]:
    """For a report that gives the bill of a period. They begin with whose calls it may lack."""
    return missing(silences(calls)) + caveats(calls, is_period)


def withheld_caveats(calls: Calls) -> list[str]:
    """Returns the caveats that a report for one team or person leaves out, for its sender."""
    return _about_everyone(calls, intake(calls)) if calls.selection.is_of_one_caller else []


def all_caveats(calls: Calls) -> list[str]:
    """Includes the withheld caveats, so it is for standard error and not for a page."""
    return caveats(calls) + withheld_caveats(calls)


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


def _about_everyone(calls: Calls, ingest: Intake) -> list[str]:
    notes = [
        known_owners(calls, column)
        for column, name in calls.owners.items()
        if not has_calls(calls.of_owners({column: name}))
    ]
    notes += _unknown_counts(ingest.unknown_counts)
    rejecting = {each.file for each in ingest.rejections}
    unread = [each for each in ingest.unread_logs if each.file not in rejecting]
    notes += [f"Not read: {each.file}: {each.reason}" for each in unread[:_NAMED_PROBLEMS]]
    shown = ingest.rejections[:_NAMED_PROBLEMS]
    notes += [f"Rejected: {each.file}:{each.line}: {each.reason}" for each in shown]
    more = ingest.rejected - len(shown) + len(unread[_NAMED_PROBLEMS:])
    if more:
        lister = "`analyze --json` on all calls" if calls.selection.is_of_one_caller else "--json"
        notes.append(
            f"{more:,} more were rejected or not read; {lister} lists them under `ingest`."
        )
    return notes


def _own(source: str) -> Caveats:
    return clients()[source].caveats if source in clients() else Caveats()


def _of_missing_cache_counts(doubts: list[_Doubts]) -> list[str]:
    notes: list[str] = []
    for each in doubts:
        own = _own(each.source)
        notes += [
            note for n, note in ((each.sums, own.sums), (each.blind, own.blind)) if n and note
        ]
    blind_calls = {each.source: each.blind for each in doubts}
    if blind := blind_calls.get("litellm"):
        notes.append(
            f"No cache counts in {plural(blind, 'spend row')} or payload{'s' * (blind > 1)}, so no "
            "miss can be seen there. Each takes its logged cost, or is priced as uncached. Export "
            "`metadata` too."
        )
    if blind := blind_calls.get("sdk"):
        notes.append(
            f"No cache counts in the spans of {plural(blind, 'call')}, so no miss can be seen "
            "there, and each is priced as uncached. A newer instrumentation may log them."
        )
    return notes


def _of_counts_and_charges(doubts: list[_Doubts]) -> list[str]:
    stubs, unknown = sum(each.stubs for each in doubts), sum(each.uncounted for each in doubts)
    free, charged = sum(each.free for each in doubts), sum(each.charged for each in doubts)
    charged_usd = sum(each.charged_usd for each in doubts)
    listed_usd = sum(each.listed_usd for each in doubts)
    notes = {
        f"Too low: the output of {plural(stubs, 'call')} is missing, because their headless run "
        "has no `result` line. Add the session's transcript.": stubs,
        f"Too low: the count of input or output is missing or null in {plural(unknown, 'call')}. "
        "Their other counts are billed.": unknown,
        f"Counted at $0: {plural(free, 'call')} that a gateway passed through on a subscription, "
        "or that the provider did not charge for.": free,
        f"{usd(charged_usd)} is what the biller states that it charged for "
        f"{plural(charged, 'call')}, fees included. At list prices their tokens cost "
        f"{usd(listed_usd)}.": not isclose(charged_usd, listed_usd, rel_tol=_TOLERATED_COST_SHARE),
    }
    return [note for note, applies in notes.items() if applies]


def _unknown_counts(counts: list[UnknownCount]) -> list[str]:
    if not counts:
        return []
    names = [f"`{each.name}`" for each in counts[:_NAMED_COUNTS]]
    names += [f"{len(rest):,} more"] if (rest := counts[_NAMED_COUNTS:]) else []
    return [
        f"Not understood, and so not billed: {series(names, 'and')}, as in {counts[0].first_file}. "
        "The cost of those calls may be wrong."
    ]


def _through_copilot(calls: Calls, doubts: list[_Doubts]) -> list[str]:
    cost_usd = sum(each.copilot_usd for each in doubts)
    hides_writes = {each.copilot_claude_writes for each in doubts} - {None} == {0}
    price = "your price for" if calls.book.own_file else "the list price of"
    note = (
        f"{usd(cost_usd)} is {price} calls through GitHub Copilot, and not what you "
        "paid: it bills by its own plans, in premium requests or credits."
    )
    if hides_writes:
        note += " It logs Claude's cache writes as zero, so they are priced as uncached input."
    return [note] if cost_usd else []


def _unpriced(calls: Calls) -> list[str]:
    models = [each for each in spend.groups(calls, "model_name") if each.unpriced_requests]
    models.sort(key=lambda each: -each.unpriced_requests)
    named = [(each.unpriced_requests, each.name) for each in models if each.name]
    if rest := named[_NAMED_PROBLEMS:]:
        named[_NAMED_PROBLEMS:] = [(sum(n for n, _ in rest), plural(len(rest), "more model"))]
    notes = [
        f"Unpriced: {plural(each.unpriced_requests, 'call')} with no model in the log. "
        "Name it with --model."
        for each in models
        if not each.name
    ]
    if named:
        listed = series([f"{plural(number, 'call')} to {name}" for number, name in named], "and")
        notes.append(
            f"Unpriced: {listed}. `cachelens prices --update` fetches the newest list; "
            "or give the rates with --prices."
        )
    return notes


def _disputed(calls: Calls) -> list[str]:
    """A log that agrees with our price before the user's discount disputes nothing."""
    rows = calls.tuples(sql("sections/intake/disputed_costs"), tolerance=_TOLERATED_COST_SHARE)
    notes = [
        f"Prices differ for {model}{f' ({tier} tier)' if tier else ''}: the log states "
        f"{usd(logged)} for {plural(number, 'call')}, and this report counts {usd(ours)}. If the "
        "log is right, give its rates with --prices."
        for model, tier, number, ours, logged in rows
        if not isclose(
            ours, logged * (1 - calls.book.discount(model)), rel_tol=_TOLERATED_COST_SHARE
        )
    ]
    if rest := notes[_NAMED_DISPUTES:]:
        notes[_NAMED_DISPUTES:] = [
            f"Prices also differ for {plural(len(rest), 'more model')}: compare `cost_usd` with "
            "`logged_cost_usd` in the SQL view `requests`."
        ]
    return notes


def _nothing_selected(calls: Calls) -> str:
    if calls.owners and not has_calls(calls):
        return f"No call belongs to {whose(calls.owners)}."
    first, last = calls.tuples("SELECT min(day), max(day) FROM $chosen")[0]
    return "No call lies in the period." + (
        f" The logs run from {first} to {last}." if first else ""
    )
