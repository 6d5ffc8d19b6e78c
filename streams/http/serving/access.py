"""Who may call what. With keys, the key decides; without, only this machine's programs and our own pages may."""

import hmac
import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from streams.http.serving.problems import ProblemError
from streams.http.serving.public import PublicAccess
from streams.http.settings import ServerSettings

Headers = dict[bytes, bytes]

# Names that no other site can point at this machine and also serve a page from.
_LOOPBACK_HOST = re.compile(rb"(localhost\.?|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


class Role(Enum):
    ANYONE = "anyone"
    PUBLIC = "public"
    READ = "read"
    WRITE = "write"
    EDITOR = "editor"
    ADMIN = "admin"


class Caller(NamedTuple):
    roles: frozenset[Role]
    """Those that their key has."""
    has_key: bool = True

    @property
    def key(self) -> str:
        return min(role.value for role in self.roles) if self.has_key else "none"

    def may(self, role: Role) -> bool:
        return role in self.roles or Role.ADMIN in self.roles

    @property
    def sees_hidden(self) -> bool:
        """Whether they may see articles that are withdrawn, blocked or under embargo."""
        return self.may(Role.EDITOR)


_LOCAL, _ANYONE = Caller(frozenset({Role.ADMIN}), False), Caller(frozenset(), False)


class Access:
    def __init__(self, settings: ServerSettings) -> None:
        keys = {
            Role.READ: settings.read_key,
            Role.WRITE: settings.write_key,
            Role.EDITOR: settings.editor_key,
            Role.ADMIN: settings.admin_key,
        }
        self._keys = [(key.encode(), role) for role, key in (keys | {Role.PUBLIC: settings.public_key}).items() if key]
        self.public = PublicAccess(settings)

    def check(self, headers: Headers, role: Role, others: Sequence[Role] = ()) -> Caller:
        """`others` are let in too."""
        if not self._keys:
            _check_is_local(headers, role)
            return _LOCAL
        return _ANYONE if role is Role.ANYONE else self._check_key(headers, role, others)

    def _check_key(self, headers: Headers, role: Role, others: Sequence[Role]) -> Caller:
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        given = headers.get(b"x-api-key") or (bearer.strip() if scheme.lower() == b"bearer" else b"")
        caller = Caller(frozenset(owner for key, owner in self._keys if hmac.compare_digest(key, given)))
        if not caller.roles:
            cause = "the API key is wrong" if given else "there is no API key"
            raise ProblemError(401, f"{cause}; send the {role.value} key as `Authorization: Bearer KEY`")
        if not (caller.may(role) or caller.roles.intersection(others)):
            raise ProblemError(403, f"this needs the {role.value} key (TIDINGS_{role.name}_KEY on the server)")
        return caller


def _check_is_local(headers: Headers, role: Role) -> None:
    host = headers.get(b"host", b"localhost")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise ProblemError(403, "without API keys, the server answers only to localhost; set keys to use another name")
    if b"x-forwarded-for" in headers or b"forwarded" in headers:
        raise ProblemError(403, "without API keys, the server does not answer through a proxy; set keys")
    own = b"http://" + host
    is_ours = headers.get(b"origin", own) == own and headers.get(b"sec-fetch-site", b"none") in (
        b"none",
        b"same-origin",
    )
    if not is_ours and role is not Role.ANYONE:  # a link from elsewhere may still open the console
        raise ProblemError(403, "a page on another site may not call this server; call it from your site's backend")
