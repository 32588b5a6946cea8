"""Follows a headless run from its first event to its `result`."""

from itertools import takewhile

from msgspec.structs import replace

from cachelens.core.records import Call
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.claude_code.calls import call_of_thread
from cachelens.formats.claude_code.headless import Result, run_totals
from cachelens.formats.claude_code.lines import Line
from cachelens.formats.claude_code.tree import Run, Tree


def follow_run(tree: Tree, event: Line) -> None:
    if event.stream_session_id != tree.run.session_id:
        tree.run = Run(event.stream_session_id, settled_line=tree.run.settled_line)
        tree.tips.clear()
    run = tree.run
    event.cwd = run.folder = event.cwd or run.folder
    event.version = run.version = event.stream_version or run.version
    run.last_at = event.timestamp or run.last_at


def end_run(tree: Tree, result: Result, number: int) -> list[Call]:
    """The totals of the calls since the last `result`."""
    run = tree.run if tree.run.session_id == result.session_id else Run()
    recent = takewhile(
        lambda each: each.call.line > tree.run.settled_line, reversed(tree.responses.values())
    )
    rows = [row for each in recent for row in (*each.passes, each.call)][::-1]
    calls = [row for row in rows if row.session_id == result.session_id]
    blank = call_of_thread("echo", result.session_id, None, run.folder, None, run.version)
    blank = replace(blank, line=number, started_at=epoch_seconds(run.last_at))
    totals = run_totals(result, calls, blank)
    for call in calls:
        call.has_output_stub &= not any(each.model == call.model for each in totals)
    tree.run.settled_line = number
    return totals
