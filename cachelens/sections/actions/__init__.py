"""What to change, with the saving replayed on the selected calls. See docs/plan.md."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import get_args

from msgspec import Struct, field

from cachelens.conversation.replay.policy import Policy
from cachelens.core.database import listed, sql
from cachelens.core.units import share
from cachelens.replay.aftermath import Aftermath, Outlook
from cachelens.replay.candidates import NOTABLE_SHARE, Candidate, candidates
from cachelens.replay.replayer import Replayer
from cachelens.replay.settings import HowTo, Setting, how_to, how_to_end
from cachelens.replay.snippets import Snippet
from cachelens.replay.workloads import model_uses, wastes
from cachelens.results.calls import Calls, once
from cachelens.sections.actions import search
from cachelens.sections.actions.phrases import finding, lifetime_seconds, tradeoff, what, where


class CurvePoint(Struct):
    trigger_tokens: int
    saving_usd: float
    compactions: int  # more than were logged
    is_chosen: bool


class Action(Struct):
    title: str
    change: str  # `snippets` and `note`, as one line
    saving_usd: float  # if nothing else were changed
    waste_usd: float | None = None  # what its cause cost
    policy: str | None = None
    cause: str | None = None
    is_likely: bool = False  # most of the cause's misses were inferred
    tradeoff: str = ""
    settings: list[Setting] = field(default_factory=list)
    snippets: list[Snippet] = field(default_factory=list)
    note: str = ""
    is_in_plan: bool = False
    added_usd: float = 0  # on top of the plan's larger actions
    low_usd: float = 0
    high_usd: float = 0
    compactions: int = 0
    curve: list[CurvePoint] = field(default_factory=list)
    aftermath: Aftermath | None = None  # of a compaction, as the replay takes it
    endpoint: str | None = None  # the name of the one that it is for
    finding: str = ""  # what varies there
    ttl_seconds: int | None = None  # the lifetime that it asks for; 0 is no caching


class Plan(Struct):
    saving_usd: float
    cost_usd: float | None  # what the calls would have cost with it
    saving_share: float | None
    low_usd: float
    high_usd: float


class ModelOption(Struct):
    title: str
    model: str
    replaces: str
    saving_usd: float
    saving_share: float | None  # of what the replaced model cost
    token_ratio: float  # the tokens that it makes of each logged one
    change: str
    settings: list[Setting]


class Advice(Struct, kw_only=True):
    """The part of a report that says what to do."""

    plan: Plan
    actions: list[Action]
    model_options: list[ModelOption]


def advice(calls: Calls, cost_usd: float | None) -> Advice:
    adviser = _adviser(calls)
    steps, planned = adviser.steps, adviser.planned
    (low_usd, high_usd), *ranges = adviser.ranges([planned, *([each.candidate] for each in steps)])
    saving_usd = fsum(step.added_usd for step in steps if step.is_in_plan)
    actions = [adviser.action(*each) for each in zip(steps, ranges, strict=True)]
    return Advice(
        plan=Plan(
            saving_usd,
            cost_usd and cost_usd - saving_usd,
            share(saving_usd, cost_usd),
            low_usd,
            high_usd,
        ),
        actions=sorted(actions, key=lambda each: -each.saving_usd),
        model_options=sorted(adviser.model_options(), key=lambda each: -each.saving_usd),
    )


def plan_by_session(
    calls: Calls, session_ids: Sequence[str]
) -> tuple[list[str], dict[str, list[float]]]:
    """The titles of the plan's actions, and what each saves in a session after those before it.

    A lone call has no such figures.
    """
    adviser = _adviser(calls)
    apart = calls.tuples(sql("replay/sql/sessions_apart"), sessions=listed(session_ids))
    savings = search.added_by_session(
        adviser.replayer, adviser.planned, [each for (each,) in apart]
    )
    return [*map(_title, adviser.planned)], savings


@once
def _adviser(calls: Calls) -> "_Adviser":
    return _Adviser(calls)


def _title(candidate: Candidate) -> str:
    return f"{what(candidate)} {where(candidate)}"


class _Adviser:
    def __init__(self, calls: Calls) -> None:
        self.replayer = Replayer(calls)
        self._book, self._wastes, self._models = calls.book, wastes(calls), model_uses(calls)
        tried = candidates(self.replayer.workloads, self._wastes)
        self.ways = {each: way for each in tried if (way := self._way(each))}
        self.alternatives = search.alternatives(self.ways)
        self._cheaper = dict(self._cheaper_models())
        self.replayer.run(each.change for each in (*self.ways, *self._cheaper))
        self.steps = search.steps(self.replayer, search.chosen(self.replayer, self.alternatives))
        self.planned = [step.candidate for step in self.steps if step.is_in_plan]

    def _way(self, candidate: Candidate) -> HowTo | None:
        if candidate.cause and candidate.is_fix:
            return how_to_end(candidate.cause, candidate.workloads[0])
        return how_to(
            candidate.policy, candidate.workloads[0], self._models.of(*candidate.workloads)
        )

    def _cheaper_models(self) -> Iterator[tuple[Candidate, float]]:
        """Yields a cheaper model for each workload's costliest, and what the costliest cost."""
        for workload in self.replayer.workloads:
            costs: dict[str, float] = {}
            for each in self._models.of(workload):
                costs[each.model_name] = costs.get(each.model_name, 0) + each.cost_usd
            for name in sorted(costs, key=lambda name: -costs[name])[:1]:
                if cheaper := self._book.cheaper_model(name):
                    policy = Policy(f"model:{cheaper}", model=cheaper, replaced_models=(name,))
                    yield Candidate("model", policy, (workload,)), costs[name]

    def ranges(self, groups: Sequence[Sequence[Candidate]]) -> list[tuple[float, float]]:
        """The least and the most that each group of changes saves, over the outlooks."""
        cases = [[search.together(group, each) for each in get_args(Outlook)] for group in groups]
        self.replayer.run(change for case in cases for changes in case for change in changes)
        savings = ([search.saving_of(self.replayer, changes) for changes in case] for case in cases)
        return [(min(each), max(each)) for each in savings]

    def action(self, step: search.Step, range_usd: tuple[float, float]) -> Action:
        candidate, way = step.candidate, self.ways[step.candidate]
        effect = self.replayer.effect(candidate.change)
        ended = [w for w in self._wastes.of(*candidate.workloads) if candidate.ends(w.cause)]
        aftermath = self.replayer.aftermath(candidate.workloads[0].source)
        endpoint = candidate.workloads[0].endpoint
        return Action(
            _title(candidate),
            way.sentence,
            effect.saving_usd,
            waste_usd=fsum(each.usd for each in ended) if ended else None,
            policy=None if candidate.is_fix else candidate.policy.name,
            cause=candidate.cause,
            is_likely=sum(2 * each.likely_misses - each.misses for each in ended) > 0,
            tradeoff=tradeoff(candidate, effect.compactions, aftermath.seconds),
            settings=way.settings,
            snippets=way.snippets,
            note=way.note,
            is_in_plan=step.is_in_plan,
            added_usd=step.added_usd,
            low_usd=range_usd[0],
            high_usd=range_usd[1],
            compactions=effect.compactions,
            curve=list(self._curve(candidate)) if candidate.lever == "compact" else [],
            aftermath=aftermath if candidate.policy.compacts else None,
            endpoint=endpoint.name if endpoint else None,
            finding=finding(candidate, endpoint) if endpoint else "",
            ttl_seconds=lifetime_seconds(candidate.policy),
        )

    def _curve(self, chosen: Candidate) -> Iterator[CurvePoint]:
        for each in self.alternatives[chosen.lever, chosen.workloads]:
            effect, tokens = self.replayer.effect(each.change), each.policy.compact_tokens
            if tokens and effect.saving_usd:
                yield CurvePoint(tokens, effect.saving_usd, effect.compactions, each is chosen)

    def model_options(self) -> Iterator[ModelOption]:
        least_usd = NOTABLE_SHARE * fsum(each.cost_usd for each in self.replayer.workloads)
        for candidate, cost_usd in self._cheaper.items():
            model, replaced = (
                candidate.policy.model or "",
                (candidate.policy.replaced_models or "")[0],
            )
            saving_usd, way = (
                self.replayer.effect(candidate.change).saving_usd,
                self._way(candidate),
            )
            if way and saving_usd > least_usd:
                yield ModelOption(
                    f"{model} in place of {replaced} {where(candidate)}",
                    model,
                    replaced,
                    saving_usd,
                    share(saving_usd, cost_usd),
                    self._book.token_ratio(replaced, model),
                    way.sentence,
                    way.settings,
                )
