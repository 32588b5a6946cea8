"""Formats that are defined as data: those in `parsers/`, and users' own."""
