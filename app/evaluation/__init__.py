"""Measure a checklist before trusting it: on labelled cases, or on the changes that a repository has merged."""
