"""Carry-over: a verdict changes only because the pull request did, and a finding keeps its key."""
