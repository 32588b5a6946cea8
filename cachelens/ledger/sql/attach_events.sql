-- A call that the agent's own log holds has all this already. An export has it too, and no events.
UPDATE ledger.calls SET
    agent_id = coalesce(calls.agent_id, preludes.agent_id),
    -- Where only its end is logged, it began with its last input, as in the agent's own log.
    started_at = if(started_at = answered_at, coalesce(input_at, started_at), started_at),
    starts_turn = coalesce(preludes.starts_turn, calls.starts_turn),
    added_chars = coalesce(preludes.added_chars, calls.added_chars),
    large_results = coalesce(preludes.large_results, calls.large_results),
    compaction_seconds = coalesce(preludes.compaction_seconds, calls.compaction_seconds),
    auto_compacted_tokens = coalesce(preludes.auto_compacted_tokens, calls.auto_compacted_tokens),
    findings = with_findings(preludes.findings, calls.findings::JSON[])
FROM ledger.preludes WHERE preludes.key = calls.key AND vantage = 'telemetry';

-- The client's verdict is only in its telemetry.
UPDATE ledger.calls SET findings = with_findings(calls.findings::JSON[], verdicts)
FROM ledger.preludes WHERE preludes.key = calls.key AND verdicts NOTNULL;
