"""Post new findings as one review, even when GitHub refuses some of their anchors and will not say which."""

from collections.abc import Iterator
from itertools import combinations

from app.github.conversation import Conversation
from app.github.errors import Invalid
from app.github.markers import marked, read_marker, tag
from app.github.plan import Placed, place, review_body
from app.github.repository import RepositoryApi, optional
from app.github.values import Post
from graders.review import Finding, Review

_FEW = 4
"""Up to here, leaving out each comment in turn takes fewer requests than trying them in drafts."""
_MOST_TRIALS = 16


def clear_pending_reviews(conversation: Conversation) -> None:
    """While one of ours is pending, GitHub refuses every other review and reply."""
    api = conversation.api
    for review in conversation.reviews:
        ours = api.identity.login() is None or api.identity.is_us(review.author)  # GitHub lists nobody else's
        if review.pending and ours and not _is_a_persons_draft(conversation, review):
            api.delete_pending_review(conversation.number, review.id)


def _is_a_persons_draft(conversation: Conversation, review: Post) -> bool:
    """With a personal token our login is also somebody's, who may be half way through a review."""
    if review.author.bot or read_marker(review.body):
        return False
    with optional("read a pending review"):
        drafted = conversation.api.comments_in_review(conversation.number, review.id)
        return any(read_marker(comment.body) is None for comment in drafted)
    return False


class Announcement:
    def __init__(self, api: RepositoryApi, number: int, head: str, review: Review, findings: list[Finding]) -> None:
        self._api, self._number, self._head = api, number, head
        self._review, self._findings = review, findings
        self._trials_left = _MOST_TRIALS

    def post(self) -> None:
        placed = place(self._review, self._findings)
        alone = {one.finding.key for one in placed if one.on_file and self._post_alone(one)}
        self._findings = [finding for finding in self._findings if finding.key not in alone]
        if self._findings:
            inline = [one for one in placed if not one.on_file]
            for selection in self._selections(inline):
                if self._submit(selection):
                    return

    def _selections(self, inline: list[Placed]) -> Iterator[list[Placed]]:
        """Ever smaller choices of comments. A refused review stores nothing, so only the first good one is seen."""
        yield inline
        yield inline  # some refusals have nothing to do with the content
        if 1 < len(inline) <= _FEW:
            yield from map(list, combinations(inline, len(inline) - 1))
        if len(inline) > 2 and (accepted := self._sift(inline)):
            yield accepted
        if inline:
            yield []

    def _submit(self, inline: list[Placed]) -> bool:
        body = review_body(self._review, self._findings, inline)
        try:
            self._api.add_review(self._number, self._head, body, [one.comment for one in inline])
        except Invalid:
            return self._complete_if_stored(inline)
        return True

    def _complete_if_stored(self, inline: list[Placed]) -> bool:
        """A refused review is now and then stored all the same, with its comments or without."""
        now = Conversation(self._api, self._number)
        if not any(tag(self._findings[0].key) in marker.told for _, marker in now.ours(now.reviews, "review")):
            clear_pending_reviews(now)
            return False
        for one in inline:
            if one.finding.key not in now.threads:
                self._post_alone(one)
        return True

    def _sift(self, refused: list[Placed]) -> list[Placed]:
        """Those that GitHub accepts, found by halving with draft reviews, which nobody sees."""
        accepted = []
        for half in (refused[: len(refused) // 2], refused[len(refused) // 2 :]):
            if self._trials_left and self._would_accept(half):
                accepted += half
            elif self._trials_left and len(half) > 1:
                accepted += self._sift(half)
        return accepted

    def _would_accept(self, inline: list[Placed]) -> bool:
        self._trials_left -= 1
        comments = [one.comment for one in inline]
        try:
            self._api.add_review(self._number, self._head, marked("Draft.", "review"), comments, submit=False)
        except Invalid:
            return False
        finally:
            clear_pending_reviews(Conversation(self._api, self._number))
        return True

    def _post_alone(self, placed: Placed) -> bool:
        with optional("post a comment outside the review"):
            self._api.add_inline_comment(self._number, self._head, placed.comment)
            return True
        return placed.finding.key in Conversation(self._api, self._number).threads
