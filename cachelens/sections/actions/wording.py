"""Sentences about what to do."""

from collections import Counter

from cachelens.clients import agents
from cachelens.core.units import LEAST_SHOWN_USD, count, percent, plural, usd
from cachelens.render.completion import command
from cachelens.render.labels import Quote, day_range, first_few
from cachelens.replay.aftermath import Aftermath
from cachelens.replay.candidates import NOTABLE_SHARE
from cachelens.replay.snippets import Snippet, snippets
from cachelens.sections.actions.shapes import Action, Advice, Ended, Evidence, InForce, ModelOption

PEOPLE_NOTE = "By what the plan saves. A large cost is no fault: it may be work that needs it."
MODELS_NOTE = "Not in the plan: cost says nothing of whether another model would do the work."
_TELLING_SHARE = 0.1  # of the plan's saving
_NUMBERS = ("one", "two", "three", "four", "five")
_SHOWN_ENDED = 3
_SHOWN_CREDITS = 5


def planned(report: Advice) -> list[Action]:
    return [each for each in report.actions if each.is_in_plan]


def further(report: Advice) -> list[Action]:
    return [each for each in report.actions if not (each.is_in_plan or each.doubt)]


def doubted(report: Advice) -> list[Action]:
    return [each for each in report.actions if each.doubt]


def telling_doubted(report: Advice) -> list[Action]:
    """Returns the largest change outside the plan, if it would save more than the plan does."""
    return [each for each in doubted(report)[:1] if each.saving_usd > report.plan.saving_usd]


def no_plan(report: Advice) -> str:
    if report.actions:
        return "Nothing to change yet: no change is sure to save money."
    return "Nothing to change yet: no change that was tried would save a notable amount."


def plan_claim(report: Advice) -> str:
    """With no full stop. Empty if there is no plan."""
    plan, actions = report.plan, planned(report)
    if not actions:
        return ""
    saving = f"{usd(plan.saving_usd)} ({percent(plan.saving_share)})"
    if plan.evidence and (plan.saving_share or 0) < NOTABLE_SHARE:  # a quiet period
        saving = f"{usd(plan.evidence.saving_usd)} since {_day(plan.evidence)}"
    subject = f"These {changes(report)}" if actions[1:] else "This change"
    return f"{subject} would have saved {saving}"


def changes(report: Advice) -> str:
    """Counts the plan's actions in words, such as 'two changes'."""
    number = len(planned(report))
    return f"{_NUMBERS[number - 1]} change{'s' * (number > 1)}"


def with_plan(report: Advice, *sentences: str) -> str:
    saving = plan_claim(report)
    return " ".join(filter(None, (*sentences, saving and f"{saving}.")))


def merged_snippets(report: Advice) -> list[Snippet]:
    """Returns one document for each JSON file that several actions of the plan change.

    Changes for different people cannot go into one.
    """
    actions = [each for each in planned(report) if not each.reach or each.reach.is_for_all]
    files = Counter(file for each in actions for file in {s.file for s in each.settings})
    shared = {file for file, changes in files.items() if changes > 1 and ".json" in file}
    return snippets([s for each in actions for s in each.settings if s.file in shared])


def can_be_applied(report: Advice) -> bool:
    """Whether the plan changes a setting of one person's coding agents."""
    settings = (setting for each in planned(report) for setting in each.settings)
    return not report.people and any(each.client in agents() for each in settings)


def plan_note(report: Advice) -> str:
    plan, actions = report.plan, planned(report)
    note = "Estimates, replayed on these calls."
    if usd(sum(each.saving_usd for each in actions)) != usd(plan.saving_usd):
        note += f" Each figure is for that change alone; together they save {usd(plan.saving_usd)}."
    if usd(plan.low_usd) != usd(plan.high_usd):
        note += (
            f" The plan's range is {usd(plan.low_usd)} to {usd(plan.high_usd)}, by how much of the "
            "dropped context is read again."
        )
    if plan.already_saved_usd > max(_TELLING_SHARE * plan.saving_usd, LEAST_SHOWN_USD):
        note += f" Earlier changes save another {usd(plan.already_saved_usd)}."
    if can_be_applied(report):
        note += " Run `cachelens apply PATH`, or merge each setting with what its file holds."
    elif any(each.snippets for each in actions):
        note += " Merge each setting with what its file holds."
    return f"{note} {more_endpoints(report)}".strip()


def more_endpoints(report: Advice) -> str:
    """Sums the fixes that the plan has no room for, if they matter beside it."""
    more = [each for each in further(report) if each.endpoint]
    more_usd = sum(each.added_usd for each in more)
    if more_usd <= _TELLING_SHARE * report.plan.saving_usd:
        return ""
    return f"{plural(len(more), 'more change')} to endpoints would save {usd(more_usd)}."


def claim(action: Action) -> str:
    return f"{action.title}: {worth(action)}."


def claim_with_price(action: Action) -> str:
    """Adds what the action costs in other terms, and any doubt about its saving."""
    return " ".join(filter(None, (claim(action), action.tradeoff, action.doubt)))


def in_file(snippet: Snippet) -> str:
    return f"In {snippet.file}:  {snippet.text}"


def worth(action: Action) -> str:
    text, evidence = f"{'likely ' * action.is_likely}{_ranged(action)}", action.evidence
    if evidence and usd(evidence.saving_usd) != usd(action.saving_usd):
        text += f" in this period, and {usd(evidence.saving_usd)} since {_day(evidence)}"
    return text


def replayed(action: Action) -> str:
    """Heads the evidence, in which each session's saving counts after the earlier changes."""
    sentences = [f"Replayed on these calls, it saves {worth(action)}."]
    if action.added_usd and usd(action.added_usd) != usd(action.saving_usd):
        sentences.append(
            f"On top of the changes that come before it, that is {usd(action.added_usd)}, and so "
            "it is counted below."
        )
    return " ".join(filter(None, (*sentences, action.tradeoff, action.doubt, action.finding)))


def evidence_command(action: Action) -> str:
    """For an action on an application's own code."""
    if subject := action.endpoint or action.example_request_id:
        return command("explain", subject)
    return command("session", action.session_ids[0]) if action.session_ids else ""


def whom(action: Action, quote: Quote = str) -> str:
    """Says whom an action concerns, who has it already, and whom it would cost more."""
    if not (reach := action.reach):
        return ""
    sentences = []
    if gaining := [quote(each.name) for each in reach.gaining]:
        opening = "Set it for all; it saves for" if reach.is_for_all else "Only for"
        sentences.append(f"{opening} {first_few(gaining)}.")
    if reach.in_force:
        sentences.append(f"In force already for {first_few([*map(quote, reach.in_force)])}.")
    if reach.losing:
        losses = [f"{quote(each.name)} ({usd(-each.evidence_usd)})" for each in reach.losing]
        since = f" since {_day(action.evidence)}" if action.evidence else ""
        sentences.append(f"It would have cost more{since} for {first_few(losses)}.")
    return " ".join(sentences)


def amount(of_person_usd: float | None) -> str:
    """Waste is not known where all of a person's calls are sums."""
    return "–" if of_person_usd is None else usd(of_person_usd)


def _ranged(action: Action) -> str:
    is_sure = usd(action.low_usd) == usd(action.high_usd)
    spread = "" if is_sure else f" ({usd(action.low_usd)} to {usd(action.high_usd)})"
    return f"{usd(action.saving_usd)}{spread}"


def _day(evidence: Evidence) -> str:
    return day_range(evidence.since, evidence.since)


def done(report: Advice) -> list[str]:
    """Returns a sentence for each change that was made, and for the costliest ended faults."""
    return credits(report) + ended(report)


def ended(report: Advice) -> list[str]:
    return [*map(_ended, report.ended[:_SHOWN_ENDED])]


def credits(report: Advice) -> list[str]:
    credited = [each for each in report.in_force if each.saved_usd is not None]
    credited.sort(key=lambda each: -abs(each.saved_usd or 0) if each.people else 0)
    return [*map(_credit, credited[:_SHOWN_CREDITS])]


def _credit(held: InForce) -> str:
    opening = f"{held.title} has been in force since {day_range(held.since, held.since)}"
    saved_usd = held.saved_usd or 0
    if abs(saved_usd) < LEAST_SHOWN_USD:
        return f"{opening}. It has changed no call yet."
    if saved_usd < 0:
        return (
            f"{opening}, and has not paid: it has cost about {usd(-saved_usd)}. {held.undo}".strip()
        )
    return f"{opening}, and has saved about {usd(saved_usd)}.{' Keep it.' * (not held.is_replaced)}"


def _ended(fault: Ended) -> str:
    days = day_range(fault.since, fault.until)
    return f"Ended: {fault.title}, {days}. It cost {usd(fault.waste_usd)}."


def knee_note(action: Action) -> str:
    """Why the trigger is not lower."""
    best = max(action.curve, key=lambda point: point.saving_usd)
    chosen = next(point for point in action.curve if point.is_chosen)
    if best.is_chosen:
        return "At the low end of its range, no other size saves as much."
    return (
        "At the low end of its range, this keeps "
        f"{percent(chosen.saving_usd / best.saving_usd)} of the largest saving, "
        f"{usd(best.saving_usd)} at {count(best.trigger_tokens)} tokens, with "
        f"{chosen.compactions:,} of its {plural(best.compactions, 'compaction')}."
    )


def model_option(option: ModelOption) -> str:
    change, whose = option.token_ratio - 1, "that tier's" if option.is_same_tier else "that model's"
    tokens = f", counting about {abs(change):.0%} {'more' if change > 0 else 'fewer'} tokens"
    return (
        f"{option.title}: {usd(option.saving_usd)} less "
        f"({percent(option.saving_share)} of {whose} cost{tokens if change else ''})."
    )


def aftermath_note(found: Aftermath) -> str:
    if not found.carried_tokens:
        return "No compaction of these calls shows what it leaves, so only its summary is counted."
    source = (
        f"Measured on {plural(found.compactions, 'compaction')} by this client"
        if found.compactions
        else "These logs do not show what this client's compactions leave, so from public logs"
    )
    return (
        f"{source}: a compaction leaves {count(found.carried_tokens.expected)} tokens on top of "
        f"the base prompt, and the agent then reads {count(found.reread_tokens.expected)} again."
    )
