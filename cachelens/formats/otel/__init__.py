"""OpenTelemetry: its files, and the spans of applications."""
