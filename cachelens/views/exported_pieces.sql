-- One row per exported call that carries pieces of fingerprints.
CREATE OR REPLACE TABLE exported_pieces (position BIGINT, pieces VARCHAR[])
