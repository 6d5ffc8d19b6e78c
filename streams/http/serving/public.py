"""What a browser may do with the public key: from the listed origins, at a bounded rate, and only as one signed id.

A token is ID:EXPIRES:SIGNATURE, where the signature is the HMAC-SHA256 of ID:EXPIRES in hex.
"""

import hmac
import secrets
import time
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import parse_qs

from cachetools import LRUCache

from streams.http.serving.problems import ProblemError
from streams.http.settings import ServerSettings, listed
from tidings.engine.settings import DAY
from tidings.events import MAX_ID_LENGTH

VISITOR_PREFIX = "visitor-"
VISITOR_SECONDS = 365 * DAY
BURST_SECONDS = 10  # a client may spend so many seconds' requests at once
_REMEMBERED_CLIENTS = 100_000
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class PublicAccess:
    def __init__(self, settings: ServerSettings) -> None:
        self.attributes = listed(settings.public_attributes)
        self._key, self._secret, self._rate = (
            settings.public_key,
            settings.signing_secret.encode(),
            settings.public_rate,
        )
        origins = (each.lower().rstrip("/") for each in listed(settings.origins))
        self._origins = {each.removesuffix(_DEFAULT_PORTS[each.partition(":")[0]]).encode() for each in origins}
        self._proxies = list(map(ip_network, listed(settings.proxies)))
        self._busy_until = LRUCache[object, float](_REMEMBERED_CLIENTS)

    def cors_headers(self, origin: bytes) -> list[tuple[bytes, bytes]]:
        return [(b"access-control-allow-origin", origin)] if origin in self._origins else []

    def check(self, origin: bytes, query: bytes, peer: str, forwarded_for: bytes) -> None:
        """The key is in the query, since a header would cost a preflight, and a closing page cannot set one."""
        if not self._key:
            raise ProblemError(403, "the server has no public key; set TIDINGS_PUBLIC_KEY")
        if parse_qs(query[:2000].decode(errors="replace")).get("key") != [self._key]:
            raise ProblemError(401, "the public key is missing or wrong; send it as ?key=KEY")
        if origin not in self._origins:
            raise ProblemError(403, "this page's origin is not in TIDINGS_ORIGINS")
        client, now = self._client(peer, forwarded_for.decode(errors="replace")), time.monotonic()
        busy_until = max(self._busy_until.get(client, now), now) + 1 / self._rate
        if busy_until > now + max(BURST_SECONDS, 1 / self._rate):
            raise ProblemError(429, f"this address has made over {self._rate:g} requests a second")
        self._busy_until[client] = busy_until

    def new_visitor(self) -> str:
        """Their token."""
        claim = f"{VISITOR_PREFIX}{secrets.token_urlsafe(16)}:{int(time.time() + VISITOR_SECONDS)}"
        return f"{claim}:{self._signature(claim)}"

    def reader_of(self, token: str) -> str:
        claim, _, signature = token.rpartition(":")
        user_id, _, expires = claim.rpartition(":")
        if not hmac.compare_digest(signature.lower().encode(), self._signature(claim).encode()):
            raise ProblemError(403, "token: its signature is wrong", "token")
        if not 0 < len(user_id) <= MAX_ID_LENGTH or not (
            expires.isascii() and expires.isdigit() and len(expires) <= 10
        ):
            raise ProblemError(403, "token: it is ID:EXPIRES:SIGNATURE, with the time in whole seconds", "token")
        if int(expires) < time.time():
            raise ProblemError(403, "token: it has expired", "token")
        return user_id

    def _signature(self, claim: str) -> str:
        return hmac.digest(self._secret, claim.encode(), "sha256").hex()

    def _client(self, peer: str, forwarded_for: str) -> object:
        """The last address that is not a proxy's. Anything before it is the client's own word."""
        client: object = peer
        for text in (peer, *reversed(forwarded_for.split(",")[-20:])):
            try:
                address = ip_address(_without_port(text.strip()))
            except ValueError:
                break
            address = (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
            client = address.packed[:8]  # one household has a whole /64 of IPv6
            if not any(address in network for network in self._proxies):
                break
        return client


def _without_port(address: str) -> str:
    """Some proxies add it."""
    return address.rpartition(":")[0].strip("[]") if address.count(":") == 1 or "]:" in address else address
