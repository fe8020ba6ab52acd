"""Evidence from runners: which jobs a change needs, and what their results prove."""
