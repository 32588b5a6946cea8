"""A request's body. Each API's names are brought to those of Anthropic's Messages."""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.records import digest

_MAX_SETTING_CHARS = 60
_LIST_OF_OBJECTS = re.compile(rb"\[\s*\{")
_LIST_OF_TURNS = re.compile(rb'\[\s*\{\s*"(?:role|parts)"')
_MARK = re.compile(rb'"cache(?:_control|Point)":\s*(\{[^{}]*\})')


class Parameters(Struct, gc=False):
    """Those whose change invalidates a cache."""

    thinking: Any = None
    reasoning_effort: Any = None
    reasoning: Any = None
    output_config: Any = None
    tool_choice: Any = None
    speed: Any = None
    betas: Any = None
    anthropic_beta: Any = None
    extra_headers: Any = None
    response_format: Any = None
    text: Any = None
    verbosity: Any = None
    prompt_cache_key: Any = None
    cached_content: Any = None

    def settings(self) -> dict[str, str]:
        config, text = _table(self.output_config), _table(self.text)
        headers = _table(self.extra_headers)
        betas = self.betas or self.anthropic_beta or headers.get("anthropic-beta")
        named = {
            "thinking": self.thinking,
            "effort": self.reasoning_effort or config.get("effort") or self.reasoning,
            "tool choice": self.tool_choice,
            "speed": self.speed,
            "verbosity": self.verbosity or text.get("verbosity"),
            "betas": sorted(map(str, betas)) if isinstance(betas, list) else betas,
        }
        hashed = {
            "the output format": self.response_format or config.get("format") or text.get("format"),
            "the cache key": self.prompt_cache_key,
            "the cached content": self.cached_content,
        }
        return {name: _setting(value) for name, value in named.items() if value} | {
            name: _short_hash(value) for name, value in hashed.items() if value
        }


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _words(value: Any) -> str:
    if isinstance(value, dict):
        pairs = sorted(value.items(), reverse=True)
        # Bedrock's choices are names with empty tables.
        value = [name if each == {} else each for name, each in pairs if each is not None]
    return " ".join(map(_words, value)) if isinstance(value, list) else str(value)


def _setting(value: Any) -> str:
    text = _words(value)
    return text if len(text) <= _MAX_SETTING_CHARS else _short_hash(text)


def _short_hash(value: Any) -> str:
    return f"#{digest(value):016x}"[:9]


def _is_set(value: Raw) -> bool:
    return bytes(memoryview(value)[:4]) not in (b"", b"null")


def _encoded(value: Any) -> Raw:
    return Raw(msgspec.json.encode(value))


class Body(Parameters, gc=False):
    model: Any = None
    messages: Raw = Raw()
    system: Raw = Raw()
    tools: Raw = Raw()
    cache_control: Any = None
    # OpenAI's Responses
    instructions: Raw = Raw()
    input: Raw = Raw()
    previous_response_id: Any = None
    conversation: Any = None
    prompt_cache_options: Any = None
    prompt_cache_retention: Any = None
    # Bedrock's Converse, and Gemini
    model_id: Any = field(default=None, name="modelId")
    model_fields: Any = field(default=None, name="additionalModelRequestFields")
    camel_tool_config: Any = field(default=None, name="toolConfig")
    camel_output_config: Any = field(default=None, name="outputConfig")
    contents: Raw = Raw()
    config: Any = None  # where Gemini's SDKs take all but the contents
    tool_config: Any = None
    system_instruction: Any = None
    camel_instruction: Any = field(default=None, name="systemInstruction")
    generation_config: Any = None
    camel_generation_config: Any = field(default=None, name="generationConfig")
    camel_cached_content: Any = field(default=None, name="cachedContent")

    def __post_init__(self) -> None:
        if _is_set(self.contents):
            self._from_gemini()
        elif self.camel_tool_config or self.model_fields or self.camel_output_config:
            self._from_converse()
        if not len(self.system) and _is_set(self.instructions):
            self.system = self.instructions
        if len(self.input) and not len(self.messages):
            if memoryview(self.input)[0] == ord('"'):
                self.messages = Raw(b'[{"role":"user","content":%b}]' % bytes(self.input))
            elif _LIST_OF_OBJECTS.match(memoryview(self.input)):  # not texts to be embedded
                self.messages = self.input

    @property
    def is_continuation(self) -> bool:
        """The history is on the provider's side, and the messages are only what is new."""
        return bool(self.previous_response_id) or "conv_" in str(self.conversation)

    def asks_only_for_an_hour(self) -> bool:
        """Whether it has breakpoints, and each states that lifetime."""
        parts = self.tools, self.system, self.messages
        marks = [mark for part in parts for mark in _MARK.findall(part)]
        marks += [msgspec.json.encode(self.cache_control)] if self.cache_control else []
        return bool(marks) and all(b'"1h"' in each for each in marks)

    def _from_converse(self) -> None:
        tools, extra = _table(self.camel_tool_config), _table(self.model_fields)
        if "tools" in tools:
            self.tools, self.tool_choice = _encoded(tools["tools"]), tools.get("toolChoice")
        self.thinking = self.thinking or extra.get("thinking")
        self.anthropic_beta = self.anthropic_beta or extra.get("anthropic_beta")
        self.output_config = self.camel_output_config or extra.get("output_config")

    def _from_gemini(self) -> None:
        generation = self.generation_config or self.camel_generation_config
        given = _table(generation) | _table(self.config)
        config = {name.replace("_", "").lower(): value for name, value in given.items()}
        system = (
            self.system_instruction or self.camel_instruction or config.get("systeminstruction")
        )
        self.system = _encoded(_table(system).get("parts", system))
        if config.get("tools"):
            self.tools = _encoded(config["tools"])
        self.tool_choice = self.tool_config or self.camel_tool_config or config.get("toolconfig")
        self.thinking = config.get("thinkingconfig")
        self.cached_content = (
            self.cached_content or self.camel_cached_content or config.get("cachedcontent")
        )
        self.messages = self.contents
        if not _LIST_OF_TURNS.match(memoryview(self.contents)):  # the SDKs take a turn's parts too
            content = msgspec.json.decode(self.contents)
            is_turn = "parts" in _table(content)
            self.messages = _encoded([content if is_turn else {"role": "user", "parts": content}])


decode_body = msgspec.json.Decoder(Body).decode
