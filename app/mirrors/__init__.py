"""Cached bare mirrors: all the history of what was asked for, and only the file contents that a review reads."""

from app.github.values import Remote
from app.mirrors.cache import Mirrors
from app.mirrors.mirror import Mirror

__all__ = ["Mirror", "Mirrors", "Remote"]
