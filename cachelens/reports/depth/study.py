"""Everything that `cachelens depth` reports."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from msgspec import Struct

from cachelens.conversation.replay.policy import IN_FORCE, parse_policy
from cachelens.core.errors import CachelensError
from cachelens.formats import known_formats
from cachelens.pricing.book import Terms
from cachelens.render.labels import whose
from cachelens.replay.replayer import Change, Replayer
from cachelens.replay.workloads import workloads
from cachelens.reports.depth.judge import Judge, NoVerdict, request_chars
from cachelens.reports.depth.turns import MAX_EXCHANGES, Turn, sample_turns
from cachelens.reports.depth.verdicts import Verdicts
from cachelens.results.calls import Calls
from cachelens.sections.intake.caveats import all_caveats, has_calls

_WINDOWS = (0, 1, 2, 3, 4, 6, 8, 10, 15, MAX_EXCHANGES)
_PARALLEL_CALLS = 4
# For the estimate. Prose has about 4 characters per token; tool use adds a hidden preamble.
_CHARS_PER_TOKEN = 3.5
_PREAMBLE_TOKENS = 600
_ANSWER_TOKENS = 50


class Plan(NamedTuple):
    turns: int
    judge: str
    address: str
    estimated_usd: float | None


class Window(Struct):
    exchanges: int
    coverage: float  # the share of judged turns that need no more
    uncached_usd: float | None  # replayed as fixed:N
    cached_usd: float | None  # replayed as sliding:N


class Depth(Struct, kw_only=True):
    labels: str = "model-labelled"
    judge: str
    logged_turns: int
    judged_turns: int
    failures: dict[str, int]
    distribution: dict[str, int]  # turns, by the furthest exchange that they need
    replayed_usd: float | None
    windows: list[Window]
    warnings: list[str]


def depth(
    calls: Calls,
    judge_model: str,
    base_url: str | None,
    limit: int,
    approve: Callable[[Plan], bool],
) -> Depth:
    files = calls.tuples(
        "SELECT DISTINCT path FROM results.files WHERE is_present AND file_id IN "
        "(SELECT file_id FROM $selected) ORDER BY path"
    )
    formats, project = known_formats(calls.settings.formats), calls.settings.project
    own_calls = None
    if calls.selection.is_of_one_caller:
        own_calls = set(calls.tuples("SELECT key, started_at FROM $selected"))
    paths = (path for (path,) in files)
    turns, logged_turns = sample_turns(paths, calls.remotes, formats, project, own_calls, limit)
    if not has_calls(calls):
        raise CachelensError(" ".join(all_caveats(calls)))
    if not turns and own_calls:
        raise CachelensError(
            f"these logs hold no conversation that is known to be of {whose(calls.owners)}; "
            "that takes LiteLLM's payloads or spend rows, with whole requests"
        )
    if not turns:
        raise CachelensError(
            "these logs hold no conversation with its text; depth needs files with agent sessions, "
            "or with whole requests"
        )
    ledger = calls.settings.ledger_path
    verdicts = Verdicts(ledger and ledger.with_name(f"{ledger.name}.verdicts"), judge_model)
    failures: Counter[str] = Counter()
    if pending := [turn for turn in turns if verdicts.get(turn) is None]:
        judge = Judge(judge_model, base_url)
        estimate = _estimate_usd(calls, judge_model, pending)
        if not approve(Plan(len(pending), judge_model, judge.address, estimate)):
            raise CachelensError("nothing was sent")
        judge.check_credentials()
        failures = _judge_all(judge, pending, verdicts)
    depths = [found for turn in turns if (found := verdicts.get(turn)) is not None]
    problems = ", ".join(f"{number:,} {kind}" for kind, number in failures.most_common(3))
    if not depths:
        raise CachelensError(f"the judge gave no verdict: {problems}")
    replayed_usd, windows = _windows(calls, depths)
    return Depth(
        judge=judge_model,
        logged_turns=logged_turns,
        judged_turns=len(depths),
        failures=dict(failures),
        distribution={str(each): number for each, number in sorted(Counter(depths).items())},
        replayed_usd=replayed_usd,
        windows=windows,
        warnings=[f"Left out, and asked again on a rerun: {problems}."] if failures else [],
    )


def _estimate_usd(calls: Calls, model: str, turns: list[Turn]) -> float | None:
    input_tokens = sum(request_chars(turn) / _CHARS_PER_TOKEN + _PREAMBLE_TOKENS for turn in turns)
    for rates in calls.book.tiers(Terms(model))[:1]:
        return (input_tokens * rates.input + len(turns) * _ANSWER_TOKENS * rates.output) / 1e6
    return None


def _judge_all(judge: Judge, turns: list[Turn], verdicts: Verdicts) -> Counter[str]:
    def ask(turn: Turn) -> str | None:
        try:
            verdicts.put(turn, judge.depth(turn))
        except NoVerdict as failure:
            return str(failure)
        return None

    pool = ThreadPoolExecutor(_PARALLEL_CALLS)
    try:
        return Counter(filter(None, pool.map(ask, turns)))
    finally:
        pool.shutdown(cancel_futures=True)


def _windows(calls: Calls, depths: list[int]) -> tuple[float | None, list[Window]]:
    names = [f"{kind}:{size}" for size in _WINDOWS for kind in ("fixed", "sliding")]
    replayer, found = Replayer(calls), workloads(calls)
    changes = [Change.of(each, found) for each in (IN_FORCE, *map(parse_policy, names))]
    replayer.run(changes)
    in_force = replayer.replayed_usd(found) or None
    totals = [in_force and in_force - replayer.effect(each).saving_usd for each in changes[1:]]
    return in_force, [
        Window(size, sum(each <= size for each in depths) / len(depths), uncached, cached)
        for size, uncached, cached in zip(_WINDOWS, totals[::2], totals[1::2], strict=True)
    ]
