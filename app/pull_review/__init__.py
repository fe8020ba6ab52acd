"""The one path from a pull request on GitHub to a posted review: gather, grade, publish.

The steps are separate so that a caller can store the review before publishing, and retry publishing alone.
"""

from app.github.publish import publish, publish_early, publish_failure, publish_merge_group, restart, withdraw
from app.pull_review.by_url import review_url
from app.pull_review.steps import Gathered, asks_for_shadow, gather, grade

__all__ = [
    "Gathered",
    "asks_for_shadow",
    "gather",
    "grade",
    "publish",
    "publish_early",
    "publish_failure",
    "publish_merge_group",
    "restart",
    "review_url",
    "withdraw",
]
