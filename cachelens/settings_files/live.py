"""The edits that set up the status line and the hooks. See docs/live.md."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cachelens.clients import agents
from cachelens.core.errors import CachelensError
from cachelens.settings_files.documents import Document
from cachelens.settings_files.journal import Edit

LIVE = "The status line and the hooks"
_OWN_COMMAND = re.compile(r"cachelens\S* (hook|statusline)")


def live_edits() -> Iterator[Edit | str]:
    """Yields each edit, or why there is none for a key. No one's own command is replaced."""
    # The client's PATH may lack this program's folder.
    program = shutil.which("cachelens")
    command = shlex.join([program] if program else [sys.executable, "-m", "cachelens"])
    for source, agent in agents().items():
        if not (agent.settings and agent.levers.live):
            continue
        document = Document.read(
            agent.settings.users_file().absolute(), agent.settings.has_comments
        )
        for name, template in agent.levers.live.items():
            filled = json.dumps(template).replace("{cachelens}", json.dumps(command)[1:-1])
            key, value, file = name.split("."), json.loads(filled), str(document.path)
            held = document.value_at(key)
            if _runs_cachelens(held):
                continue
            if isinstance(value, list):
                yield from (Edit(LIVE, source, file, key, each, is_item=True) for each in value)
            elif held is None:
                yield Edit(LIVE, source, file, key, value)
            else:
                yield f"Your own {name} stays. It can pass its input on to `cachelens statusline`."


def has_hook(event: str, project: Path) -> bool:
    """Whether one of Claude Code's settings files runs `cachelens hook` on this event."""
    places = agents()["claude-code"].settings
    assert places
    of_project = (project / name for name in places.project)
    for path in (places.users_file(), *of_project, *places.managed_files()):
        with suppress(CachelensError):  # the client ignores a file that it cannot parse
            if _runs_cachelens(Document.read(path, places.has_comments).value_at(["hooks", event])):
                return True
    return False


def _runs_cachelens(setting: object) -> bool:
    return bool(_OWN_COMMAND.search(json.dumps(setting)))
