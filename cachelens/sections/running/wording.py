"""What `cachelens watch` prints."""

from cachelens.core.units import count, percent, plural, tokens, usd
from cachelens.diagnosis.causes import CAUSES
from cachelens.render.labels import short_id
from cachelens.sections.running import Running
from cachelens.sections.waste import Miss


def notice(miss: Miss) -> str:
    place = " ".join(filter(None, (miss.project, short_id(miss.session_id))))
    return (
        f"Miss in {place}: {count(miss.rebilled_tokens)} tokens re-billed, "
        f"{usd(miss.rebilled_usd)}. "
        f"{CAUSES[miss.cause].title} ({miss.cause}, {miss.confidence}): {miss.evidence}"
    )


def status(running: Running) -> str:
    return (
        f"{plural(running.requests, 'new call')}: read {tokens(running.cache_read_tokens or 0)}, "
        f"written {tokens(running.cache_write_tokens or 0)}, hit rate {percent(running.hit_rate)}, "
        f"cost {usd(running.cost_usd if running.requests else 0)}, waste {usd(running.waste_usd)}"
    )
