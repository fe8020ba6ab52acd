"""The outside world: command line, GitHub, storage, reports and the web."""
