"""What a usual day costs: the median recent working day. Post-mortems and alerts both go by it."""

from collections.abc import Collection, Mapping
from datetime import date
from statistics import median

from msgspec import Struct

from cachelens.core.period import ONE_DAY, is_weekend

MIN_ACTIVE_DAYS = 5  # it takes this many with a cost to tell what is unusual
LOOK_BACK = 56 * ONE_DAY
PEAK_SCORE = 3.5  # the usual limit for a modified z-score (Iglewicz and Hoaglin, 1993)
MIN_DEVIATION_SHARE = 0.15  # of a usual day: steady logs must not make a ripple an incident
_MAD_TO_DEVIATION = 1.4826  # for normally distributed costs

# Only days with a cost. With the others, any working day would stand out.
Costs = Mapping[date, float]


class UsualDay(Struct):
    since: date
    until: date
    costs: Costs  # of the working days in that time

    @property
    def cost_usd(self) -> float:
        return median(self.costs.values())


def usual_before(day: date, costs: Costs) -> UsualDay | None:
    """None if no earlier day has a cost. It looks further back where there are too few."""
    earlier = sorted(each for each in costs if each < day)
    since = min([day - LOOK_BACK, *earlier[-MIN_ACTIVE_DAYS:]])
    return usual_among({each: costs[each] for each in earlier if each >= since})


def usual_among(costs: Costs) -> UsualDay | None:
    """Work on a Saturday is no incident, so weekdays or weekends count, whichever are busier."""
    if not costs:
        return None
    kinds = [{d: usd for d, usd in costs.items() if is_weekend(d) == e} for e in (False, True)]
    known: list[Costs] = [each for each in kinds if len(each) >= MIN_ACTIVE_DAYS]
    working = max(known or [costs], key=lambda each: median(each.values()))
    return UsualDay(min(costs), max(costs), working)


def median_deviation(values: Collection[float]) -> float:
    """A standard deviation that a few wild values do not move."""
    centre = median(values)
    return _MAD_TO_DEVIATION * median(abs(each - centre) for each in values)
