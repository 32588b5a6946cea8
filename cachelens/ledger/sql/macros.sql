-- A time with no zone is stored as if in UTC.
CREATE MACRO utc_seconds(seconds, is_local_time) AS
    if(is_local_time, epoch(make_timestamp((seconds * 1e6)::BIGINT)::TIMESTAMPTZ), seconds);

-- A table of the ledger's format, from each of the catalogs that hold one.
CREATE MACRO stored_rows(name) AS TABLE
FROM query_table(list_transform(ledger_catalogs(), lambda catalog: catalog || '.' || name));

CREATE MACRO whole_prompt(uncached, read, written) AS uncached + coalesce(read, 0) + coalesce(written, 0);

-- The rules for a coding agent's log hold for its telemetry too.
CREATE MACRO is_agents_own(vantage) AS vantage IN ('client', 'telemetry');

-- A sum from an agent's metrics, which may restate its calls. Such a sum says when it ends.
CREATE MACRO is_metric(kind, vantage, answered_at) AS
    kind = 'summary' AND vantage = 'telemetry' AND answered_at NOTNULL;

-- Neither an event, nor a sum that an agent reports.
CREATE MACRO may_have_twin(kind, vantage) AS kind != 'event' AND (kind != 'summary' OR vantage != 'telemetry');

CREATE MACRO is_pseudonym(session_id) AS regexp_full_match(session_id, 'session-[0-9a-f]{16}');

-- One line may hold many calls.
CREATE MACRO sighting_id(key, file_id, line, started_at, uncached) AS
    hash(key, file_id, line, started_at, uncached);

-- A conversation in an application's log is named after its stream and its first call's key.
CREATE MACRO stream_of(conversation) AS regexp_replace(conversation, '-[0-9a-f]{6}$', '');

-- Two lists of findings as the JSON of one, in their order, with none twice.
CREATE MACRO with_findings(first, later) AS nullif(
    to_json(list_concat(first, list_filter(later, lambda each: list_contains(first, each) IS NOT TRUE))), '[]'
);
