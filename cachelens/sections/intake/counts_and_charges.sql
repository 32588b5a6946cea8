-- One row: the calls that lack a count, and those whose cost is the biller's word.
SELECT
    count(*) FILTER (has_output_stub),
    count(*) FILTER (
        (lacks_input_count OR output_tokens IS NULL AND kind = 'call') AND charged_usd IS NULL AND input_usd NOTNULL
    ),
    count(*) FILTER (charged_usd = 0),
    count(*) FILTER (is_comparable),
    coalesce(usd_sum(if(is_comparable, charged_usd, NULL)), 0),
    coalesce(usd_sum(if(is_comparable, (charged_usd - search_usd) / rate_ratio, NULL)), 0)
FROM (SELECT *, charged_usd > 0 AND rate_ratio > 0 AND input_usd NOTNULL AS is_comparable FROM $selected)
