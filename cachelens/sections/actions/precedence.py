"""Fits a change to this machine's files, in which something else may beat the advised key."""

from collections.abc import Sequence
from typing import NamedTuple

from cachelens.clients.levers import SHELL
from cachelens.render.labels import without_home
from cachelens.replay.settings import HowTo
from cachelens.replay.snippets import Setting
from cachelens.replay.workloads import ModelUse, Workload
from cachelens.settings_files.layers import Layers, Model, Stated

_SET_ALREADY = "It is set already, but these logs do not follow it."
_UNNAMED = {
    "managed": "the managed settings",
    "project": "a project's settings",
    "user": "the user's settings",
    "shell": "your shell",
}


class Fitted(NamedTuple):
    way: HowTo
    obstacle: str = ""  # why making the change would do nothing


def place(stated: Stated, is_redacted: bool) -> str:
    if stated.document and not is_redacted:
        return without_home(str(stated.document.path))
    return _UNNAMED[stated.rank]


def fitted(
    way: HowTo, workload: Workload, models: Sequence[ModelUse], layers: Layers, is_redacted: bool
) -> Fitted:
    """The user's own stronger keys get the new value too. Other places are only named."""
    source, file, is_subagent = workload.source, workload.levers.file, workload.is_subagent
    settings, notes, obstacle = list(way.settings), [way.note], ""
    for lever in way.levers:
        for model in [Model(each.provider, each.model) for each in models] or [Model(None, "")]:
            key = model.filled(lever.key_for(is_subagent))
            for value in (each.value for each in way.settings if each.key == key):
                for other in layers.stronger(lever, is_subagent, model):
                    where = f"{other.name} is also set in {place(other, is_redacted)}, which wins"
                    if other.rank == "user":
                        settings.append(Setting.at(source, file, other.key, value))
                    elif str(other.value) == str(value):
                        continue
                    elif other.rank == "managed":
                        obstacle = f"{where}. Only an administrator can change that."
                    else:
                        notes.append(f"{where}: change or remove it there.")
    settings = list({tuple(each.key): each for each in settings}.values())
    is_set = all(e.file != SHELL and layers.user.value_at(e.key) == e.value for e in settings)
    if settings and is_set and not notes[1:]:
        obstacle = obstacle or _SET_ALREADY
    if settings and layers.is_user_file_faulty:
        notes.append(f"{workload.client_name} cannot parse that file as it is: mend it first.")
    shown = file if is_redacted else without_home(str(layers.user.path))
    note = " ".join(filter(None, dict.fromkeys(notes)))
    return Fitted(HowTo(note, settings, way.levers).in_file(file, shown), obstacle)
