"""Commands that explain a bill."""

from pathlib import Path
from typing import Any

import click

from cachelens.cli import options, values
from cachelens.cli.help import command
from cachelens.cli.running import Output, load_logs, tell

GATE_TRIPPED = 3


@command(
    "Show the bill, and the changes that would cut it.",
    usual="--since --until --open --json --demo",
)
@options.period
@options.logs
@options.output
@click.option(
    "--max-waste", type=values.share, metavar="SHARE", help="Exit 3 above this share of the cost."
)
@click.option("--max-waste-usd", type=values.dollars, metavar="N", help="Exit 3 above this waste.")
@click.option("--fail-on", multiple=True, metavar="CAUSE", help="Exit 3 on a miss with this cause.")
def analyze(
    max_waste: float | None, max_waste_usd: float | None, fail_on: tuple[str, ...], **settings: Any
) -> None:
    """Show the bill and the plan that cuts it, and write cachelens-report.html.

    With no PATH, it reads the logs of this machine's coding agents. A PATH is a file or a folder,
    plain or compressed, - for standard input, or a postgresql:// or s3:// URL.

    \b
    Example:
      cachelens analyze --demo
    """
    from cachelens.reports.analysis.gates import cause_names, judges_present_logs

    output, forbidden = Output("report", settings, has_page=True), sorted(cause_names(fail_on))
    since, until = settings["since"], settings["until"]
    history = not judges_present_logs(since, until, max_waste, max_waste_usd, forbidden)
    with load_logs(**settings, history=history) as logs:
        report = logs.analyze(max_waste=max_waste, max_waste_usd=max_waste_usd, fail_on=forbidden)
        output.deliver(report)
    if reasons := report._tripped_gates:
        for reason in reasons:
            for line in f"Gate tripped: {reason}".split("\n"):
                tell(line)
        raise click.exceptions.Exit(GATE_TRIPPED)


@command("Show the evidence for a miss, or an endpoint's fix.", usual="--html --json")
@click.argument("what")
@options.logs
@options.output
def explain(what: str, **settings: Any) -> None:
    """Show the evidence for a miss, or an endpoint and the code that mends it.

    WHAT is a call's id or FILE:LINE, or an endpoint's id or name. The start of an id is enough.
    With no PATH, the FILE itself is read.

    \b
    Example:
      cachelens explain msg_01demo16n94 --demo
    """
    from cachelens.reports.lookup import file_and_line

    output, place = Output("explain", settings), file_and_line(what)
    if place and not settings["paths"] and Path(place[0]).is_file():
        settings["paths"] = place[:1]
    with load_logs(**settings) as logs:
        output.deliver(logs.explain(what))


@command("Show one conversation, call by call.", usual="--html --json")
@click.argument("session_id", metavar="ID")
@options.logs
@options.output
def session(session_id: str, **settings: Any) -> None:
    """Show one conversation, call by call.

    The start of an ID is enough.

    \b
    Example:
      cachelens session 54cfc18c --demo
    """
    output = Output("session", settings)
    with load_logs(**settings) as logs:
        output.deliver(logs.session(session_id))


@command(
    "Tabulate tokens, cost and waste, and show limits.", usual="--per --by --since --until --csv"
)
@click.option(
    "--per", default="day", metavar="PERIOD", help="day, week, month or block. [default: day]"
)
@click.option(
    "--by",
    multiple=True,
    metavar="KEY,...",
    help="model, project, branch, session, source, team, user, key, endpoint, deployment, tag, "
    "labels or label:NAME.",
)
@options.period
@options.logs
@options.output
@options.csv_output
@options.markdown_output
def usage(per: str, by: tuple[str, ...], **settings: Any) -> None:
    """Tabulate tokens, cost, waste and hit rate. A block is five hours.

    For a subscription, it also shows how much of each limit was used, and by what.

    \b
    Example:
      cachelens usage --per week --by project --demo
    """
    from cachelens.reports.usage.keys import parse_per

    output, per = Output("usage", settings), parse_per(per)
    with load_logs(**settings) as logs:
        output.deliver(logs.usage(per, by))


@command(
    "Compare a week with the one before, for a manager.", usual="--week --team --open --markdown"
)
@click.option("--week", metavar="WEEK", help="Such as 2026-W21. [default: the last whole one]")
@options.logs
@options.output
@options.quote
@options.markdown_output
def weekly(week: str | None, quote: bool, **settings: Any) -> None:
    """Compare a week with the one before, and write cachelens-weekly.html.

    \b
    Example:
      cachelens weekly --week 2026-W47 --demo
    """
    output = Output("weekly", settings, has_page=True)
    with load_logs(**settings) as logs:
        output.deliver(logs.weekly(week, quote=quote))


@command("Explain an unexpected cost.", usual="--since --until --team --open")
@options.period
@click.option(
    "--baseline-since",
    metavar="DAY",
    help="[default: the equally long period before, or for under a week, usual days]",
)
@click.option("--baseline-until", metavar="DAY", help="The baseline's last day, included.")
@options.logs
@options.output
@options.quote
def postmortem(
    baseline_since: str | None, baseline_until: str | None, quote: bool, **settings: Any
) -> None:
    """Write up an unexpected cost, as cachelens-postmortem.html.

    With no dates, it looks for the most unusual stretch of days.

    \b
    Example:
      cachelens postmortem --since 2026-11-18 --until 2026-11-18 --demo
    """
    output = Output("postmortem", settings, has_page=True)
    with load_logs(**settings) as logs:
        report = logs.postmortem(
            baseline_since=baseline_since, baseline_until=baseline_until, quote=quote
        )
        output.deliver(report)


@command("Check budgets and unusual days, for cron.", usual="--until --team --json")
@click.option("--until", metavar="DAY", help="The day to check. [default: yesterday and today]")
@options.logs
@options.json_output
@options.brief_output
def alerts(**settings: Any) -> None:
    """Check the budgets in cachelens.toml, and look for an unusual cost or hit rate.

    If all is well, it prints nothing. Otherwise it prints a few lines of Markdown for chat, and
    exits 3. It exits 1 if it cannot see, as when the logs have stopped or a budget matches no
    call. It sends nothing itself.

    \b
    Example:
      cachelens alerts --until 2026-11-13 --demo
    """
    settings["as_markdown"] = not (settings["as_json"] or settings["as_brief"])
    output = Output("alerts", settings)
    with load_logs(**settings) as logs:
        report = logs.alerts()
    output.deliver(report)
    found = report.to_dict()
    for sentence in found["blind_spots"]:
        tell(f"Not checked: {sentence}")
    if found["is_tripped"] or found["blind_spots"]:
        raise click.exceptions.Exit(GATE_TRIPPED if found["is_tripped"] else 1)


@command("Tell whether a change helped.", usual="--at --endpoint --since --until")
@click.option(
    "--at",
    required=True,
    metavar="WHEN",
    help="The day of the change, or its time, such as '2026-05-19 14:30'.",
)
@click.option("--endpoint", metavar="NAME", help="Only this endpoint, by name or id.")
@options.period
@options.logs
@options.output
def compare(at: str, endpoint: str | None, **settings: Any) -> None:
    """Set the calls before a change beside those after it, and tell whether it helped.

    \b
    Example:
      cachelens compare --at 2026-11-16 --demo
    """
    output = Output("compare", settings)
    with load_logs(**settings) as logs:
        output.deliver(logs.compare(at, endpoint=endpoint))


@command(
    "Compare the logs with a provider's bill.",
    usual="--since --until --html",
    unlisted=options.MISS_SIZES,
)
@click.argument("bill", type=options.INPUT_PATH)
@options.period
@options.logs
@options.output
def reconcile(bill: str, **settings: Any) -> None:
    """Compare the logs with a provider's bill, by day and model.

    BILL is Anthropic's cost or usage report (API JSON or Console CSV) or OpenAI's costs: a file,
    or a folder of pages.

    \b
    Example:
      cachelens reconcile bill.csv logs/
    """
    output = Output("reconcile", settings)
    with load_logs(**settings) as logs:
        output.deliver(logs.reconcile(bill))
