"""Who may call what. With keys, the key decides; without, only this machine's programs and our own pages may."""

import hmac
import re
from enum import Enum
from typing import NamedTuple

from streams.http.serving.problems import ProblemError
from streams.http.settings import ServerSettings

Headers = dict[bytes, bytes]

# Names that no other site can point at this machine and also serve a page from.
_LOOPBACK_HOST = re.compile(rb"(localhost\.?|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


class Role(Enum):
    ANYONE = "anyone"
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


class Caller(NamedTuple):
    sees_hidden: bool
    """Whether they may see articles that are withdrawn, blocked or under embargo."""


_STAFF, _SITE = Caller(sees_hidden=True), Caller(sees_hidden=False)


class Access:
    def __init__(self, settings: ServerSettings) -> None:
        keys = {Role.READ: settings.read_key, Role.WRITE: settings.write_key, Role.ADMIN: settings.admin_key}
        self._keys = [(key.encode(), role) for role, key in keys.items() if key]

    def check(self, headers: Headers, role: Role) -> Caller:
        if not self._keys:
            _check_is_local(headers, role)
            return _STAFF
        return _SITE if role is Role.ANYONE else self._check_key(headers, role)

    def _check_key(self, headers: Headers, role: Role) -> Caller:
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        given = headers.get(b"x-api-key") or (bearer.strip() if scheme.lower() == b"bearer" else b"")
        held = [owner for key, owner in self._keys if hmac.compare_digest(key, given)]
        if not held:
            cause = "the API key is wrong" if given else "there is no API key"
            raise ProblemError(401, f"{cause}; send the {role.value} key as `Authorization: Bearer KEY`")
        if role not in held and Role.ADMIN not in held:
            raise ProblemError(403, f"this needs the {role.value} key (TIDINGS_{role.name}_KEY on the server)")
        return _STAFF if Role.ADMIN in held else _SITE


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
