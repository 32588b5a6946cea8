"""What a reader must know before trusting a report's figures."""

from cachelens.core.units import plural
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.intake import Intake, intake

_NAMED_PROBLEMS = 3


def caveats(calls: Calls, totals: spend.Totals, ingest: Intake, is_period: bool) -> list[str]:
    notes = list(calls.overlap_warnings)
    if totals.unpriced_requests:
        for model in spend.groups(calls, "model_name"):
            unpriced = plural(model.unpriced_requests, "call")
            if model.unpriced_requests and model.name is None:
                notes.append(
                    f"Unpriced: {unpriced} with no model in the log. Name it with --model."
                )
            elif model.unpriced_requests:
                notes.append(f"Unpriced: {unpriced} to {model.name}. Give its rates with --prices.")
    if blind := calls.value("SELECT count(*) FROM selected($selection) WHERE is_blind"):
        notes.append(
            f"No cache counts in {plural(blind, 'spend row')}, so no miss can be seen there. Each "
            "takes its logged cost, or is priced as uncached. Export the `metadata` column too."
        )
    if stubs := calls.value("SELECT count(*) FROM selected($selection) WHERE has_output_stub"):
        notes.append(
            f"Too low: the output of {plural(stubs, 'call')} is missing, because their headless "
            "run has no `result` line. Add the session's transcript."
        )
    if is_period and (
        undated := calls.value("SELECT count(*) FROM chosen($selection) WHERE started_at IS NULL")
    ):
        notes.append(f"Left out of the period: {plural(undated, 'call')} with no timestamp.")
    if not totals.requests:
        notes.append(_nothing_selected(calls))
    rejecting = {each.file for each in ingest.rejections}
    unread = [each for each in ingest.unread_logs if each.file not in rejecting]
    notes += [f"Not read: {each.file}: {each.reason}" for each in unread[:_NAMED_PROBLEMS]]
    shown = ingest.rejections[:_NAMED_PROBLEMS]
    notes += [f"Rejected: {each.file}:{each.line}: {each.reason}" for each in shown]
    more = ingest.rejected - len(shown) + len(unread[_NAMED_PROBLEMS:])
    if more:
        notes.append(f"{more:,} more were rejected or not read; --json lists them under `ingest`.")
    return notes


def period_caveats(calls: Calls) -> list[str]:
    is_period = bool(calls.period.since or calls.period.until)
    return caveats(calls, spend.totals(calls), intake(calls), is_period)


def _nothing_selected(calls: Calls) -> str:
    if not calls.value("SELECT count(*) FROM chosen($selection)"):
        names = calls.db.tuples(
            "SELECT DISTINCT project FROM results.calls WHERE project NOTNULL ORDER BY 1 LIMIT 8"
        )
        known = ", ".join(name for (name,) in names) or "none"
        return f"No call belongs to that project. Projects in the logs: {known}."
    first, last = calls.tuples("SELECT min(day), max(day) FROM chosen($selection)")[0]
    return "No call lies in the period." + (
        f" The logs run from {first} to {last}." if first else ""
    )
