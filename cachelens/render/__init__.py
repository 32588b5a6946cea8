"""The means to show any report: terminal, pages, charts and JSON. It knows no topic."""
