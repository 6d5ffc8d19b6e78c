"""Bearer tokens for SASL OAUTHBEARER: from an OAuth 2 server, a file or a command."""

import base64
import functools
import http.client
import math
import re
import shlex
import subprocess
import threading
import time
import urllib.request
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode

import msgspec
from kafka.net.sasl.oauth import AbstractTokenProvider

from tidings.brokers.settings import KafkaSettings
from tidings.errors import TidingsError, UnavailableError

_WAIT_SECONDS = 10
_UNSTATED_LIFE_SECONDS = 60
_USED_SHARE = 0.5  # of a token's life; a broker may end a connection when its token expires
_LONGEST_ANSWER = 2**20
_TOKEN = re.compile(r"[!-~]+")


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = _UNSTATED_LIFE_SECONDS


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Shared by a process's connections, which are many and short. No message shows a token or a secret."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._token, self._renew_at, self._expires_at = "", -math.inf, -math.inf

    def current(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                try:
                    self._renew(now)
                except TidingsError:
                    if now >= self._expires_at:
                        raise
                    self._renew_at = min(self._expires_at, time.time() + _WAIT_SECONDS)
            return self._token

    def discard(self) -> None:
        self._renew_at = self._expires_at = -math.inf

    def token(self) -> str:
        """For the Kafka libraries, which try again after a `ConnectionError`, and may stop for good after another."""
        try:
            return self.current()
        except TidingsError as error:
            raise ConnectionError(str(error)) from None

    def extensions(self) -> dict[str, str]:
        return self._settings.oauth_extensions

    def _renew(self, now: float) -> None:
        settings = self._settings
        if settings.kafka_token_url:
            grant = _from_server(settings)
        elif settings.kafka_token_file:
            grant = _from_file(Path(settings.kafka_token_file))
        else:
            grant = _from_command(settings.kafka_token_command)
        if not _TOKEN.fullmatch(token := grant.access_token.strip()):
            raise UnavailableError(f"{settings.token_flag} gave no token for Kafka; it must give one, and nothing else")
        self._token = token
        self._renew_at, self._expires_at = now + _USED_SHARE * grant.expires_in, now + grant.expires_in


def tokens_for(settings: KafkaSettings) -> Tokens:
    return _shared(msgspec.structs.replace(settings, sources=None))  # a mapping has no hash


_shared = functools.cache(Tokens)


def _from_server(settings: KafkaSettings) -> _Grant:
    """The client credentials grant of RFC 6749."""
    url, scope = settings.kafka_token_url, settings.kafka_token_scope
    login = base64.b64encode(f"{quote_plus(settings.kafka_username)}:{quote_plus(settings.kafka_password)}".encode())
    form = urlencode({"grant_type": "client_credentials"} | ({"scope": scope} if scope else {}))
    request = urllib.request.Request(url, form.encode(), {"Accept": "application/json"})
    request.add_unredirected_header("Authorization", f"Basic {login.decode()}")
    try:
        with urllib.request.urlopen(request, timeout=_WAIT_SECONDS) as answer:
            return msgspec.json.decode(answer.read(_LONGEST_ANSWER), type=_Grant, strict=False)
    except HTTPError as error:
        error.close()
        if error.code >= 500 or error.code in (408, 429):
            raise UnavailableError(f"{url} gave no token for Kafka (HTTP {error.code}); see its log") from None
        raise TidingsError(
            f"{url} refused {settings.kafka_username!r} a token (HTTP {error.code}); "
            "check --kafka-token-url, --kafka-username, TIDINGS_KAFKA_PASSWORD and --kafka-token-scope"
        ) from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise UnavailableError(f"cannot reach {url} for Kafka's token ({cause}); check --kafka-token-url") from None
    except msgspec.DecodeError:
        raise TidingsError(f"{url} did not answer with an access_token; check --kafka-token-url") from None


def _from_file(path: Path) -> _Grant:
    """Read for each connection, since another program replaces it."""
    try:
        return _Grant(path.read_text("utf-8-sig", "replace"), expires_in=0)
    except OSError as error:
        raise UnavailableError(f"cannot read {path} ({error.strerror}); check --kafka-token-file") from None


def _from_command(command: str) -> _Grant:
    try:
        output = subprocess.check_output(
            shlex.split(command), stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_WAIT_SECONDS
        )
    except (OSError, ValueError) as error:
        raise TidingsError(f"cannot run --kafka-token-command ({error}); correct it") from None
    except subprocess.SubprocessError as error:
        cause = f"status {error.returncode}" if isinstance(error, subprocess.CalledProcessError) else "no answer"
        raise UnavailableError(f"--kafka-token-command failed ({cause}); run it by hand to see why") from None
    return _Grant(output.decode(errors="replace"))
