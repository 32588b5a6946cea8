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

-- Requests with cache counts and a call before them. Without any, the waste is not known.
CREATE MACRO judged_count(previous_key, is_request, cache_read_tokens) AS
    count(previous_key) FILTER (is_request AND cache_read_tokens NOTNULL);

-- A null leaves that end open.
CREATE MACRO is_between(day, since, until) AS coalesce(day >= since::DATE, true) AND coalesce(day <= until::DATE, true);

-- The distinct values, for the right side of IN. DuckDB then expects few, and builds on that side.
CREATE MACRO few(value) AS unnest(list(DISTINCT value));

-- As in core/compacting.py.
CREATE MACRO is_summarized(cause, prompt_tokens, previous_prompt_tokens, is_stated) AS
    (cause = 'compaction' AND prompt_tokens < previous_prompt_tokens / if(is_stated, 1, 2)) IS TRUE;

-- The ranges of a miss, each with its own cause. See conversation/diagnosis/splitting.py.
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

-- An automatic cache that takes a lifetime, and can be turned off.
CREATE MACRO has_options(is_explicit, long_ttl_seconds) AS
    is_explicit IS NOT TRUE AND long_ttl_seconds IS NOT DISTINCT FROM long_retention_seconds();

-- A call that writes a summary is logged apart, but reads the cache of the thread that it sums up.
CREATE MACRO is_delegated(agent_id, kind) AS agent_id NOTNULL AND kind <> 'compaction';

-- Each user of a coding agent has settings of their own. Other code is that of a team.
CREATE MACRO is_of_agent(source) AS list_contains(agent_sources(), source);

-- The calls that one setting governs.
CREATE MACRO workload_id(source, team, person, agent_id, kind, endpoint) AS
    hash(source, if(is_of_agent(source), person, team), is_delegated(agent_id, kind), endpoint);

-- A gateway may log millions of such calls. Their savings are kept in sum, and not by session.
CREATE MACRO is_lone(session_calls, previous_key, endpoint) AS
    session_calls = 1 AND previous_key IS NULL AND endpoint IS NULL;
