"""Rules that never fail a change themselves: they show a model where to look."""
