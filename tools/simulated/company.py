"""Simulated teams behind one gateway: a few large and many small, each noisy in its own way."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from tools.simulated.provider import DAY, Cache, Usage

_HOUR = 3600


@dataclass(frozen=True)
class Team:
    name: str
    sessions_per_day: float
    weekend_share: float
    noise: float  # the deviation of the logarithm of a day's volume
    growth_per_day: float
    system_tokens: int
    pause_share: float  # of calls that come after the cache has expired

    def sessions(
        self, day: int, volume: float = 1, is_broken: bool = False
    ) -> Iterator[tuple[str, list[Usage]]]:
        """`day` counts from MONDAY. A broken team changes its system prompt on every call."""
        rng = random.Random(f"{self}{day}")
        rate = self.sessions_per_day * volume * rng.lognormvariate(0, self.noise)
        rate *= (1 + self.growth_per_day) ** day * (self.weekend_share if day % 7 > 4 else 1)
        number, share_of_day = 0, 0.0
        while rate and (share_of_day := share_of_day + rng.expovariate(rate)) < 1:
            number += 1
            name = f"{self.name}d{day}s{number}"
            start = day * DAY + (6 + 12 * share_of_day) * _HOUR
            yield name, list(self._calls(rng, Cache(name), start, is_broken))

    def _calls(
        self, rng: random.Random, cache: Cache, at: float, is_broken: bool
    ) -> Iterator[Usage]:
        prompt = self.system_tokens
        for _ in range(min(60, 1 + int(rng.lognormvariate(1.8, 0.8)))):
            prompt += rng.randint(200, 2000)
            yield cache.call(at, prompt, rng.randint(50, 600), intact=0 if is_broken else None)
            at += 600 if rng.random() < self.pause_share else 30


def company(seed: int, teams: int = 20, largest_sessions_per_day: float = 100) -> list[Team]:
    """The largest team first."""
    rng = random.Random(seed)
    return [
        Team(
            f"team{rank}",
            largest_sessions_per_day / rank**1.5,
            weekend_share=rng.choice([0, 0.1, 0.3, 1]),
            noise=rng.uniform(0.1, 0.4),
            growth_per_day=rng.uniform(-0.003, 0.005),
            system_tokens=rng.randint(5_000, 60_000),
            pause_share=rng.uniform(0, 0.15),
        )
        for rank in range(1, teams + 1)
    ]
