-- Whether supersede.sql has anything to do. On a first read it has not.
SELECT count(*) > 0 FROM temp.outcomes WHERE len(dropped_ids) > 0 OR path IN (SELECT path FROM files)
