-- One row per key that several sightings have. Behind a gateway there are few.
CREATE OR REPLACE TABLE ledger.repeated AS SELECT key FROM {sightings} GROUP BY key HAVING count(*) > 1
