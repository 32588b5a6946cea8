"""Gives a predecessor and a thread to the calls whose log names none."""

from collections.abc import Iterator
from itertools import groupby

from cachelens.conversation.linking.by_messages import Link, LoggedCall, link_by_messages
from cachelens.conversation.linking.by_usage import Unlinked, link_by_usage
from cachelens.core.database import Database, sql
from cachelens.core.lifetimes import CACHE_STEP_TOKENS


def link_threads(db: Database) -> None:
    """Creates `diagnosis.threads`."""
    db.create("diagnosis/sql/real_sessions")
    links = db.create("diagnosis/sql/links")
    if db.value("SELECT count(*) FROM pricing.calls WHERE thread IS NULL"):
        db.insert(
            links, link_by_messages(db.stream(LoggedCall, sql("diagnosis/sql/with_messages")))
        )
        db.create("diagnosis/sql/unlinked")
        link_sessions(db)
        db.insert(links, _named_links(db))
    db.create("diagnosis/sql/threads")


def link_sessions(db: Database) -> None:
    """Adds the links of `diagnosis.unlinked`."""
    db.create("diagnosis/sql/chains", step_tokens=CACHE_STEP_TOKENS)
    db.run(sql("diagnosis/sql/chain_links"))
    db.insert("diagnosis.links", _tangled_links(db))


def _tangled_links(db: Database) -> Iterator[Link]:
    unlinked = db.stream(Unlinked, sql("diagnosis/sql/tangled"))
    for _, session in groupby(unlinked, lambda call: call.session_id):
        calls = list(session)
        first_keys: dict[int, int] = {}
        for after, before in sorted(link_by_usage(calls).items()):
            first_keys[after] = first_keys.get(before, calls[before].key)
            yield Link(calls[after].key, calls[before].key, first_keys[after])


def _named_links(db: Database) -> Iterator[Link]:
    first_keys: dict[int, int] = {}
    for link in db.stream(Link, sql("diagnosis/sql/named_links")):
        first_keys[link.key] = link.first_key = first_keys.get(link.previous_key, link.first_key)
        yield link
