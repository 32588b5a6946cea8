-- One row for each of these sessions whose input has a price, with what each source in it cost.
WITH sessions AS (
    SELECT session_id, hash(session_id) AS bundle, usd_sum(input_usd + read_usd + write_usd) AS input_usd
    FROM selected($selection) WHERE session_id IN (FROM listed_names($sessions))
    GROUP BY session_id
)
SELECT
    session_id, input_usd,
    list({place: place, source: source, tokens: NULL, cost_usd: coalesce(dollars(picos), 0)}) AS carried
FROM sessions JOIN sections.bundle_parts USING (bundle)
WHERE place != 'result' AND input_usd > 0
GROUP BY session_id, input_usd
