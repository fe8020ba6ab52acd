"""Rules about the pull request itself: its branch, title, description and checks."""
