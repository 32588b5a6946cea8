-- One row per spend row. It is plain if it holds no request or response, its cells are spelled as
-- the database spells them, its prompt's count includes the cached tokens, and its usage adds up.
WITH named AS (SELECT *, {columns} FROM cells),
parsed AS (SELECT *, try(from_json(metadata, '{shape}')) AS logged FROM named),
used AS (
    SELECT *, coalesce(logged.usage_object, try(from_json(metadata, '{older_shape}')).additional_usage_values) AS usage
    FROM parsed
),
counted AS (
    SELECT
        *, {counts},
        try_cast(spend AS DOUBLE) AS cost_usd,
        try_cast(logged.cost_breakdown.cache_creation_cost AS DOUBLE) AS write_usd,
        CASE
            WHEN cost_usd = 0 AND logged.used_client_oauth_token = 'true' THEN 0
            WHEN usage.cost_in_usd_ticks NOTNULL THEN try_cast(usage.cost_in_usd_ticks AS DOUBLE) / {ticks_per_dollar}
            WHEN {provider} = 'openrouter' THEN try_cast(usage.cost AS DOUBLE)
        END AS charged_usd,
        try_cast(prompt_tokens AS INTEGER) AS prompt,
        try_cast(completion_tokens AS INTEGER) AS output,
        epoch_us(try_cast(starttime AS TIMESTAMP)) / 1e6 AS started_at,
        epoch_us(try_cast(completionstarttime AS TIMESTAMP)) / 1e6 AS answered_at
    FROM used
),
summed AS (
    SELECT
        *,
        greatest(usage_cached_tokens, usage_prompt_cache_hit_tokens, usage_cache_read_input_tokens) AS read,
        greatest(usage_cache_write_tokens, usage_cache_creation_tokens, usage_cache_creation_input_tokens)
            AS written,
        prompt::BIGINT - coalesce(read, 0) - coalesce(written, 0) AS uncached,
        regexp_full_match(request_id, '[!-~]{{5,}}') AND NOT contains(request_id, '_cache_hit') AS has_id
    FROM counted
)
SELECT
    line,
    CASE
        WHEN has_id AND logged NOTNULL AND starts_with(metadata, '{{')
            AND regexp_full_match(concat({count_texts}, ','), '{count_pattern}')
            AND prompt > 0 AND uncached >= 0 AND completion_tokens NOTNULL
            AND cost_usd BETWEEN 0 AND {max_dollars}
            AND (logged.cost_breakdown.cache_creation_cost IS NULL OR write_usd BETWEEN 0 AND {max_dollars})
            AND started_at NOTNULL AND (completionstarttime IS NULL OR answered_at NOTNULL)
            AND regexp_full_match(
                concat(starttime, ' ', completionstarttime, ' '),
                '(20\d\d-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{{1,6}})?(Z|\+00|\+00:00)?  ?){{1,2}}'
            )
            AND (session_id IS NULL OR regexp_full_match(session_id, '[!-~]{{5,}}|[!-~]*\d[!-~]*'))
            AND coalesce(proxy_server_request, '{{}}') = '{{}}' AND coalesce(response, '{{}}') = '{{}}'
            AND if(
                logged.usage_object NOTNULL, regexp_matches(metadata, '"usage_object": ?{usage_pattern}'),
                usage IS NULL OR regexp_matches(metadata, '"additional_usage_values": ?{usage_pattern}')
            )
            AND coalesce(usage_total_tokens, prompt + output) = prompt + output
            AND coalesce(usage_reasoning_tokens, 0) <= output AND (read = written AND read > 0) IS NOT TRUE
            AND coalesce(charged_usd, 0) BETWEEN 0 AND {max_dollars} AND coalesce(usage.is_byok, 'false') = 'false'
            AND (charged_usd NOTNULL OR usage.cost_details IS NULL AND NOT starts_with(coalesce(usage.cost, ''), '{{'))
        THEN hash(
            {context}, cost_usd > 0, logged.usage_object IS NULL, usage_ephemeral_30m_input_tokens > 0,
            -- With no counts, it matters whether their place is empty, missing or something else.
            CASE WHEN coalesce(read, written) IS NULL THEN json_type(metadata, [
                '$.usage_object', '$.usage_object.prompt_tokens_details',
                '$.additional_usage_values', '$.additional_usage_values.prompt_tokens_details'
            ]) END
        )
    END AS context,
    if(has_id, request_id, NULL) AS request_id,
    session_id, started_at, answered_at, try_cast({version} AS UBIGINT) AS record_digest,
    uncached AS input_tokens, read AS cache_read_tokens, written AS cache_write_tokens,
    CASE WHEN usage.prompt_tokens_details.cache_creation_token_details NOTNULL THEN least(
        coalesce(nullif(usage_ephemeral_1h_input_tokens, 0), usage_ephemeral_12h_input_tokens, 0), coalesce(written, 0)
    ) END AS long_write_tokens,
    output AS output_tokens,
    nullif(usage_reasoning_tokens, 0) AS thinking_tokens,
    charged_usd, cost_usd AS logged_cost_usd, write_usd AS logged_write_usd
FROM summed
