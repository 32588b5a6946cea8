"""Terminal, JSON and HTML forms of the analyzers' figures."""
