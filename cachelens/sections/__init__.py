"""One folder per topic of a report: its queries, figures, wording and charts."""
