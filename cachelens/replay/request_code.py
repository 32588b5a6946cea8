"""A change to an application's requests as a few lines of Python, for the API that it calls."""

import json
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from cachelens.conversation.diagnosis.endpoints.prompts import Place
from cachelens.core.lifetimes import LONG_TTL_SECONDS, RETENTION_SECONDS

Api = Literal["messages", "chat", "responses", "converse", "gemini"]
Mark = dict[str, dict[str, str]]
OPENAI_MARK: Mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}


class _Spelling(NamedTuple):
    function: str
    messages: str
    text_type: str | None  # of a block
    tool_name: str
    system_role: str | None = None  # where the system prompt is one of the messages


_SPELLINGS: dict[Api, _Spelling] = {
    "messages": _Spelling("messages.create", "messages", "text", '["name"]'),
    "chat": _Spelling(
        "chat.completions.create", "messages", "text", '["function"]["name"]', "system"
    ),
    "responses": _Spelling("responses.create", "input", "input_text", '["name"]', "developer"),
    "converse": _Spelling("converse", "messages", None, '["toolSpec"]["name"]'),
}
_BY_ID: dict[str, Api] = {"msg_": "messages", "resp_": "responses", "chatcmpl": "chat"}


def api_of(source: str, request_id: str, route: str | None, model: str | None) -> Api:
    """The id of a reply shows which API gave it, also behind a gateway."""
    if known := next((api for start, api in _BY_ID.items() if request_id.startswith(start)), None):
        return known
    if source == "litellm" or route == "openrouter":
        return "chat"
    if route == "bedrock":
        return "converse"
    return "gemini" if "gemini" in str(model) else "messages" if "claude" in str(model) else "chat"


def explicit_mark(api: Api, ttl_seconds: int | None) -> Mark:
    ttl = {"ttl": "1h"} if ttl_seconds == LONG_TTL_SECONDS else {}
    if api == "converse":
        return {"cachePoint": {"type": "default", **ttl}}
    return {"cache_control": {"type": "ephemeral", **ttl}}


def as_fields(fields: Mark) -> str:
    """Returns them as they stand inside a request's JSON."""
    return json.dumps(fields)[1:-1]


def retention_name(seconds: int) -> str:
    return next(name for name, own in RETENTION_SECONDS.items() if own == seconds)


def request_code(
    api: Api,
    place: Place | Literal["last"],
    mark: Mark | None,
    changes: Collection[str] = (),
    retention_seconds: int | None = None,
) -> str:
    """`place` is where the mark goes, and `changes` the causes that alter the shared prompt.

    It is empty where the API cannot mark that place.
    """
    if api == "gemini":
        return _gemini_code(changes)
    if mark and (api, place) == ("responses", "messages"):
        return ""
    if mark == OPENAI_MARK and place == "tools":
        return ""
    options = {"mode": "explicit"} if mark == OPENAI_MARK else {}
    if retention_seconds:
        options["ttl"] = retention_name(retention_seconds)
    arguments = [*_Request(api, place, mark, changes).arguments()]
    arguments += [f"prompt_cache_options={json.dumps(options)}"] * bool(options)
    lines = [f"cached = {json.dumps(mark)}"] * bool(mark)
    if "tools_changed" in changes:
        lines.append(f"tools = sorted(tools, key=lambda tool: tool{_SPELLINGS[api].tool_name})")
    return _call(lines, _SPELLINGS[api].function, arguments)


def _call(lines: list[str], function: str, arguments: list[str]) -> str:
    listed = (f"    {each}," for each in (*arguments, "**other_arguments"))
    return "\n".join([*lines, f"client.{function}(", *listed, ")"])


def _question(changes: Collection[str]) -> str:
    return "changing_text + question" if "system_changed" in changes else "question"


def _gemini_code(changes: Collection[str]) -> str:
    lines, config = [], ['"system_instruction": FIXED_PROMPT'] * ("system_changed" in changes)
    if "tools_changed" in changes:
        lines.append('tools = sorted(tools, key=lambda tool: tool["name"])')
        config.append('"tools": [{"function_declarations": tools}]')
    arguments = [f"config={{**config, {', '.join(config)}}}", f"contents={_question(changes)}"]
    return _call(lines, "models.generate_content", arguments) if config else ""


class _Request:
    def __init__(self, api: Api, place: str, mark: Mark | None, changes: Collection[str]) -> None:
        self._spelling, self._is_converse = _SPELLINGS[api], api == "converse"
        self._place, self._mark, self._changes = place, mark, changes

    def arguments(self) -> Iterator[str]:
        is_on_tools = self._mark and self._place == "tools"
        if is_on_tools or "tools_changed" in self._changes:
            marked = "[*tools[:-1], tools[-1] | cached]"
            if self._is_converse:
                yield f'toolConfig={{"tools": {"[*tools, cached]" if is_on_tools else "tools"}}}'
            else:
                yield f"tools={marked if is_on_tools else 'tools'}"
        system, messages = self._system(), self._messages()
        if role := self._spelling.system_role:
            if system:
                messages.insert(0, f'{{"role": "{role}", "content": {system}}}')
            elif self._place == "in_message":
                messages.insert(0, "*system_messages")
        elif system:
            yield f"system={system}"
        listed = "".join(f"\n        {each}," for each in messages) + "\n    "
        yield f"{self._spelling.messages}=[{listed if messages[1:] else messages[0]}]"

    def _system(self) -> str | None:
        if self._place in ("system", "in_system"):
            return self._content("FIXED_PROMPT", "varying_text" * (self._place == "in_system"))
        return self._content("", "FIXED_PROMPT") if "system_changed" in self._changes else None

    def _messages(self) -> list[str]:
        question = _question(self._changes)
        marked, rest = {"in_message": ("FIXED_TEXT", question), "last": (question, "")}.get(
            self._place, ("", question)
        )
        own = f'{{"role": "user", "content": {self._content(marked, rest)}}}'
        if self._place == "messages":
            last = f'{{"role": last_role, "content": {self._content("LAST_SHARED_TEXT", "")}}}'
            return ["*earlier_shared_messages", last, own]
        return ["*history", own] if self._place == "last" else [own]

    def _content(self, marked: str, rest: str) -> str:
        """Both are names of texts, and either may be empty. The breakpoint lies between them."""
        if not (self._is_converse or (self._mark and marked)):
            return " + ".join(filter(None, (marked, rest)))
        kind = "" if self._is_converse else f'"type": "{self._spelling.text_type}", '
        blocks = [f'{{{kind}"text": {name}}}' for name in (marked, rest) if name]
        if self._mark and marked:
            blocks[0] += ", cached" if self._is_converse else " | cached"
        return f"[{', '.join(blocks)}]"
