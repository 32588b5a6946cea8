"""Runs policies over the table `replay.steps`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct, structs

from cachelens.conversation.replay.history import (
    IDLE_SECONDS,
    Assumptions,
    Rewriter,
    Rewritten,
    Step,
    shape_of,
)
from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.core.database import Database, sql
from cachelens.core.errors import UsageError
from cachelens.pricing.apply import KeyedTerms, rate_rows
from cachelens.pricing.book import PriceBook, Terms


class Trial(Struct, frozen=True):
    policy: Policy
    workload: int = 0
    assumed: Assumptions = Assumptions()
    near_pause: bool | None = None  # bills only the calls that are, or only those that are not


def threads(db: Database, takes_all: bool) -> Iterator[list[Step]]:
    """Unless it takes all, only those whose history `replay.policies` may change."""
    if takes_all:
        db.create("replay/sql/policies")
    query = sql("replay/sql/rewritable")
    steps = db.stream(Step, query, takes_all=takes_all, idle_seconds=IDLE_SECONDS)
    return (list(thread) for _, thread in groupby(steps, lambda step: step.thread))


def check_priced(book: PriceBook, model: str) -> None:
    if not book.tiers(Terms(model)):
        raise UsageError(f"no price is known for `{model}`; check the name, or give --prices")


def replay(
    db: Database,
    book: PriceBook,
    all_terms: Sequence[KeyedTerms],
    trials: Sequence[Trial],
    bills_every_call: bool = False,
) -> None:
    """Creates `replay.bills`. Its `policy_id` is the place in `trials`.

    Unless every call is asked for, it leaves out those that a policy cannot change.
    """
    rows = (_policy_row(*each, bills_every_call) for each in enumerate(trials))
    db.fill("replay/sql/policies", rows)
    db.fill("replay/sql/rates", _rates(book, all_terms, {each.policy.model for each in trials}))
    db.fill("replay/sql/rewritten", _rewritten(db, trials))
    db.create("replay/sql/bills")


def _policy_row(policy_id: int, trial: Trial, bills_every_call: bool) -> dict[str, object]:
    policy = trial.policy
    triggers = policy.compact_tokens, policy.idle_tokens, 0 if policy.is_window else None
    return structs.asdict(policy) | {
        "policy_id": policy_id,
        "workload": trial.workload,
        "near_pause": trial.near_pause,
        "model": policy.model or "",
        "bills_every_call": bills_every_call or policy.changes_every_call or policy == IN_FORCE,
        "watched_tokens": min((each for each in triggers if each is not None), default=None),
        "has_limits": bool(policy.output_limits),
    }


def _rewritten(db: Database, trials: Sequence[Trial]) -> Iterator[Rewritten]:
    by_workload: dict[int, list[tuple[int, Trial]]] = defaultdict(list)
    for policy_id, trial in enumerate(trials):
        if trial.policy.drops_context:
            by_workload[trial.workload].append((policy_id, trial))
    for steps in threads(db, takes_all=False) if by_workload else ():
        shape, least_tokens = shape_of(steps), min(step.prompt_tokens for step in steps)
        for workload in {step.workload for step in steps}:
            for policy_id, trial in by_workload[workload]:
                rewriter = Rewriter(trial.policy, trial.assumed, shape, least_tokens)
                yield from rewriter.rewrite(steps, policy_id)


def _rates(
    book: PriceBook, all_terms: Sequence[KeyedTerms], models: set[str | None]
) -> Iterator[dict[str, object]]:
    for model in models:
        if model:
            check_priced(book, model)
        for key, own in all_terms:
            terms = own._replace(model=model, provider=None, speed=None) if model else own
            ratio = book.token_ratio(own.model, model) if model else 1
            for row in rate_rows(book, key, terms):
                yield _per_logged_token(row, ratio) | {"target": model or ""}


def _per_logged_token(row: dict[str, object], ratio: float) -> dict[str, object]:
    """For a model that makes `ratio` tokens of each logged one."""
    scaled = dict(row)
    for name, value in row.items():
        if ratio != 1 and isinstance(value, int | float) and value > 0:
            if name.endswith("_rate"):
                scaled[name] = value * ratio
            elif name.endswith("_tokens"):
                scaled[name] = int(value / ratio)
    return scaled
