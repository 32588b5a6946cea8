"""Runs policies over the table `replay.steps`."""

from collections.abc import Iterator, Sequence, Set
from itertools import groupby

from msgspec import Struct, structs

from cachelens.core.database import Database, listed, sql
from cachelens.core.errors import UsageError
from cachelens.pricing.apply import TERMS_COLUMNS, KeyedTerms, rate_rows
from cachelens.pricing.book import PriceBook, Terms
from cachelens.replay.history import Step, rewrite
from cachelens.replay.policy import Policy
from cachelens.results.calls import Calls


class Cost(Struct):
    """Of one policy, on the calls of one workload that share a lasting fault or have none."""

    policy_id: int
    source: str
    team: str | None
    is_subagent: bool
    fault: str | None
    usd: float
    actual_usd: float
    requests: int
    automatic_requests: int
    largest_prompt_tokens: int


def replayed_costs(calls: Calls, policies: Sequence[Policy]) -> list[Cost]:
    """Of the selected calls. A `policy_id` is the place in `policies`."""

    def replay_batches(batches: Set[int]) -> None:
        load_steps(calls, batches)
        query = (
            f"SELECT DISTINCT {TERMS_COLUMNS} FROM selected($selection) "
            "WHERE batch IN (FROM listed($batches))"
        )
        replay(
            calls.db, calls.book, calls.rows(KeyedTerms, query, batches=listed(batches)), policies
        )
        calls.db.run(sql("replay/sql/sum_bills"))

    calls.create_by_batch("replay/sql/batch_costs", replay_batches, key=list(policies))
    return calls.db.rows(Cost, sql("replay/sql/costs"))


def load_steps(calls: Calls, batches: Set[int]) -> None:
    """Fills `replay.steps` from the selected threads in these batches."""
    calls.db.create("replay/sql/steps")
    calls.run(
        sql("replay/sql/logged_steps"), floor_tokens=calls.floor.tokens, batches=listed(batches)
    )


def threads(db: Database) -> Iterator[list[Step]]:
    columns = ", ".join(Step.__struct_fields__)
    order = "thread, started_at, file_rank, line, is_request DESC, key"
    steps = db.stream(Step, f"SELECT {columns} FROM replay.steps ORDER BY {order}")
    return (list(thread) for _, thread in groupby(steps, lambda step: step.thread))


def check_priced(book: PriceBook, model: str) -> None:
    if not book.tiers(Terms(model)):
        raise UsageError(f"no price is known for `{model}`; check the name, or give --prices")


def replay(
    db: Database, book: PriceBook, all_terms: Sequence[KeyedTerms], policies: Sequence[Policy]
) -> None:
    """Creates `replay.bills`. Its `policy_id` is the place in `policies`."""
    rules = list(dict.fromkeys(policy.history for policy in policies if policy.history))
    db.fill(
        "replay/sql/policies",
        (
            structs.asdict(policy)
            | {
                "policy_id": number,
                "model": policy.model or "",
                "history_id": rules.index(policy.history) if policy.history else -1,
            }
            for number, policy in enumerate(policies)
        ),
    )
    db.fill("replay/sql/rates", _rates(book, all_terms, {policy.model for policy in policies}))
    rewritten = (row for steps in threads(db) for row in rewrite(steps, rules)) if rules else ()
    db.fill("replay/sql/rewritten", rewritten)
    db.create("replay/sql/bills")


def _rates(
    book: PriceBook, all_terms: Sequence[KeyedTerms], models: set[str | None]
) -> Iterator[dict[str, object]]:
    for model in models:
        if model:
            check_priced(book, model)
        for own in all_terms:
            terms = structs.replace(own, model=model, provider=None, speed=None) if model else own
            yield from (row | {"target": model or ""} for row in rate_rows(book, terms))
