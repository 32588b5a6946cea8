"""Compares two logged requests, in the order in which the provider reads them."""

from collections.abc import Iterator, Mapping

from msgspec import Struct, field, structs

from cachelens.conversation.diagnosis.evidence import Evidence
from cachelens.core.fingerprints import (
    EXCERPTS,
    VOLATILE_KINDS,
    Blindness,
    Fingerprint,
    Part,
    unpack,
)

LoadedPieces = Mapping[int, list[Part | int]]

_MAX_PINNED_MESSAGES = 2  # a cut may spare an opening exchange, or put a summary in its place
_MAX_CUT_TRIALS = 16
# On each side of a difference. To be masked, a secret must be seen whole, and it may span several.
_SPOT_STRETCHES = 6
_SPOT_TOOLS = 8


class Spot(Struct, omit_defaults=True, gc=False):
    """The hashes around a difference, by which its text can be found in the log again."""

    section: str
    before: list[int]
    after: list[int]
    # In their place, where the list of tools differs: the names that come first, those that
    # differ on each side, and those that follow.
    tool_names: tuple[str, str, str, str] | None = None


class Diff(Struct, gc=False):
    changes: list[Evidence] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    is_complete: bool = False  # the whole of both prefixes is logged
    blindness: Blindness | None = None
    kept_share: float = 0  # of the earlier request's characters, before the first change
    is_tail_unmarked: bool = False  # the last breakpoint lies before the earlier request's
    blocks_to_breakpoint: int = 0  # from the earlier request's last breakpoint to the next


def compare(
    before: list[Fingerprint], after: list[Fingerprint], pieces: LoadedPieces
) -> Diff | None:
    """Each form may show what another hides. None if the calls have no form in common."""
    diffs = [_compare_form(a, b, pieces) for a in before for b in after if a.form == b.form]
    if not diffs:
        return None
    best, *others = sorted(
        diffs, key=lambda diff: (not diff.is_complete, diff.blindness in EXCERPTS)
    )
    for other in () if best.is_complete else others:
        known = {change.cause for change in best.changes}
        best.changes += [change for change in other.changes if change.cause not in known]
        best.spots += other.spots
        best.kept_share = min(best.kept_share, other.kept_share)
    return best


def _compare_form(before: Fingerprint, after: Fingerprint, pieces: LoadedPieces) -> Diff:
    diff = Diff(blindness=before.blindness or after.blindness)
    diff.is_complete = diff.blindness is None
    if after.is_continuation and before.instructions is not None:
        before = structs.replace(before, system=before.instructions)
    kept_chars = total_chars = 0
    for section, describe in (("tools", _tools), ("system", _system), ("messages", _messages)):
        if section == "messages":
            diff.changes += _parameters(before.parameters or {}, after.parameters or {})
            if after.is_continuation:
                break
        old, new = (unpack(getattr(side, section), pieces) for side in (before, after))
        if old is None or new is None:
            diff.is_complete = False
            continue
        same = _common_length(old, new)
        total_chars += sum(part.chars for part in old)
        kept_chars += 0 if diff.changes else sum(part.chars for part in old[:same])
        # A history may grow, or be rewound.
        if same < (min if section == "messages" else max)(len(old), len(new)):
            diff.changes.append(describe(old, new, same))
            diff.spots.append(_spot(section, old, new, same))
        elif section == "messages" and before.breakpoints and after.breakpoints:
            last = min(before.breakpoints[-1].place, len(new) - 1)
            later = [point.place for point in after.breakpoints if point.place >= last]
            diff.is_tail_unmarked = not later
            skipped = new[max(0, last + 1) : later[0] + 1] if later else []
            diff.blocks_to_breakpoint = sum(part.blocks for part in skipped)
    diff.kept_share = kept_chars / total_chars if total_chars else 0
    return diff


def _spot(section: str, old: list[Part], new: list[Part], same: int) -> Spot:
    kinds = [[part.kind for part in side[same : same + 1]] for side in (old, new)]
    if section == "tools" and kinds[0] != kinds[1]:  # two tools' definitions differ all over
        return Spot(section, [], [], _tool_names(old, new, same))
    reach = _SPOT_STRETCHES if section == "system" else 0
    around = slice(max(0, same - reach), same + reach + 1)
    return Spot(section, [p.hash for p in old[around]], [p.hash for p in new[around]])


def _tool_names(old: list[Part], new: list[Part], same: int) -> tuple[str, str, str, str]:
    ending = _common_length(old[same:][::-1], new[same:][::-1])

    def differing(side: list[Part]) -> str:
        names = [part.kind for part in side[same : len(side) - ending]]
        return " ".join(names[:_SPOT_TOOLS] + ["…"] * bool(names[_SPOT_TOOLS:]))

    first = f"{'… ' * (same > 1)}{old[same - 1].kind} " if same else ""
    last = f" {old[-ending].kind}{' …' * (ending > 1)}" if ending else ""
    return first, differing(old), differing(new), last


def _common_length(old: list[Part], new: list[Part]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a.hash != b.hash)
    return next(differing, min(len(old), len(new)))


def _proven(cause: str, code: str, **values: object) -> Evidence:
    return Evidence(cause, "proven", code, values)


def _tools(old: list[Part], new: list[Part], same: int) -> Evidence:
    old_names, new_names = [tool.kind for tool in old], [tool.kind for tool in new]
    before, after = old_names[same : same + 1], new_names[same : same + 1]
    if before == after:
        return _proven("tools_changed", "edited", tool=after[0])
    if after and after[0] not in old_names:
        return _proven("tools_changed", "added", tool=after[0], position=same + 1)
    if before and (before[0] not in new_names or not after):
        return _proven("tools_changed", "removed", tool=before[0], position=same + 1)
    origin = old_names.index(after[0]) + 1
    return _proven("tools_changed", "moved", tool=after[0], origin=origin, position=same + 1)


def _system(old: list[Part], new: list[Part], same: int) -> Evidence:
    same_chars = sum(part.chars for part in old[:same])
    start = same_chars + 1
    if same in (len(old), len(new)):
        return _proven("system_changed", "grown" if same == len(old) else "cut_off", start=start)
    if old[same].kind == new[same].kind in VOLATILE_KINDS:
        return _proven("system_changed", old[same].kind, start=start)
    if any(part.kind == "hidden" for part in (*old, *new)):  # the log's cut moves with the length
        return _proven("system_changed", "hidden", start=start)
    end = same_chars + max(old[same].chars, new[same].chars)
    return _proven("system_changed", "edited", start=start, end=end)


def _parameters(before: dict[str, str], after: dict[str, str]) -> Iterator[Evidence]:
    for name in sorted(before | after):
        old, new = before.get(name), after.get(name)
        if old != new:
            yield _proven("params_changed", "setting", name=name, before=old, after=new)


def _messages(old: list[Part], new: list[Part], same: int) -> Evidence:
    place = {"position": same + 1, "length": len(old)}
    if realigned := _realigned(old, new, same):
        dropped, inserted = realigned
        if same > _MAX_PINNED_MESSAGES:
            return _proven("history_edit", "dropped", dropped=dropped, **place)
        if len(new) == len(old):
            return _proven("sliding_window", "slid", dropped=dropped, length=len(new))
        left = len(old) - dropped + inserted
        return _proven("history_cut", "dropped", dropped=dropped, before=len(old), after=left)
    before, after = old[same], new[same]
    if not before.chars:  # a client's hashes have no size
        return _proven("history_edit", "changed", **place)
    sizes = {"before_chars": before.chars, "after_chars": after.chars}
    return _proven("history_edit", "resized", role=before.kind, **place, **sizes)


def _realigned(old: list[Part], new: list[Part], same: int) -> tuple[int, int] | None:
    """How many messages were dropped at the difference, and how many stand in their place."""
    for inserted in range(min(_MAX_PINNED_MESSAGES + 1, len(new) - same)):
        rest = new[same + inserted :]
        starts = (n for n in range(same + inserted + 1, len(old)) if old[n] == rest[0])
        for _, start in zip(range(_MAX_CUT_TRIALS), starts, strict=False):
            # Some applications also strip retrieved text from what was the last message.
            survivors = old[start:-1] or old[start:]
            if rest[: len(survivors)] == survivors:
                return start - same, inserted
    return None
