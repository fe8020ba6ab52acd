"""What a pull request changes, read from git or from a patch."""

from graders.change.model import Change, FileChange, Hunk, Line, Side
from graders.change.pull import Check, Comment, Commit, PullRequest
from graders.change.tree import Match, Tree

__all__ = ["Change", "Check", "Comment", "Commit", "FileChange", "Hunk", "Line", "Match", "PullRequest", "Side", "Tree"]
