-- One row per two seeds whose logged messages may bear on each other. It may name too many: the
-- diagnosis decides. A point is [place, prefix, share], as in fingerprints.Breakpoint.
WITH forms AS MATERIALIZED (
    SELECT
        seed, key, started_at, answered_at, coalesce(cache_read_tokens, 0) AS read_tokens,
        whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS prompt_tokens,
        unnest(from_json(fingerprints, '[{
            "offers": ["UBIGINT"], "seeks": ["UBIGINT"], "breakpoints": [["VARCHAR"]], "system_end": ["VARCHAR"]
        }]'), max_depth := 2)
    FROM ledger.members WHERE contains(fingerprints, '"offers"')
),

-- A request may continue any request that offers a hash which it seeks.
offered AS NOT MATERIALIZED (
    SELECT seed, key, unnest(offers) AS anchor, generate_subscripts(offers, 1) <= 2 AS is_whole_history FROM forms
),
sought AS NOT MATERIALIZED (SELECT seed, key, unnest(seeks) AS anchor FROM forms),
met AS MATERIALIZED (
    SELECT anchor, min(seed) AS lowest, if(min(key) = max(key) AND bool_or(is_whole_history), min(key), NULL) AS sole_key
    FROM offered SEMI JOIN sought USING (anchor) GROUP BY anchor
),

-- Any two requests that are not plainly part of a conversation may be calls to one endpoint.
lone AS (
    SELECT seed FROM forms
    ANTI JOIN (SELECT key FROM sought SEMI JOIN met USING (anchor) UNION ALL SELECT sole_key FROM met) USING (key)
),

-- Requests that did not read a prefix which they share, and ran at the same time, may have raced.
cold AS (
    SELECT seed, key, started_at, answered_at, point[2] AS prefix
    FROM (SELECT *, unnest(if(len(breakpoints) > 0, breakpoints, [system_end])) AS point FROM forms)
    WHERE prefix != '0' AND read_tokens < prompt_tokens * if(point = breakpoints[-1], 1, point[3]::DOUBLE / 2)
),
racing AS (
    SELECT seed, arg_max((answered_at, seed), answered_at) OVER earlier AS writer FROM cold
    WINDOW earlier AS (PARTITION BY prefix ORDER BY started_at, key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    QUALIFY writer[1] > started_at
)

SELECT DISTINCT seed, other FROM (
    SELECT seed, lowest AS other FROM (SELECT seed, anchor FROM offered UNION ALL SELECT seed, anchor FROM sought)
    JOIN met USING (anchor)
    UNION ALL SELECT seed, min(seed) OVER () FROM lone
    UNION ALL SELECT seed, writer[2] FROM racing
)
WHERE seed != other
