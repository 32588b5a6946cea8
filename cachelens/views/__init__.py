"""The calls as rows: for SQL, for frames and for exports."""
