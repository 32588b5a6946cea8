"""What `cachelens watch` prints."""

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, percent, plural, tokens, usd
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
    cost_usd, waste_usd = (running.cost_usd, running.waste_usd) if running.requests else (0, 0)
    return (
        f"{plural(running.requests, 'new call')}: read {tokens(running.cache_read_tokens or 0)}, "
        f"written {tokens(running.cache_write_tokens or 0)}, hit rate {percent(running.hit_rate)}, "
        f"cost {usd(cost_usd)}, waste {usd(waste_usd)}"
    )
