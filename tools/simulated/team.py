"""Simulated developers, whose agents send about five events for each call to one collector."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from tools.simulated.clients import Record
from tools.simulated.provider import DAY, Cache, Usage
from tools.simulated.telemetry import ClaudeCode, Codex, attributes

HOUR = 3600
BASE_TOKENS, SUMMARY_TOKENS = 22_000, 18_000
USUAL_TRIGGER_TOKENS = 367_000
_RESUMED_SHARE = 0.2  # of the days, on which the last session goes on


@dataclass
class Session:
    reporter: ClaudeCode | Codex
    cache: Cache
    prompt_tokens: int = BASE_TOKENS


@dataclass
class Developer:
    name: str
    team: str
    ttl: int = 300
    trigger_tokens: int = USUAL_TRIGGER_TOKENS
    pause_seconds: tuple[int, ...] = (30, 60, 120, 400, 900)  # before a prompt
    uses_codex: bool = False
    session_calls: int = 150
    growth_tokens: int = 2000  # by call, on average
    daily_sessions: int = 3
    has_other_events: bool = True
    _last: Session | None = field(default=None, repr=False)

    def batches(self, day: int) -> Iterator[tuple[float, Record]]:
        """Yields one for each call, with its time."""
        rng = random.Random(f"{self.name} {day}")
        at = day * DAY + rng.uniform(7, 10) * HOUR
        for number in range(self.daily_sessions):
            if not self._last or number or rng.random() > _RESUMED_SHARE:
                self._last = self._session(f"{rng.getrandbits(128):032x}")
            for step in range(rng.randint(self.session_calls // 2, 3 * self.session_calls // 2)):
                at = self._step(self._last, rng, at, starts_turn=not step % 8)
                yield at, self._last.reporter.batch()
                self._last.reporter.records = []

    def _session(self, name: str) -> Session:
        person = {"user.email": f"{self.name}@example.com", "team.id": self.team}
        if self.uses_codex:
            reporter: ClaudeCode | Codex = Codex(name, None, **person)
            cache = Cache(name, "gpt-5.5", ttl=600, is_automatic=True)
        else:
            reporter = ClaudeCode(name, None, **person, **{"service.version": "2.1.358"})
            cache = Cache(name, "claude-opus-5-6", ttl=self.ttl)
        if self.has_other_events:  # these make an event as long as a real one
            more = dict.fromkeys(("user.id", "organization.id", "user.account_uuid"), 2 * name)
            more |= {"prompt.id": name, "terminal.type": "tmux", "anthropic.provider": "firstParty"}
            reporter.on_every_event += attributes(person | more)
        return Session(reporter, cache)

    def _step(self, session: Session, rng: random.Random, at: float, starts_turn: bool) -> float:
        reporter, intact = session.reporter, None
        at += rng.choice(self.pause_seconds) if starts_turn else rng.uniform(3, 15)
        added_tokens = 100 if starts_turn else round(rng.expovariate(1 / self.growth_tokens))
        if starts_turn:
            reporter.prompt(at)
        elif isinstance(reporter, Codex):
            reporter.result(at, f"Original token count: {added_tokens}\n")
        else:
            reporter.result(at, rng.choice(("Read", "Read", "Bash", "Grep")), 4 * added_tokens)
        session.prompt_tokens += added_tokens
        if session.prompt_tokens > self.trigger_tokens:
            at, intact = self._compact(session, at), BASE_TOKENS
        usage = session.cache.call(at, session.prompt_tokens, rng.randint(100, 700), intact)
        session.prompt_tokens += usage.output
        reporter.call(usage)
        for name in ("tool_decision", "assistant_response", "hook_run") * self.has_other_events:
            reporter.event(name, at + 2, model=usage.model, request_id=usage.id, source="config")
        return at + 2

    def _compact(self, session: Session, at: float) -> float:
        reporter, tokens = session.reporter, session.prompt_tokens
        usage: Usage = session.cache.call(at, tokens, output=4000)
        if isinstance(reporter, ClaudeCode):
            reporter.call(usage, query_source="compact")
            reporter.event(
                "compaction", at + 60, trigger="auto", pre_tokens=tokens, duration_ms=60_000
            )
        else:
            reporter.call(usage)
        session.prompt_tokens = BASE_TOKENS + SUMMARY_TOKENS
        return at + 60
