"""`cachelens hook`: a warning before a large cache is written again.

It prints one JSON object or nothing, because plain output would enter the model's context.
"""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cachelens.core.errors import CachelensError
from cachelens.core.places import cache_folder
from cachelens.core.privacy import make_private_folder
from cachelens.core.units import printable
from cachelens.live.fields import Fields, standard_input
from cachelens.live.rewrites import on_prompt, on_resume, on_switch
from cachelens.live.statusline import failure
from cachelens.live.transcript import Tail

_MAX_SHOWN_PROMPT_CHARS = 8000  # the client shows 10,000 of a hook's output
_CHEAPER_WAYS = re.compile(r"\s*/(clear|compact)\b")
_EVENTS = {"UserPromptSubmit": on_prompt, "SessionStart": on_resume, "PreModelSwitch": on_switch}

Answer = dict[str, object]


class Options(NamedTuple):
    min_usd: float
    blocks: bool
    prices: str | None


def main(options: Options) -> None:
    """Never fails. Only a fault in the user's own settings is worth a word."""
    try:
        given = standard_input()
    except (CachelensError, OSError):
        return
    try:
        found = answer(given, options, time.time())
    except CachelensError as error:
        found = notice(error)
    except Exception:
        return
    if found:
        print(json.dumps(found))


def notice(problem: object) -> Answer:
    return {"systemMessage": failure(problem)}


def answer(given: Fields, options: Options, now_seconds: float) -> Answer | None:
    event, tail = given.text("hook_event_name"), Tail(given.text("transcript_path"))
    if event not in _EVENTS or given.text("agent_id") or _CHEAPER_WAYS.match(given.text("prompt")):
        return None
    rewrite = _EVENTS[event](given, tail, options.prices, now_seconds)
    if not rewrite or rewrite.usd <= options.min_usd or _is_left_to_settings(event):
        return None
    may_stop = options.blocks and _has_person(given)
    # The client asks about such a switch in any case. It shows a plain warning only afterwards,
    # and adds it to the output of /model, which is the one way that our words reach the model.
    if may_stop and event == "PreModelSwitch":
        decision = {"permissionDecision": "ask", "permissionDecisionReason": rewrite.message()}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}
    if event != "UserPromptSubmit":
        return {"systemMessage": rewrite.message()}
    with suppress(OSError):  # a block that could not be remembered would never end
        if may_stop and _can_be_shown(given):
            return _block(given, rewrite.message()) if _mark_pause(given, tail) else None
    return {"systemMessage": rewrite.message(is_too_late=True)}


def _is_left_to_settings(event: str) -> bool:
    """The client runs both the plugin's hook and one in its settings, and would show two warnings.

    The plugin's gives way, because the other has the user's own options, such as `--block`.
    """
    if not os.environ.get("CACHELENS_FROM_PLUGIN"):  # plugin/hooks/run.sh sets it
        return False
    from cachelens.settings_files.live import has_hook

    return has_hook(event, Path(os.environ.get("CLAUDE_PROJECT_DIR", ".")))


def _has_person(given: Fields) -> bool:
    """Nobody would send a script's prompt again. Clients do not all give the source yet."""
    if source := given.text("source"):
        return source in ("user", "command", "picker")
    return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _can_be_shown(given: Fields) -> bool:
    """Blocking erases a prompt, so it must be possible to copy all of it."""
    is_short = 0 < len(given.text("prompt")) <= _MAX_SHOWN_PROMPT_CHARS
    return is_short and not given.items("attachments")


def _mark_pause(given: Fields, tail: Tail) -> bool:
    """False if this pause had its block already."""
    last = tail.last()
    pause = str(last and last.started_at).encode()
    mark = cache_folder() / ("blocked-" + re.sub(r"\W", "", given.text("session_id"))[:64])
    if mark.exists() and mark.read_bytes() == pause:
        return False
    make_private_folder(mark.parent)
    mark.write_bytes(pause)
    return True


def _block(given: Fields, message: str) -> Answer:
    prompt = "\n".join(printable(line.expandtabs(4)) for line in given.text("prompt").splitlines())
    return {
        "decision": "block",
        "reason": f"{message}\nNothing was sent. To go on, send your prompt again:\n\n{prompt}",
        "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True},
    }
