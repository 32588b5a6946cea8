-- One row per line that is left to the row-by-row path.
SELECT line FROM rows
ANTI JOIN (SELECT unnest(from_json($contexts, '["UBIGINT"]')) AS context) USING (context)
