"""The settings of a client that change what it costs."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct, field

SHELL = "shell profile"  # in place of a file, for a variable of the environment


VARIABLES = "env"  # the key under which a settings file holds variables of the environment
_PASSED_RATIO = 1.2  # a prompt this far past a trigger shows that the trigger does not hold

Version = tuple[int, ...]


@lru_cache
def version_of(text: str | None) -> Version:
    """It is empty, and so before all others, if it is not known."""
    return tuple(map(int, re.findall(r"\d{1,9}", text or "")[:3]))


def setting_name(key: Sequence[str]) -> str:
    return ".".join(key).removeprefix(f"{VARIABLES}.")


def has_passed(prompt_tokens: float, trigger_tokens: float) -> bool:
    return prompt_tokens > _PASSED_RATIO * trigger_tokens


class Lever(Struct, frozen=True, forbid_unknown_fields=True):
    # Its path in the file. With {provider}, {name} or both as {model}, it is set for each model.
    key: list[str] = field(default_factory=list)
    steps: str = ""  # in place of a key, for what is set by hand
    value: object = None  # None for the size or model that it is given. In a table, that is {value}
    subagent_key: list[str] | None = None  # None if `key` holds for subagents too
    file: str | None = None  # if not the client's own
    requires: dict[str, object] = field(default_factory=dict)  # other keys of that file, with dots
    note: str = ""
    variable: str | None = None  # of the environment, that beats the key
    subagent_variable: str | None = None
    overriding_keys: list[list[str]] = field(default_factory=list)  # that beat it for one model
    fallback_key: list[str] | None = None  # that holds for a model with no key of its own

    def key_for(self, is_subagent: bool) -> list[str]:
        return (is_subagent and self.subagent_key) or self.key

    def variable_for(self, is_subagent: bool) -> str | None:
        return self.subagent_variable if is_subagent and self.subagent_key else self.variable


class Default(Struct, frozen=True, forbid_unknown_fields=True):
    """The size at which a client acts with nothing set."""

    tokens: int
    models: str = ".*"  # a pattern
    since: str | None = None  # the first version that does so


class SizeLever(Lever, frozen=True):
    """Its value follows from a number of tokens."""

    tried_tokens: list[int] = field(default_factory=list)
    least_tokens: int = 0
    most_tokens: int | None = None
    per_token: float = 1
    plus: int = 0
    # By a pattern for provider/model. With these, the value is what the tokens leave of the window.
    windows: dict[str, int] = field(default_factory=dict)
    tools: str = "*"  # whose results it limits
    defaults: list[Default] = field(default_factory=list)  # the first that fits holds
    default_value: int | None = None  # in place of those, where there are `windows`
    preview_tokens: int | None = None  # all that it leaves of a longer result, if not the limit

    @property
    def lever_name(self) -> str:
        """Of a limit: its policy, but for the size."""
        return "limit:" if self.tools == "*" else f"limit:{self.tools}="

    def accepts(self, tokens: int) -> bool:
        return self.least_tokens <= tokens <= (self.most_tokens or tokens)

    def value_for(self, tokens: int, model: str = "") -> object:
        """None if it depends on a window that is not known."""
        if self.windows:
            window = self.window_tokens(model)
            return window and max(0, window - tokens)
        size = round(tokens * self.per_token + self.plus, 3 if self.per_token < 1 else None)
        if isinstance(self.value, dict):
            return {name: size if each == "{value}" else each for name, each in self.value.items()}
        return size

    def tokens_for(self, value: object, model: str = "") -> int | None:
        """The reverse of `value_for`. None for a value that the client does not take."""
        if isinstance(self.value, dict) and isinstance(value, dict):
            sizes = [value.get(name) for name, each in self.value.items() if each == "{value}"]
            value = next(filter(None, reversed(sizes)), None)
        if isinstance(value, bool) or not (isinstance(value, int | float) and 0 < value < 1e9):
            return None
        if self.windows:
            window = self.window_tokens(model)
            return round(window - value) if window and window > value else None
        tokens = round((value - self.plus) / self.per_token)
        return tokens if tokens > 0 and self.accepts(tokens) else None

    def defaults_for(self, model_name: str, model: str, version: Version) -> Iterator[Default]:
        """Yields those that fit, the likeliest first. `model` is provider/model, as logged."""
        if self.default_value and (tokens := self.tokens_for(self.default_value, model)):
            yield Default(tokens)
        for each in self.defaults:
            if re.fullmatch(each.models, model_name) and version >= version_of(each.since):
                yield each

    def window_tokens(self, model: str) -> int | None:
        fitting = (size for models, size in self.windows.items() if re.fullmatch(models, model))
        return next(fitting, None)


class PingRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A client pings only where it expects that to save this much, at this chance of a return."""

    return_chance: float
    least_usd: float
    unpinged_models: str = ""  # a pattern


class KeepAlive(Lever, frozen=True):
    minutes: int = 0
    rule: PingRule | None = None


class Levers(Struct, frozen=True, forbid_unknown_fields=True):
    """None where the client has no such setting."""

    file: str = ""
    managed_file: str = ""  # in which an administrator sets the same keys for all, on Linux
    upgrade: str = ""  # how to get the newest version
    model: Lever | None = None
    caching_off: Lever | None = None
    caching_on: Lever | None = None
    short_ttl: Lever | None = None
    long_ttl: Lever | None = None
    subagent_ttl: str | None = None  # with nothing set
    keepalive: KeepAlive | None = None
    compact: SizeLever | None = None
    idle: SizeLever | None = None
    limits: list[SizeLever] = field(default_factory=list)
    live: dict[str, object] = field(default_factory=dict)  # what `apply --live` sets, by key
    causes: dict[str, Lever] = field(default_factory=dict)  # that end a cause of misses
