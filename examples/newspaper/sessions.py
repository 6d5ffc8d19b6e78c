"""Who is reading. A real site has passwords, and keeps its sessions in a database."""

import secrets
import threading
from dataclasses import dataclass, field

from cachetools import LRUCache


@dataclass(frozen=True)
class Session:
    """The cookie holds only `token`, so that a browser cannot choose which reader it is."""

    name: str | None = None
    token: str = field(default_factory=secrets.token_urlsafe)
    visitor: str = field(default_factory=lambda: f"visitor-{secrets.token_hex(12)}")

    @property
    def reader(self) -> str:
        """Their `user_id` in Tidings."""
        return f"account-{self.name}" if self.name else self.visitor


class Sessions:
    def __init__(self) -> None:
        self._by_token = LRUCache[str, Session](10_000)
        self._lock = threading.Lock()

    def resume(self, token: str) -> Session:
        with self._lock:
            found = self._by_token.get(token)
        return found or self.start()

    def start(self, name: str | None = None, replacing: Session | None = None) -> Session:
        session = Session(name)
        with self._lock:
            if replacing:
                self._by_token.pop(replacing.token, None)
            self._by_token[session.token] = session
        return session
