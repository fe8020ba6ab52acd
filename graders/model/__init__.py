"""The model grader. Only `client` imports pydantic-ai, and only when a call is made."""
