-- One row per miss since the watch began that is waste.
SELECT public_id(request_id, key), session_id
FROM $selected ANTI JOIN sections.earlier_calls USING (key)
WHERE NOT is_expected
