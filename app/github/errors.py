"""Why a request failed. Callers decide on a retry by the type alone."""


class GitHubError(Exception):
    def __init__(self, message: str, *, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        """0 where no answer came."""
        self.retry_after = retry_after
        """Seconds; 0 if GitHub named no time."""


class Unavailable(GitHubError):
    """It may work later. A write that ends so may have been stored all the same."""


class RateLimited(Unavailable):
    pass


class Refused(GitHubError):
    """Sending it again will not help."""


class NotFound(Refused):
    """Absent, or hidden from these credentials."""


class Invalid(Refused):
    """422: GitHub found fault with the content, such as a comment's anchor."""
