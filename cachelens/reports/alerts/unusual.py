"""Whether a day's cost or hit rate is far from usual.

A day must differ by a fixed amount that matters, and by more than the spread of earlier days
allows. Only a rise in cost or a fall in hit rate counts. benchmarks/alert_rates.py measures how
often that catches a fault, and how often it raises a false alarm.
"""

from collections.abc import Callable, Sequence
from datetime import date
from math import asin, exp, fsum, log, sin, sqrt
from statistics import NormalDist, median, median_low

from msgspec import Struct

from cachelens.core.period import ONE_DAY, is_weekend
from cachelens.reports.alerts.series import Day, Series, widened
from cachelens.sections.comparison.usual_day import (
    LOOK_BACK,
    MIN_ACTIVE_DAYS,
    MIN_DEVIATION_SHARE,
    PEAK_SCORE,
    median_deviation,
    usual_before,
)

_LEAST_UNUSUAL_RATIO = 1 + PEAK_SCORE * MIN_DEVIATION_SHARE
_FALSE_ALARMS_PER_DAY = 0.05 / 30  # over all that is watched
_MIN_HIT_RATE_FALL = 0.1
_LIGHT_SHARE = 0.5  # of a working day's cost


class Excess(Struct):
    since: date
    usd: float  # from then on. For a hit rate, what the usual one would have saved
    usual: float  # a day's cost, or hit rate


class Finding(Struct):
    day: Day
    cost: Excess | None
    hit_rate: Excess | None

    @property
    def excess(self) -> Excess:
        """A broken cache raises the cost too, and is the surer sign of when that began."""
        found = self.hit_rate or self.cost
        assert found
        return found

    @property
    def usd(self) -> float:
        return max(each.usd for each in (self.cost, self.hit_rate) if each)


def limit_score(watched: int) -> float:
    """In normal deviations. It rises with the number of teams, or one would always stand out."""
    return -NormalDist().inv_cdf(_FALSE_ALARMS_PER_DAY / (2 * watched))


def earlier_days(series: Series, day: date) -> list[Day]:
    return [each for each in series.values() if day - LOOK_BACK <= each.day < day]


def find_unusual(series: Series, day: date, score: float, min_usd: float) -> Finding | None:
    """The day need not be over: what it has so far is held against the limits of a whole one."""
    earlier = earlier_days(series, day)
    if day not in series or len(earlier) < MIN_ACTIVE_DAYS:
        return None
    judge = _Judge(series, series[day], earlier, score, min_usd)
    found = Finding(series[day], judge.cost(), judge.hit_rate())
    return found if found.cost or found.hit_rate else None


class _Judge:
    def __init__(
        self, series: Series, judged: Day, earlier: list[Day], score: float, min_usd: float
    ) -> None:
        self._series, self._judged, self._score, self._min_usd = series, judged, score, min_usd
        kinds = [[d for d in earlier if is_weekend(d.day) == kind] for kind in (False, True)]
        usual = usual_before(judged.day, {each.day: each.cost_usd for each in earlier})
        assert usual
        self._working, self._usual_usd = [series[day] for day in usual.costs], usual.cost_usd
        light_usd = _LIGHT_SHARE * usual.cost_usd
        self._is_light = [_median_usd(days) < light_usd for days in kinds]
        # A job that runs every Monday is no incident.
        alike = [each for each in earlier if each.day.weekday() == judged.day.weekday()]
        self._alike = alike if alike[1:] else []

    def cost(self) -> Excess | None:
        _, reach = self._spread([log(each.cost_usd) for each in self._working])
        usual_usd = max(self._usual_usd, median_low([d.cost_usd for d in self._alike] or [0]))
        cost_usd = self._judged.cost_usd
        # In logarithms, since from few and wild days the reach can overflow.
        limit = max(reach, log(_LEAST_UNUSUAL_RATIO))
        rise = log(cost_usd / usual_usd)
        if rise <= limit or cost_usd - usual_usd < self._min_usd:
            return None
        edge_usd = usual_usd * exp(min(limit, rise / 2))
        run = self._run(lambda each: each.cost_usd > edge_usd)
        return Excess(run[-1].day, fsum(each.cost_usd - usual_usd for each in run), usual_usd)

    def hit_rate(self) -> Excess | None:
        judged, rates = self._judged, _hit_rates(self._working)
        if len(rates) < MIN_ACTIVE_DAYS or (rate := judged.hit_rate) is None:
            return None
        # The angle evens out the spread of a share, which is narrower near its ends.
        centre, reach = self._spread([asin(sqrt(each)) for each in rates])
        centre = min(centre, asin(sqrt(median(_hit_rates(self._alike) or [1]))))
        usual = sin(centre) ** 2
        limit = min(usual - _MIN_HIT_RATE_FALL, sin(max(0, centre - reach)) ** 2)
        # A night, a holiday or a weekend has another mix of work. So a light day must be under the
        # limit even if it were filled up to a usual size with hits.
        size_tokens = max(judged.prompt_tokens, median(d.prompt_tokens for d in self._working))
        best_rate = 1 - (judged.prompt_tokens - judged.read_tokens) / size_tokens

        def lost_usd(day: Day) -> float:
            return (usual - (day.hit_rate or 0)) * day.at_stake_usd

        if best_rate >= limit or lost_usd(judged) < self._min_usd:
            return None
        edge = max(limit, (usual + rate) / 2)
        run = self._run(lambda each: each.hit_rate is not None and each.hit_rate < edge)
        return Excess(run[-1].day, fsum(map(lost_usd, run)), usual)

    def _spread(self, values: Sequence[float]) -> tuple[float, float]:
        """Their centre, and how far from it chance can take a day. Past incidents are left out."""
        centre, deviation = median(values), median_deviation(values)
        errors = [each - centre for each in values if abs(each - centre) <= PEAK_SCORE * deviation]
        freedom = len(errors) - 1
        variance = fsum(each**2 for each in errors) / freedom * (1 + 1 / len(errors))
        return centre, widened(self._score, freedom) * sqrt(variance)

    def _run(self, is_odd: Callable[[Day], bool]) -> list[Day]:
        """The odd days up to the judged one, latest first. A light weekend does not end them."""
        run, day = [self._judged], self._judged.day
        while (day := day - ONE_DAY) >= self._judged.day - LOOK_BACK:
            if day in self._series and is_odd(self._series[day]):
                run.append(self._series[day])
            elif not self._is_light[is_weekend(day)]:
                break
        return run


def _median_usd(days: Sequence[Day]) -> float:
    return median([each.cost_usd for each in days] or [0])


def _hit_rates(days: Sequence[Day]) -> list[float]:
    return [each.hit_rate for each in days if each.hit_rate is not None]
