"""The settings files of this machine's agents: reading them, and the edits that `apply` makes."""
