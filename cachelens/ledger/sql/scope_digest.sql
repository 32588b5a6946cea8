-- One number that changes with any sighting in the scope: they change only with their file's row,
-- or by being deleted.
SELECT hash(
    (
        SELECT sum(hash(*COLUMNS(* EXCLUDE (checkpoint, rejections))))
        FROM stored_rows('files') JOIN ledger.paths USING (path)
    ),
    (SELECT count(*) FROM stored_rows('sightings') SEMI JOIN ledger.files USING (file_id)),
    $today
)
