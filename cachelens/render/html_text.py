"""Sentences and amounts as a page's markup. Log text in them is escaped."""

import re

from markupsafe import Markup, escape

from cachelens.core.units import Dollars, rounded_alike, signed_usd, usd
from cachelens.render.completion import CODE_SPAN

_AMOUNT = re.compile(r'<data value="([^"]+)" class="(\+?)">.*?</data>')


def with_code(text: str) -> Markup:
    """What stands in backticks becomes code."""
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


def figure(text: str) -> str:
    """Keeps the value of an amount, for `one_precision`."""
    if not isinstance(text, Dollars):
        return text
    return Markup('<data value="{}" class="{}">{}</data>').format(text.amount, text.plus, str(text))


def one_precision(table: Markup) -> Markup:
    amounts = [(signed_usd if plus else usd)(float(each)) for each, plus in _AMOUNT.findall(table)]
    texts = iter(rounded_alike([amounts])[0])
    return Markup(_AMOUNT.sub(lambda _: str(escape(next(texts))), str(table)))
