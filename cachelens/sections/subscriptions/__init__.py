"""Which clients ran on a subscription, so that nobody was billed their dollars."""

from collections.abc import Sequence

from cachelens.clients import clients
from cachelens.core.database import sql
from cachelens.core.units import series
from cachelens.results.calls import Calls


def subscriptions(calls: Calls) -> list[str]:
    """By source."""
    providers = [
        f"{source}/{provider}"
        for source, client in clients().items()
        for provider in client.subscription.providers
    ]
    rows = calls.tuples(sql("sections/subscriptions/subscribed"), providers=providers)
    return [source for (source,) in rows if source in clients()]


def subscription_note(sources: Sequence[str], has_own_prices: bool) -> str:
    names = series([clients()[source].name for source in sources], "and")
    prices = "Your prices" if has_own_prices else "List prices"
    return f"{prices}, not a bill: logs show {names} on a subscription."
