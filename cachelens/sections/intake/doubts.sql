-- One row per source, as caveats._Doubts.
SELECT
    source,
    count(*) FILTER (is_blind) AS blind,
    count(*) FILTER (is_sum) AS sums,
    coalesce(usd_sum(if(is_blind OR is_sum, cost_usd, NULL)), 0) AS unseen_usd,
    count(*) FILTER (has_output_stub) AS stubs,
    count(*) FILTER (
        (lacks_input_count OR output_tokens IS NULL AND kind = 'call') AND charged_usd IS NULL AND input_usd NOTNULL
    ) AS uncounted,
    count(*) FILTER (charged_usd = 0) AS free,
    count(*) FILTER (is_comparable) AS charged,
    coalesce(usd_sum(if(is_comparable, charged_usd, NULL)), 0) AS charged_usd,
    coalesce(usd_sum(if(is_comparable, (charged_usd - search_usd) / rate_ratio, NULL)), 0) AS listed_usd,
    coalesce(usd_sum(if(route = 'github-copilot', cost_usd, NULL)), 0) AS copilot_usd,
    max(write_tokens) FILTER (route = 'github-copilot' AND model_name LIKE 'claude-%') AS copilot_claude_writes
FROM (SELECT *, charged_usd > 0 AND rate_ratio > 0 AND input_usd NOTNULL AS is_comparable FROM $selected)
GROUP BY source
ORDER BY source
