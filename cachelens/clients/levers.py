"""The settings of a client that change what it costs."""

import re

from msgspec import Struct, field

SHELL = "shell profile"  # in place of a file, for a variable of the environment


class Lever(Struct, frozen=True, forbid_unknown_fields=True):
    # Its path in the file. With {provider}, {name} or both as {model}, it is set for each model.
    key: list[str] = field(default_factory=list)
    steps: str = ""  # in place of a key, for what is set by hand
    value: object = None  # None for the size or model that it is given. In a table, that is {value}
    subagent_key: list[str] | None = None  # None if `key` holds for subagents too
    file: str | None = None  # if not the client's own
    requires: dict[str, object] = field(default_factory=dict)  # other keys of that file, with dots
    note: str = ""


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
    preview_tokens: int | None = None  # all that it leaves of a longer result, if not the limit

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
    model: Lever | None = None
    caching_off: Lever | None = None
    caching_on: Lever | None = None
    short_ttl: Lever | None = None
    long_ttl: Lever | None = None
    keepalive: KeepAlive | None = None
    compact: SizeLever | None = None
    idle: SizeLever | None = None
    limits: list[SizeLever] = field(default_factory=list)
    causes: dict[str, Lever] = field(default_factory=dict)  # that end a cause of misses
