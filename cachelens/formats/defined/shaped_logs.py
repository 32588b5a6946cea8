"""JSON logs whose responses are found by their shape, and the rest where a definition says."""

import msgspec

from cachelens.core.records import Call
from cachelens.formats.defined.definition import Definition
from cachelens.formats.defined.json_logs import is_selected, value_at
from cachelens.formats.sdk.records import Records
from cachelens.formats.sdk.search import Exchange, dotted, request_in
from cachelens.formats.sdk.usual_names import Value


class ShapedFormat(Records):
    is_fallback = False

    def __init__(self, definition: Definition) -> None:
        self._definition, self.date_order = definition, definition.date_order
        named = msgspec.structs.asdict(definition.fields)
        self._paths = {role: path for role, path in named.items() if isinstance(path, str)}

    def exchanges(self, record: bytes) -> list[Exchange]:
        fields, names = msgspec.json.decode(record), self._definition.fields
        found = super().exchanges(record) if is_selected(self._definition, fields) else []
        if names.response:
            found = [each for each in found if dotted(each.path) == names.response]
        if not names.request:
            return found
        body = value_at(fields, names.request)
        is_logged = isinstance(body, dict)
        request = ((names.request,), request_in(msgspec.json.encode(body))) if is_logged else None
        return [each._replace(request=request) for each in found]

    def values(self, exchange: Exchange, call: Call) -> dict[str, Value]:
        call.source = self._definition.name
        values, fields = super().values(exchange, call), msgspec.json.decode(exchange.data)
        for role, path in self._paths.items():
            values.pop(role, None)
            if (
                role not in ("request", "response")
                and (value := value_at(fields, path)) is not None
            ):
                values[role] = Value(path, str(value))
        return values
