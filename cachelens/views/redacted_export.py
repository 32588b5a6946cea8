"""Takes the names out of what only an export holds: logged models, and requests' fingerprints."""

import re
from functools import cache

import msgspec

from cachelens.core.database import Database
from cachelens.core.fingerprints import Fingerprint, Pieces, pack, unpack
from cachelens.core.names import parse_model
from cachelens.core.pseudonyms import Pseudonyms
from cachelens.ledger.pieces import load_pieces
from cachelens.pricing.book import PriceBook, Terms
from cachelens.results.redaction import redact_calls, replace_values, tool_name

_decode = msgspec.json.Decoder(list[Fingerprint]).decode
_TOOL_CHOICE = "tool choice"


def redact_export(db: Database, book: PriceBook, names: Pseudonyms) -> Pieces:
    """Returns the pieces of the renamed lists of tools, which the ledger does not have."""
    pieces: Pieces = {}

    @cache
    def renamed_tools(root: int) -> int | None:
        tools = unpack(root, load_pieces(db, [Fingerprint("", tools=root)]))
        if tools is None:
            return None
        return pack([each._replace(kind=tool_name(names, each.kind)) for each in tools], pieces)

    def fingerprints(text: str) -> str:
        for each in (found := _decode(text)):
            each.tools = each.tools and renamed_tools(each.tools)
            form, _, spelling = each.form.rpartition("/")
            each.form = f"{names('form', form)}/{spelling}" if form in own_formats else each.form
            if choice := (each.parameters or {}).get(_TOOL_CHOICE):
                each.parameters = (each.parameters or {}) | {_TOOL_CHOICE: names("tool", choice)}
        return msgspec.json.encode(found).decode()

    query = "SELECT DISTINCT source FROM views.exported WHERE vantage = 'app'"
    own_formats = {source for (source,) in db.tuples(query)}
    redact_calls(db, "views.exported", names)
    rules = {
        "model": lambda logged: _model(book, logged),
        "provider": lambda own: (
            own if book.catalog.is_public_provider(own) else names("provider", own)
        ),
        "fingerprints": fingerprints,
    }
    replace_values(db, "views.exported", rules)
    return pieces


def _model(book: PriceBook, logged: str) -> str:
    """As little of it as gives the same price: the rest may name a deployment or an account."""
    if (shown := book.shown_model(logged)) != parse_model(logged).canonical:
        return shown
    parts = re.sub(r":\d{12}:", "::", logged).split("/")
    endings = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    return next((e for e in endings if book.tiers(Terms(e)) == book.tiers(Terms(logged))), shown)
