-- For each change that saves or costs anything, one row per week, one for its best session, and one
-- for its lone calls. Sums are in picodollars.
SELECT
    change, is_pooled, monday, max(picos), max(compactions), max(period_picos), max(period_compactions)
FROM (
    SELECT
        change, is_pooled, monday, sum(picos) AS picos, sum(compactions) AS compactions,
        sum(picos * is_in_period) AS period_picos, sum(compactions * is_in_period) AS period_compactions
    FROM ({terms})
    GROUP BY GROUPING SETS ((change, monday), (change, is_pooled, if(is_pooled, NULL, session_id)))
)
GROUP BY ALL
