"""Fetches the pieces of fingerprints from the ledger."""

from collections.abc import Iterable

from cachelens.core.database import Database, listed
from cachelens.core.fingerprints import EMPTY, Fingerprint, Part, decode_piece


def load_pieces(db: Database, fingerprints: Iterable[Fingerprint]) -> dict[int, list[Part | int]]:
    pieces: dict[int, list[Part | int]] = {}
    roots = (
        root
        for each in fingerprints
        for root in (each.tools, each.system, each.instructions, each.messages, each.opening)
    )
    wanted = {root for root in roots if root not in (None, EMPTY)}
    while wanted:
        found = db.tuples(
            "SELECT hash, body FROM stored_rows('pieces') WHERE hash IN (FROM listed($hashes))",
            hashes=listed(wanted),
        )
        level = {piece_hash: decode_piece(body) for piece_hash, body in found}
        pieces |= level
        members = (member for piece in level.values() for member in piece)
        wanted = {each for each in members if isinstance(each, int) and each not in pieces}
    return pieces
