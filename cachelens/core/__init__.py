"""What every stage shares: records, units, periods, settings and errors."""
