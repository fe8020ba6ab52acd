"""The dashboard, its JSON API and the set-up page."""
