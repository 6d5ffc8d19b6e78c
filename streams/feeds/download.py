"""One conditional request for a feed, bounded in time and size."""

import asyncio
import os
import re
import urllib.request
from http import HTTPStatus
from importlib.metadata import version
from typing import NamedTuple

import aiohttp
from yarl import URL

from streams.feeds.errors import FeedError
from streams.feeds.links import SCHEMES
from streams.feeds.settings import Limits

MAX_REDIRECTS = 10
_LONGEST_PAUSE = 3600
_ACCEPT = "application/rss+xml, application/atom+xml, application/xml;q=0.9, text/xml;q=0.9, */*;q=0.1"
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Download(NamedTuple):
    body: bytes
    charset: str
    base: str
    """Where redirects led, without the login and query, which links must not inherit."""
    conditions: dict[str, str]
    """The headers that ask for a later version than this."""


async def download(feed_url: str, conditions: dict[str, str], limits: Limits) -> Download | None:
    """None if the feed has not changed. Raises `FeedError`."""
    headers = {"User-Agent": f"Tidings/{version('tidings')}", "Accept": _ACCEPT} | conditions
    try:
        url = URL(feed_url)
        if url.scheme not in SCHEMES or not url.host:
            raise FeedError("not an http:// or https:// URL")
        if url.user or url.password:  # left in the URL, it could hold only Latin-1
            headers["Authorization"] = aiohttp.encode_basic_auth(url.user or "", url.password or "")
            url = url.with_user(None)
        async with (
            asyncio.timeout(limits.timeout),
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), middlewares=[_KeepTls()]) as session,
            session.get(url, headers=headers, proxy=_proxy(url), max_redirects=MAX_REDIRECTS + 1) as response,
        ):
            if response.status == HTTPStatus.NOT_MODIFIED:
                return None
            if response.status not in (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION):
                raise _refusal(response)
            base = str(response.url.with_user(None).with_query(None))
            charset = "".join(re.findall(r"[\w.:-]", response.charset or "", re.ASCII))
            return Download(await _body(response, limits), charset, base, _conditions(response))
    except TimeoutError:
        raise FeedError(f"too slow: not downloaded within {limits.timeout:g} s (--timeout)") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise FeedError(_cause(error)) from None


class _KeepTls:
    """Sees each request in a chain of redirects. aiohttp itself refuses schemes other than these two."""

    def __init__(self) -> None:
        self._had_tls = False

    async def __call__(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        if self._had_tls and request.url.scheme != "https":
            raise FeedError("redirects from https to http, which is not followed")
        self._had_tls = request.url.scheme == "https"
        return await send(request)


def _proxy(url: URL) -> str | None:
    """aiohttp's `trust_env` would also send passwords from ~/.netrc."""
    return None if urllib.request.proxy_bypass(url.host or "") else urllib.request.getproxies().get(url.scheme)


async def _body(response: aiohttp.ClientResponse, limits: Limits) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_chunked(2**16):  # aiohttp decompresses only as fast as we read
        body += chunk
        if len(body) > limits.max_megabytes * 1e6:
            raise FeedError(f"too large: over {limits.max_megabytes:g} MB (--max-megabytes)")
    return bytes(body)


def _conditions(response: aiohttp.ClientResponse) -> dict[str, str]:
    given = {condition: response.headers.get(name, "") for name, condition in _CONDITIONS.items()}
    return {name: value for name, value in given.items() if value and value.isascii() and value.isprintable()}


def _refusal(response: aiohttp.ClientResponse) -> FeedError:
    pause = response.headers.get("Retry-After", "")
    seconds = min(float(pause), _LONGEST_PAUSE) if pause.isdecimal() else 0
    return FeedError(f"the server answered HTTP {response.status} {response.reason or '':.60}".strip(), seconds)


def _cause(error: Exception) -> str:
    """In our own words, because aiohttp's quote the URL."""
    match error:
        case aiohttp.TooManyRedirects():
            return f"redirects more than {MAX_REDIRECTS} times"
        case aiohttp.RedirectClientError():
            return "redirects to something that is not an http:// or https:// URL, which is not followed"
        case aiohttp.ClientConnectorCertificateError():
            return f"its TLS certificate is not trusted: {getattr(error.certificate_error, 'verify_message', '')}"
        case aiohttp.ClientSSLError():
            return "the TLS handshake failed"
        case aiohttp.ClientConnectorDNSError():
            return "its host name was not found"
        case OSError(errno=int(number)):
            return f"the connection failed: {os.strerror(number)}"
        case aiohttp.ClientPayloadError():
            return "the download was cut short, or is wrongly compressed"
        case ValueError():
            return "not a valid URL; percent-encode any / ? # or @ in a password"
    return f"the server gave no valid HTTP answer ({type(error).__name__})"
