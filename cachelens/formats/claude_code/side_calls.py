"""Calls that Claude Code logs outside the transcript, in model-calls/calls.jsonl.record."""

from cachelens.core.records import Call, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.claude_code.lines import Attachment, Line, SideCall
from cachelens.formats.projects import project_name
from cachelens.formats.wire.anthropic import Message, Usage, bill


def sent_call(line: Line, attachment: Attachment, source: str) -> Call:
    sent = attachment.sent or SideCall()
    call = Call(
        key=digest(line.uuid),
        source=source,
        vantage="client",
        kind="call",
        session_id=line.session_id,
        agent_id=line.agent_id,
        thread=f"{line.session_id}/{line.agent_id}",
        started_at=epoch_seconds(line.timestamp),
        model=sent.model,
        input_tokens=0,
        project=project_name(line.cwd),
        branch=line.git_branch or None,
        client_version=line.version,
    )
    if attachment.source == "compact":
        call.kind, call.continues_thread = "compaction", line.session_id
        match sent.sent_from:
            case {"runs": [{"agentId": str(agent_id)}, *_]} if agent_id != line.agent_id:
                call.continues_thread = f"{line.session_id}/{agent_id}"
    return call


def answered_calls(call: Call, line: Line, request_id: str | None, usage: Usage) -> list[Call]:
    call.key, call.request_id = digest(request_id or line.uuid), request_id
    call.answered_at = epoch_seconds(line.timestamp)
    passes, _ = bill(call, Message(model=call.model), usage)
    return [call, *passes]
