"""Cline, and Roo Code, which began as a fork of it. Only its sessions were seen in real logs."""
