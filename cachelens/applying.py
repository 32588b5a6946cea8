"""What `cachelens apply` proposes, and how it shows that. Only its command makes the changes."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from cachelens.clients import agents
from cachelens.clients.levers import SHELL
from cachelens.core.errors import UsageError
from cachelens.core.units import plural
from cachelens.render.labels import day_range, without_home
from cachelens.render.terminal import Screen
from cachelens.replay.snippets import Setting
from cachelens.results.calls import Calls
from cachelens.sections.actions import plan_for_this_machine
from cachelens.sections.actions.screen import show_action
from cachelens.settings_files import editing
from cachelens.settings_files.journal import Edit, read_journal
from cachelens.settings_files.live import LIVE, live_edits

_STYLES = {"+": "green", "-": "red", "@": "dim"}


class Proposal(NamedTuple):
    edits: list[Edit]
    rewrites: list[editing.Rewrite]


def propose_plan(screen: Screen, calls: Calls, only: Sequence[str]) -> Proposal:
    plan, edits = plan_for_this_machine(calls), []
    names = [[each.name for each in action.settings] for action, _ in plan]
    for number in _chosen(only, names, "in the plan"):
        action, fitted = plan[number - 1]
        assert fitted
        way, obstacle = fitted
        own = [] if obstacle else [(each, _file_of(each)) for each in way.settings]
        edits += [Edit(action.title, e.client, file, e.key, e.value) for e, file in own if file]
        by_hand = not obstacle and not any(file for _, file in own)
        doubt = "This one is for you to do." if by_hand else obstacle
        snippets = way.snippets if by_hand else []
        shown = structs.replace(action, snippets=snippets, note=way.note, doubt=doubt)
        show_action(screen, f"{number}. ", shown)
    if not plan:
        screen.say("Nothing to change yet: the plan is empty. `cachelens analyze PATH` says why.")
    return _shown(screen, Proposal(edits, editing.made(edits)))


def propose_live(screen: Screen) -> Proposal:
    found = list(live_edits())
    screen.say(f"{LIVE} show what a call costs, and warn before a cache is written again.")
    for reason in (each for each in found if isinstance(each, str)):
        screen.say(reason)
    edits = [each for each in found if isinstance(each, Edit)]
    return _shown(screen, Proposal(edits, editing.made(edits)))


def propose_undo(screen: Screen, only: Sequence[str], is_live: bool) -> Proposal:
    """A key that was set twice goes back one step."""
    latest = {(each.file, *each.key): each for each in read_journal()}
    actions: dict[tuple[float, str], list[Edit]] = {}
    for each in sorted(latest.values(), key=lambda each: each.at):
        if each.action == LIVE or not is_live:
            actions.setdefault((each.at, each.action), []).append(each)
    groups = list(actions.values())
    numbers = _chosen(only, [[each.name for each in own] for own in groups], "to undo")
    edits = [each for number in numbers for each in groups[number - 1]]
    rewrites = editing.undone(edits)
    restored = [each for rewrite in rewrites for each in rewrite.edits]
    for number in numbers:
        own = groups[number - 1]
        day = datetime.fromtimestamp(own[0].at).astimezone().date()
        screen.say(f"{number}. Undo, from {day_range(day, day)}: {own[0].action}.")
        for each in (each for each in own if each not in restored):
            screen.say(f"   {each.name} has changed since, and stays as it is.")
    if not groups:
        screen.say("There is nothing to undo.")
    return _shown(screen, Proposal(edits, rewrites))


def _chosen(only: Sequence[str], names: Sequence[Sequence[str]], whole: str) -> list[int]:
    """Returns the numbers of the changes that `only` picks, by number or by a setting's name."""
    numbers = set[int]()
    for given in only:
        picked = {n for n, own in enumerate(names, 1) if given in (str(n), *own)}
        if not picked:
            changes = plural(len(names), "change")
            raise UsageError(f"--only {given} names none of the {changes} {whole}")
        numbers |= picked
    return sorted(numbers) if only else list(range(1, len(names) + 1))


def _file_of(setting: Setting) -> str | None:
    """None for a place that is not cachelens's to edit: a shell's profile, or a gateway's file."""
    agent = agents().get(setting.client)
    if not (agent and agent.settings) or setting.file == SHELL:
        return None
    return str(agent.settings.users_file().absolute())


def _shown(screen: Screen, proposal: Proposal) -> Proposal:
    for rewrite in proposal.rewrites:
        path = rewrite.before.path
        state = " (removed)" if rewrite.is_removed else "" if path.exists() else " (new)"
        screen.say()
        screen.say(f"{without_home(str(path))}{state}", "bold")
        for line in rewrite.diff():
            screen.say(line, _STYLES.get(line[:1], ""))
    return proposal
