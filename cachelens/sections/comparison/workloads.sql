-- One row per workload and cause: the sums behind the drivers. Unpriced calls are left out.
WITH split AS (
    SELECT
        source, team, is_request, cause, rebilled_usd, search_usd,
        -- A call with only a logged cost has no parts: all of it counts as fresh input.
        if(input_usd IS NULL, 0, read_tokens + coalesce(rebilled_tokens, 0)) AS reused,
        if(input_usd IS NULL, 0, rebilled_tokens) AS rebilled,
        prompt_tokens - reused AS fresh,
        if(input_usd IS NULL, 0, output_tokens) AS output,
        output_usd,
        reused * read_rate AS reused_usd,
        coalesce(input_usd + read_usd + write_usd - reused_usd - coalesce(rebilled_usd, 0), cost_usd)
            AS fresh_usd
    FROM $selected WHERE cost_usd NOTNULL
)
SELECT
    source,
    team,
    cause,
    count(*) FILTER (is_request) AS calls,
    sum(reused) AS reused_tokens,
    coalesce(sum(rebilled), 0) AS rebilled_tokens,
    sum(fresh) AS fresh_tokens,
    coalesce(sum(output), 0) AS output_tokens,
    coalesce(usd_sum(reused_usd), 0) AS reused_usd,
    coalesce(usd_sum(fresh_usd), 0) AS fresh_usd,
    coalesce(usd_sum(output_usd), 0) AS output_usd,
    coalesce(usd_sum(search_usd), 0) AS search_usd,
    coalesce(usd_sum(rebilled_usd), 0) AS rebilled_usd
FROM split
GROUP BY source, team, cause
ORDER BY source, team, cause
