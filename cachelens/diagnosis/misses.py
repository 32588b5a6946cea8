"""Judges every call that read less than its predecessor left in the cache."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from cachelens.conversation.cache import Floor
from cachelens.conversation.diagnosis.causes import Trait, causes_with
from cachelens.conversation.diagnosis.diff import compare
from cachelens.conversation.diagnosis.endpoints.grouping import Share, shares
from cachelens.conversation.diagnosis.endpoints.prompts import Prompts
from cachelens.conversation.diagnosis.endpoints.sharing import Independent, Sent
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.conversation.diagnosis.verdicts import Race, verdicts
from cachelens.conversation.models import ModelCache, ModelUse
from cachelens.core.database import Database, sql
from cachelens.core.fingerprints import EMPTY, Fingerprint
from cachelens.core.lifetimes import CACHE_STEP_TOKENS, DEFAULT_MIN_TOKENS
from cachelens.diagnosis.threads import link_threads
from cachelens.ledger.pieces import load_pieces

_COMPARED_AT_ONCE = 10_000


def prepare_diagnosis(db: Database) -> None:
    """Defines the diagnosis's macros. Each trait becomes a list, such as `expected_causes()`."""
    db.define(**{f"{trait.name}_causes".lower(): causes_with(trait) for trait in Trait})
    db.run(sql("diagnosis/sql/macros"))


def model_uses(db: Database, query: str) -> list[ModelUse]:
    return db.rows(ModelUse, sql("diagnosis/sql/model_uses").format(calls=query))


def set_models(db: Database, models: Iterable[ModelCache]) -> None:
    """Says how each model caches. A diagnosis takes nothing else from other conversations."""
    db.fill("diagnosis/sql/models", models)


def diagnose_calls(db: Database, floor: Floor) -> None:
    """Creates `diagnosis.calls` from `pricing.calls`, which holds whole conversations."""
    link_threads(db)
    db.create("diagnosis/sql/pairs")
    has_messages = db.value("SELECT count(*) > 0 FROM ledger.requests WHERE has_messages")
    db.fill("diagnosis/sql/shares", shares(_independent_calls(db)) if has_messages else ())
    races = _races(db, floor) if has_messages else {}
    db.fill("diagnosis/sql/verdicts", verdicts(_compared_pairs(db, floor), races, floor))
    db.create("diagnosis/sql/calls")


def _independent_calls(db: Database) -> Iterator[Sent]:
    query = sql("diagnosis/sql/independent")
    calls = db.stream(Independent, query, usual_minimum_tokens=DEFAULT_MIN_TOKENS)
    while batch := list(islice(calls, _COMPARED_AT_ONCE)):
        forms = [min(call.fingerprints, key=_how_hidden) for call in batch]
        prompts = Prompts(load_pieces(db, forms))
        for call, form in zip(batch, forms, strict=True):
            if prompt := prompts.of(form):
                yield Sent(call, form, prompt)


def _how_hidden(form: Fingerprint) -> tuple[bool, bool, bool]:
    return form.offers is None, form.system is None, form.blindness is not None


def _shared_part(forms: list[Fingerprint] | None, share: Share | None) -> list[Fingerprint]:
    """Returns what an endpoint's calls should share. The rest of a prompt differs by design."""
    if share is None:
        return forms or []
    return [
        replace(
            each,
            system=EMPTY if share.place == "in_system" else each.system,
            messages=EMPTY,
            opening=None,
            breakpoints=None,
        )
        for each in forms or ()
        if each.form == share.form
    ]


def _races(db: Database, floor: Floor) -> dict[int, Race]:
    query = sql("diagnosis/sql/concurrent")
    races = db.rows(Race, query, min_tokens=floor.tokens, min_share=floor.min_share)
    return {race.key: race for race in races}


def _compared_pairs(db: Database, floor: Floor) -> Iterator[Pair]:
    pairs = db.stream(
        Pair,
        sql("diagnosis/sql/candidates"),
        min_tokens=floor.tokens,
        step_tokens=CACHE_STEP_TOKENS,
        proven_tokens=floor.proven_tokens,
        min_share=floor.min_share,
    )
    while batch := list(islice(pairs, _COMPARED_AT_ONCE)):
        logged = [
            (
                pair,
                _shared_part(pair.previous_fingerprints, pair.share),
                _shared_part(pair.fingerprints, pair.share),
            )
            for pair in batch
        ]
        pieces = load_pieces(db, (each for _, old, new in logged for each in (*old, *new)))
        for pair, old, new in logged:
            pair.diff = compare(old, new, pieces)
            yield pair
