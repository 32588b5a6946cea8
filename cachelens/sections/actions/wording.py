"""Sentences about what to do."""

from cachelens.core.units import count, percent, plural, usd
from cachelens.replay.aftermath import Aftermath
from cachelens.sections.actions import Action, Advice, ModelOption

NO_PLAN = "No change that was tried would have saved a notable amount."
MODELS_NOTE = "Not in the plan: cost says nothing of whether another model would do the work."
_TELLING_SHARE = 0.1  # of the plan's saving
_HOW_MANY = ("This change", *(f"These {n} changes" for n in ("two", "three", "four", "five")))


def planned(report: Advice) -> list[Action]:
    return [each for each in report.actions if each.is_in_plan]


def further(report: Advice) -> list[Action]:
    return [each for each in report.actions if not each.is_in_plan]


def plan_claim(report: Advice) -> str:
    """With no full stop. Empty if there is no plan."""
    if not report.actions:
        return ""
    saving = f"{usd(report.plan.saving_usd)} ({percent(report.plan.saving_share)})"
    return f"{_HOW_MANY[len(planned(report)) - 1]} would have saved {saving}"


def with_plan(report: Advice, *sentences: str) -> str:
    claim = plan_claim(report)
    return " ".join(filter(None, (*sentences, claim and f"{claim}.")))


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
    if any(each.snippets for each in actions):
        note += " Merge each setting with what its file holds."
    more = [each for each in further(report) if each.endpoint]
    if (more_usd := sum(each.added_usd for each in more)) > _TELLING_SHARE * plan.saving_usd:
        note += f" {plural(len(more), 'more change')} to endpoints would save {usd(more_usd)}."
    return note


def worth(action: Action) -> str:
    is_sure = usd(action.low_usd) == usd(action.high_usd)
    spread = "" if is_sure else f" ({usd(action.low_usd)} to {usd(action.high_usd)})"
    return f"{'likely ' * action.is_likely}{usd(action.saving_usd)}{spread}"


def knee_note(action: Action) -> str:
    """Why the trigger is not lower."""
    best = max(action.curve, key=lambda point: point.saving_usd)
    if best.is_chosen:
        return "No other size saves as much."
    return (
        f"This keeps {percent(action.saving_usd / best.saving_usd)} of the largest saving, "
        f"{usd(best.saving_usd)} at {count(best.trigger_tokens)} tokens, with "
        f"{action.compactions:,} of its {plural(best.compactions, 'compaction')}."
    )


def model_option(option: ModelOption) -> str:
    change = option.token_ratio - 1
    tokens = f", counting about {abs(change):.0%} {'more' if change > 0 else 'fewer'} tokens"
    return (
        f"{option.title}: {usd(option.saving_usd)} less "
        f"({percent(option.saving_share)} of that model's cost{tokens if change else ''})."
    )


def aftermath_note(found: Aftermath) -> str:
    if not found.carried_tokens:
        return "These logs hold no compaction, so a summary is taken to be all that stays."
    source = (
        f"Measured on {plural(found.compactions, 'compaction')} in these logs"
        if found.compactions
        else "These logs hold no compaction, so this is taken from public logs"
    )
    return (
        f"{source}: a compaction leaves {count(found.carried_tokens.expected)} tokens on top of "
        f"the base prompt, and the agent then reads {count(found.reread_tokens.expected)} again."
    )
