from tidings.errors import TidingsError


class FeedError(TidingsError):
    """One feed cannot be read this time. The message never holds its URL, which may hold a password."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
