"""Figures for reports, worked out from the diagnosed calls."""
