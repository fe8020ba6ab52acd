"""A review as people and programs read it: Markdown for GitHub, the terminal, and SARIF."""
