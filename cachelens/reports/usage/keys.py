"""What the table's rows can be split by."""

from collections.abc import Sequence
from typing import NamedTuple

from cachelens.core.callers import TAGS_LABEL
from cachelens.core.errors import UsageError, check_text

PERIODS = ("day", "week", "month", "block")
_LABEL_PREFIX = "label:"
# The name, the heading, the SQL, and other spellings of the name.
_KEYS = (
    ("model", "Model", "model_name", ()),
    ("project", "Project", "project", ()),
    ("branch", "Branch", "branch", ("git_branch",)),
    ("session", "Session", "session_id", ("session_id",)),
    ("source", "Source", "source", ()),
    ("team", "Team", "team", ()),
    ("user", "User", '"user"', ()),
    ("key", "API key", "api_key", ("api_key", "key_alias", "api_key_alias")),
    ("endpoint", "Endpoint", "endpoint", ()),
    ("deployment", "Deployment", "deployment", ()),
    ("tag", "Tags", f"labels ->> '{TAGS_LABEL}'", ("tags",)),
    ("labels", "Labels", "nullif(labels::VARCHAR, '{}')", ("label",)),
)


class Key(NamedTuple):
    given: str  # as typed: its name in JSON and CSV
    name: str
    heading: str
    expression: str | None  # None for one label


def parse_keys(given: Sequence[str]) -> list[Key]:
    """A word that is no key is taken for a label, which only the logs can confirm."""
    words = (word.strip() for each in given for word in each.replace(";", ",").split(","))
    keys = (_key(word) for word in words if word)
    return list({(key.name, key.expression): key for key in keys}.values())


def _key(word: str) -> Key:
    check_text(word)
    spelled = word.lower().replace("-", "_").replace(" ", "_")
    for name, heading, expression, others in _KEYS:
        if spelled in (name, *others):
            return Key(spelled, name, heading, expression)
    label = word[len(_LABEL_PREFIX) :] if spelled.startswith(_LABEL_PREFIX) else word
    return Key(word, label, label, None)


def found_label(key: Key, logged: Sequence[str], reserved: Sequence[str]) -> Key:
    """With its name as the logs spell it. `reserved` are the table's own columns."""
    names = [name for name in logged if name.lower() == key.name.lower()]
    if not names:
        labels = [_LABEL_PREFIX + name for name in logged[:8] if name != TAGS_LABEL]
        known = ", ".join([*(name for name, *_ in _KEYS), *labels])
        raise UsageError(f"cannot split by `{key.given}`; expected one of {known}")
    given = _LABEL_PREFIX + key.given if key.given in reserved else key.given
    return key._replace(given=given, name=key.name if key.name in names else names[0])


def parse_per(given: str) -> str:
    word = given.strip().lower()
    word = {"daily": "day"}.get(word, word.removesuffix("ly").removesuffix("s"))
    if word not in PERIODS:
        raise UsageError(f"`{given}` is not a period; expected one of {', '.join(PERIODS)}")
    return word
