-- One row per UTC day, model and vendor, of the calls that the bill's time covers.
SELECT
    make_timestamp((dated_at * 1e6)::BIGINT)::DATE AS day,
    model_name AS model,
    coalesce(
        route,
        CASE
            WHEN regexp_matches(model, 'anthropic\.claude|@') THEN 'cloud'
            WHEN starts_with(model_name, 'claude') THEN 'anthropic'
            WHEN regexp_matches(model_name, '^(gpt|o\d|codex|chatgpt|text-embedding)') THEN 'openai'
        END
    ) AS vendor,
    count(*) FILTER (is_request) AS requests,
    sum(prompt_tokens + coalesce(output_tokens, 0)) AS tokens,
    usd_sum(cost_usd - coalesce(search_usd, 0)) AS cost_usd,
    coalesce(usd_sum(search_usd), 0) AS search_usd
FROM $selected
WHERE dated_at >= $opens_at AND dated_at < $closes_at
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3
