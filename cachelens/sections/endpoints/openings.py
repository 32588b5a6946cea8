"""The opening words of a prompt, for an endpoint that has no other name."""

from textwrap import shorten

from cachelens.core.masking import masked
from cachelens.results.calls import Calls, once
from cachelens.results.endpoint_names import endpoint_names, endpoint_traits, first_own
from cachelens.sections.quotations import logged_texts, quick_to_read

_MAX_ENDPOINTS = 200
_MAX_CHARS = 60
_MASKED_CHARS = 600  # since a secret is known by its whole
_MIN_WORDS = 3  # fewer may be a key, or the rest of one


@once
def openings(calls: Calls) -> dict[str, str]:
    """By id. Of a prompt's first lines, it takes the first that tells it from the others."""
    names = {} if calls.settings.redact else endpoint_names(calls)
    unnamed = [e for e in endpoint_traits(calls) if e.path and names.get(e.endpoint) == e.endpoint]
    if not unnamed:
        return {}
    chosen = [*quick_to_read(calls, ((e, [str(e.path)]) for e in unnamed[:_MAX_ENDPOINTS]))]
    texts = logged_texts(
        calls.without_remotes(),
        {key for each in chosen for key in each.opening_hashes},
        (str(each.path) for each in chosen),
        [each.request_id for each in chosen],
    )
    lines = {
        each.endpoint: [*filter(None, (_words(texts.get(key, "")) for key in each.opening_hashes))]
        for each in chosen
    }
    # Prompts that begin alike are told apart by their ids.
    alike = {key: f"“{own[0]}” ({key})" for key, own in lines.items() if own}
    return alike | {key: f"“{words}”" for key, words in first_own(lines).items()}


def _words(text: str) -> str:
    words = shorten(masked(text[:_MASKED_CHARS]).replace("`", "'"), _MAX_CHARS, placeholder="…")
    return words.lstrip("#*- ") if len(words.split()) >= _MIN_WORDS else ""
