-- Sums are of whole picodollars and thousandths, so that they do not depend on the order of rows.
CREATE MACRO picodollars(usd) AS (usd * 1e12)::BIGINT;
CREATE MACRO thousandths(amount) AS (amount * 1e3)::BIGINT;
CREATE MACRO dollars(picos) AS picos::HUGEINT::DOUBLE / 1e12;
CREATE MACRO usd_sum(usd) AS dollars(sum(picodollars(usd)));
-- With no miss it is 0, but with no price unknown.
CREATE MACRO waste_sum(waste_usd, cost_usd) AS coalesce(usd_sum(waste_usd), 0 * usd_sum(cost_usd));
CREATE MACRO steady_sum(amount) AS coalesce(sum(thousandths(amount))::DOUBLE / 1e3, 0);
CREATE MACRO plus(one, other) AS coalesce(one + other, one, other);  -- null only if both are

CREATE MACRO iso_time(seconds) AS
    strftime(make_timestamp(round(seconds * 1e3)::BIGINT * 1000), '%Y-%m-%dT%H:%M:%S.%gZ');

-- A call with no id in its log is named after its key.
CREATE MACRO public_id(request_id, key) AS coalesce(request_id, printf('call_%016x', key));

-- As logged, it may name a deployment or an account. It stays in the table for its price.
CREATE MACRO shown_model(model, model_name) AS if(is_redacted(), model_name, model);

-- Requests with no price. A pass on another model may lack one where its request has it.
CREATE MACRO unpriced_count(unpriced_id, is_request) AS
    greatest(count(unpriced_id) FILTER (is_request), count(DISTINCT unpriced_id) FILTER (unpriced_id NOTNULL));

-- The distinct values, for the right side of IN. DuckDB then expects few, and builds on that side.
CREATE MACRO few(value) AS unnest(list(DISTINCT value));

-- A compaction that only clears old results leaves most of the prompt.
CREATE MACRO is_summarized(cause, prompt_tokens, previous_prompt_tokens) AS
    (cause = 'compaction' AND prompt_tokens < previous_prompt_tokens / 2) IS TRUE;

-- The ranges of a miss, each with its own cause. See diagnosis/splitting.py.
CREATE MACRO priced_parts(parts, of_cause, of_confidence, of_evidence, tokens, premium_rate) AS list_transform(
    coalesce(
        from_json(
            parts,
            '[{"cause": "VARCHAR", "confidence": "VARCHAR", "evidence": "VARCHAR", "rebilled_tokens": "INTEGER"}]'
        ),
        [{cause: of_cause, confidence: of_confidence, evidence: of_evidence, rebilled_tokens: tokens}]
    ),
    lambda part: struct_insert(part, rebilled_usd := part.rebilled_tokens * premium_rate)
);

-- The calls that one setting governs.
CREATE MACRO workload_id(source, team, agent_id, endpoint) AS hash(source, team, agent_id NOTNULL, endpoint);

-- A selection is the value of calls.Selection.as_parameter.
CREATE MACRO has_period(selection) AS
    selection['start_seconds'] NOTNULL OR selection['end_seconds'] NOTNULL;

CREATE MACRO is_in_period(selection, seconds, day) AS
    (selection['start_seconds'] IS NULL OR (seconds >= selection['start_seconds']::DOUBLE) IS TRUE)
    AND (selection['end_seconds'] IS NULL OR (seconds < selection['end_seconds']::DOUBLE) IS TRUE)
    AND (selection['days'] IS NULL OR list_contains(selection['days']::DATE[], day));

CREATE MACRO is_named(wanted, name) AS wanted IS NULL OR lower(name) = lower(wanted::VARCHAR);

CREATE MACRO is_chosen(selection, of_project, of_team, of_user, of_key, of_session) AS
    is_named(selection['project'], of_project) AND is_named(selection['team'], of_team)
    AND is_named(selection['user'], of_user) AND is_named(selection['api_key'], of_key)
    AND (selection['session_id'] IS NULL OR of_session = selection['session_id']::VARCHAR);

-- One row per call, with one name for each team, user and key. See naming.py, which replaces it.
CREATE MACRO named_calls() AS TABLE FROM results.calls;

-- One row per call of the selection's owners and session, at any time.
CREATE MACRO chosen(selection) AS TABLE
FROM named_calls() WHERE is_chosen(selection, project, team, "user", api_key, session_id);

-- One row per call of the report. Filtering comes after the diagnosis, so that the first call of
-- a period still has its predecessor.
CREATE MACRO selected(selection) AS TABLE
FROM chosen(selection) WHERE is_in_period(selection, dated_at, day);

-- One row per call of the selected threads in some bundles, at any time. Null is all sessions.
CREATE MACRO whole_threads(selection, bundles, sessions) AS TABLE
FROM chosen(selection)
WHERE bundle IN (FROM listed(bundles)) AND (NOT has_period(selection) OR thread IN (
    SELECT thread FROM selected(selection) WHERE has_period(selection) AND bundle IN (FROM listed(bundles))
)) AND (sessions::VARCHAR IS NULL OR session_id IN (FROM listed_names(sessions)));
