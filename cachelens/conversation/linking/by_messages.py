"""Finds predecessors by the messages that requests share. One pass, in order of time."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from cachelens.core.fingerprints import Fingerprint

_RIVALS = 3  # calls per anchor, in case the latest has not answered yet
_GENERATION_ANCHORS = 500_000  # memory holds two generations: at least 50,000 recent calls


class Link(Struct, gc=False):
    key: int
    previous_key: int
    first_key: int  # of the thread


class LoggedCall(Struct, gc=False):
    key: int
    session: int | None  # a hash of an id that repeats
    started_at: float | None
    answered_at: float | None
    fingerprints: list[Fingerprint]
    model_name: str | None = None


class Offer(Struct, gc=False):
    key: int
    first_key: int
    answered_at: float | None
    length: int
    model_name: str | None


class _Index:
    def __init__(self) -> None:
        self._young: dict[int, tuple[Offer, ...]] = {}
        self._old: dict[int, tuple[Offer, ...]] = {}

    def add(self, anchor: int, offer: Offer) -> None:
        if len(self._young) >= _GENERATION_ANCHORS:
            self._old, self._young = self._young, {}
        self._young[anchor] = (offer, *self._young.get(anchor, ()))[:_RIVALS]

    def find(self, anchor: int, call: LoggedCall) -> Offer | None:
        """The latest that had answered. One question may be put to several models side by side."""
        offers = self._young.get(anchor) or self._old.get(anchor, ())
        answered = [
            e for e in offers if not call.started_at or (e.answered_at or 0) <= call.started_at
        ]
        return min(answered, key=lambda each: each.model_name != call.model_name, default=None)


def link_by_messages(calls: Iterable[LoggedCall]) -> Iterator[Link]:
    index = _Index()
    for call in calls:
        forms = [each for each in call.fingerprints if each.offers]
        forms.sort(key=lambda each: each.blindness is not None)
        found = _predecessor(call, forms, index)
        first_key = found.first_key if found else call.key
        if found:
            yield Link(call.key, found.key, first_key)
        for form in forms:
            offer = Offer(
                call.key,
                first_key,
                call.answered_at or call.started_at,
                form.length,
                call.model_name,
            )
            for anchor in form.offers or ():
                index.add(anchor, offer)
                if call.session:
                    index.add(anchor ^ call.session, offer)
            if call.session and form.head:
                index.add(~form.head ^ call.session, offer)


def _predecessor(call: LoggedCall, forms: list[Fingerprint], index: _Index) -> Offer | None:
    """Within the session first. The same request again counts only there: elsewhere it may be
    the opening of another conversation."""
    for form in forms:
        seeks = form.seeks or []
        in_session = [*(form.offers or ())[:1], *seeks] if call.session else []
        for anchor in (*(each ^ (call.session or 0) for each in in_session), *seeks):
            if found := index.find(anchor, call):
                return found
        if call.session and form.head:
            found = index.find(~form.head ^ call.session, call)
            if found and found.length < form.length:
                return found
    return None
