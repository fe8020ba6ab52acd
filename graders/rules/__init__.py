"""Deterministic graders. To add one, write its module and give it a row in `graders.rules.registry`."""
