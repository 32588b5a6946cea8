"""The code that advice shows is run, and its request is read as a log's would be."""

from itertools import product
from unittest.mock import Mock

import botocore.session
import msgspec
import pytest
from botocore.validate import validate_parameters

from cachelens.core.fingerprints import SYSTEM_END, TOOLS_END
from cachelens.formats.sdk.search import request_in
from cachelens.formats.wire.requests import fingerprint
from cachelens.replay.request_code import OPENAI_MARK, api_of, explicit_mark, request_code

PLACES = {
    "tools": TOOLS_END,
    "system": SYSTEM_END,
    "in_system": SYSTEM_END,
    "in_message": 0,
    "messages": 1,
    "last": 2,
}
CHANGES = [(), ("system_changed", "tools_changed")]


def tool(api, name):
    if api == "converse":
        return {"toolSpec": {"name": name, "inputSchema": {"json": {}}}}
    return {"function": {"name": name}} if api == "chat" else {"name": name}


def sent_by(code, api, time="09:00", order="ab"):
    def message(role):
        return {"role": role, "content": [{"text": "Hi."}] if api == "converse" else "Hi."}

    client = Mock()
    texts = "FIXED_PROMPT", "FIXED_TEXT", "LAST_SHARED_TEXT", "varying_text", "question"
    names = {name: f"The {name}." for name in texts} | {
        "client": client,
        "changing_text": f"It is {time}. ",
        "tools": [tool(api, name) for name in order],
        "history": [message("user"), message("assistant")],
        "earlier_shared_messages": [message("user")],
        "system_messages": [],
        "last_role": "assistant",
        "config": {},
        "other_arguments": {"modelId" if api == "converse" else "model": "m"},
    }
    exec(code, names)
    (call,) = client.mock_calls
    return call.kwargs


def logged(sent):
    return fingerprint(request_in(msgspec.json.encode(sent)), {})


@pytest.mark.parametrize(
    ("api", "place", "changes"), [*product(["messages", "chat", "converse"], PLACES, CHANGES)]
)
def test_the_one_breakpoint_lies_where_it_belongs_with_its_lifetime(api, place, changes):
    sent = sent_by(request_code(api, place, explicit_mark(api, 3600), changes), api)
    assert [each.place for each in logged(sent).breakpoints] == [PLACES[place]]
    assert request_in(msgspec.json.encode(sent)).body.asks_only_for_an_hour()
    if api == "converse":
        service = botocore.session.get_session().get_service_model("bedrock-runtime")
        validate_parameters(sent, service.operation_model("Converse").input_shape)


@pytest.mark.parametrize("api", ["messages", "chat", "responses", "converse", "gemini"])
def test_neither_the_time_nor_the_order_of_tools_reaches_the_shared_part(api):
    code = request_code(api, "system", None, CHANGES[1])
    one, other = logged(sent_by(code, api)), logged(sent_by(code, api, "10:30", "ba"))
    assert one.tools and one.system and (one.tools, one.system) == (other.tools, other.system)
    assert one.messages != other.messages


@pytest.mark.parametrize(("api", "kind"), [("chat", "text"), ("responses", "input_text")])
def test_openais_breakpoint_is_the_only_one_and_takes_its_lifetime_apart(api, kind):
    sent = sent_by(request_code(api, "system", OPENAI_MARK, (), 12 * 3600), api)
    assert sent["prompt_cache_options"] == {"mode": "explicit", "ttl": "12h"}
    assert (sent.get("messages") or sent["input"])[0]["content"] == [
        {"type": kind, "text": "The FIXED_PROMPT.", "prompt_cache_breakpoint": {"mode": "explicit"}}
    ]


@pytest.mark.parametrize(
    ("call", "api"),
    [
        (("litellm", "msg_01a", "anthropic", "claude-sonnet-4-6"), "messages"),
        (("litellm", "chatcmpl-1", "bedrock", "claude-sonnet-4-6"), "chat"),
        (("sdk", "msg_bdrk_01a", "bedrock", "claude-sonnet-4-6"), "messages"),
        (("sdk", "5f0c", "bedrock", "claude-sonnet-4-6"), "converse"),
        (("sdk", "gen-1", "openrouter", "claude-sonnet-4-6"), "chat"),
        (("sdk", "resp_1", "openai", "gpt-5.6-sol"), "responses"),
        (("sdk", "x1", "vertex", "gemini-2.5-pro"), "gemini"),
    ],
)
def test_the_api_is_the_one_that_the_application_called(call, api):
    assert api_of(*call) == api
