"""Option values, as people type them."""

import re

_NUMBER = r"(\d{1,9}(?:[.,]\d+)?|\.\d+)"
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def share(text: str) -> float:
    """5%, 5 or 0.05."""
    match = re.fullmatch(rf"{_NUMBER}\s*(%?)", text.strip())
    number = float(match[1].replace(",", ".")) if match else -1
    if not match or number > 100:
        raise ValueError(f"`{text}` is not a share; expected one such as 5%")
    if number == 1 and not match[2]:
        raise ValueError("`1` could be 1% or 100%; add the percent sign")
    return number / 100 if match[2] or number > 1 else number


def dollars(text: str) -> float:
    match = re.fullmatch(r"\$?(\d{1,3}(?:,\d{3})+|\d{0,9})(\.\d+)?", text.strip())
    if not match or not (match[1] or match[2]):
        raise ValueError(f"`{text}` is not an amount; expected one such as 12.50")
    return float(match[1].replace(",", "") + (match[2] or ""))


def tokens(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text.strip()):
        raise ValueError(f"`{text}` is not a number of tokens; expected one such as 2000")
    return int(text)


def seconds(text: str) -> float:
    match = re.fullmatch(rf"{_NUMBER}\s*(s|min|m|h|)", text.strip().lower())
    if not match:
        raise ValueError(f"`{text}` is not a time; expected one such as 30s, 6m or 2h")
    return float(match[1].replace(",", ".")) * _UNIT_SECONDS[match[2]]


def counts(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,9}(?:[,; ]+\d{1,9})*", text.strip()):
        raise ValueError(f"`{text}` is not a list of numbers; expected one such as 20,40,100")
    return [int(each) for each in re.findall(r"\d+", text)]


def label(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise ValueError(f"`{text}` is not a label; expected one such as user=NAME")
    return name.lower(), value
