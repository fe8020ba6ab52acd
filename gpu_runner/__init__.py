"""The agent on a GPU host."""
