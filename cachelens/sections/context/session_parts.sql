-- One row for each selected session whose input has a price, with what each source in it cost.
WITH sessions AS (
    SELECT session_id, hash(session_id) AS bundle, usd_sum(input_usd + read_usd + write_usd) AS input_usd
    FROM $selected
    GROUP BY session_id
)
SELECT
    session_id, input_usd,
    list(struct_pack(place, source, tokens := NULL, cost_usd := coalesce(dollars(picos), 0))) AS carried
FROM sessions JOIN {carried} USING (bundle)
WHERE place != 'result' AND input_usd > 0
GROUP BY session_id, input_usd
