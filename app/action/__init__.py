"""Reviews from a GitHub Actions workflow, for a team with no server."""
