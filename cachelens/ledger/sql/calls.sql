-- One row per billed call. Each column comes from the best sighting that has it.
CREATE OR REPLACE VIEW merged AS
WITH rekeyed AS NOT MATERIALIZED (
    SELECT seen.* EXCLUDE (fingerprints) REPLACE (
        coalesce(own.twin_key, seen.key) AS key,
        coalesce(previous.twin_key, previous_key) AS previous_key
    )
    FROM seen
    LEFT JOIN twins AS own ON own.key = seen.key
    LEFT JOIN twins AS previous ON previous.key = seen.previous_key
),

repeated AS MATERIALIZED (SELECT key FROM rekeyed GROUP BY key HAVING count(*) > 1),

ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY key
            ORDER BY
                is_copy IS TRUE,
                list_position(['client', 'gateway', 'echo', 'app'], vantage),
                cache_read_tokens IS NULL,
                output_tokens DESC,
                -- A span for an answer from the gateway's own cache repeats the id, with no cost.
                logged_cost_usd IS NULL,
                file_rank,
                line
        ) AS rank
    FROM rekeyed SEMI JOIN repeated USING (key)
)

SELECT *, is_present::INTEGER AS present_sightings FROM rekeyed ANTI JOIN repeated USING (key)
UNION ALL BY NAME
SELECT
    key,
    arg_min(COLUMNS(* EXCLUDE (key, rank, model, output_tokens, is_present)), rank) AS '\0',
    -- A client may know only an alias, where the gateway knows the model behind it.
    arg_min(model, (vantage != 'gateway', rank)) AS model,
    max(output_tokens) AS output_tokens,
    bool_or(is_present) AS is_present,
    count(*) FILTER (is_present)::INTEGER AS present_sightings
FROM ranked
GROUP BY key;

-- One row per call whose request is logged, with one fingerprint per form.
CREATE OR REPLACE TABLE logged_requests AS
WITH listed AS (
    SELECT
        coalesce(twin_key, key) AS key, file_id, file_rank, line, is_present,
        unnest(fingerprints::JSON[]) AS fingerprint
    FROM seen LEFT JOIN twins USING (key)
    WHERE fingerprints NOTNULL
),
by_form AS (
    SELECT
        key,
        fingerprint ->> 'form' AS form,
        arg_min(fingerprint, (file_rank, line)) AS fingerprint,
        arg_min(file_id, (file_rank, line)) AS file_id
    FROM listed GROUP BY key, form
)
SELECT
    key,
    to_json(list(fingerprint ORDER BY form)) AS fingerprints,
    list(file_id ORDER BY form) AS file_ids,
    bool_or(json_exists(fingerprint, 'offers')) AS has_messages,
    min(fingerprint ->> 'tools') AS tools_root
FROM by_form GROUP BY key;
