"""Cline, and Roo Code, which began as a fork of it. Written from their source, not real logs."""
