"""What every long-running command has: structured logs, and health, readiness and metrics over HTTP."""

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from tidings.errors import TidingsError
from tidings.settings import Settings
from tidings.terminal import printable

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class LogSettings(Settings, frozen=True, kw_only=True):
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Meta(description="The least to log.")] = "info"
    log_format: Annotated[
        Literal["auto", "json", "text"], Meta(description="auto is text in a terminal, and JSON Lines elsewhere.")
    ] = "auto"


class StatusSettings(Settings, frozen=True, kw_only=True):
    status_host: Annotated[str, Meta(description="Where /healthz, /readyz and /metrics listen.")] = "127.0.0.1"
    status_port: Annotated[int, Meta(ge=0, le=65_535, description="Their port; 0 serves none.")] = 0


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        extras = {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        trace = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        level, message = record.levelname.lower(), record.getMessage()
        if self._as_json:
            line = {"at": at, "level": level, "logger": record.name, "message": message} | extras | trace
            return msgspec.json.encode(line, enc_hook=str).decode()
        words = [at, level, message, *(f"{name}={value}" for name, value in extras.items())]
        return "\n".join([printable(" ".join(words)), *trace.values()])


def start_logging(settings: LogSettings) -> None:
    handler = logging.StreamHandler()
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for ours in ("tidings", "offline", "streams"):
        logging.getLogger(ours).setLevel(settings.log_level.upper())
    for chatty in ("aiokafka", "kafka"):  # they log every retry; we say once what is wrong
        logging.getLogger(chatty).setLevel(logging.INFO if settings.log_level == "debug" else logging.CRITICAL)
    logging.getLogger("asyncio").addFilter(_is_not_from_kafka)


def _is_not_from_kafka(record: logging.LogRecord) -> bool:
    """A request that aiokafka goes on with, after we gave it up, fails with nobody waiting."""
    return not (record.exc_info and type(record.exc_info[1]).__module__ == "aiokafka.errors")


@contextlib.contextmanager
def serving_status(
    settings: StatusSettings, is_healthy: Callable[[], bool], is_ready: Callable[[], bool]
) -> Iterator[None]:
    """From a thread, so that it answers while the event loop is busy."""
    if not settings.status_port:
        yield
        return
    from http.server import ThreadingHTTPServer

    from prometheus_client import REGISTRY, Gauge, MetricsHandler

    class Handler(MetricsHandler):
        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            check = {"/healthz": is_healthy, "/readyz": is_ready}.get(path)
            if path == "/metrics":
                super().do_GET()
            elif check is None:
                self.send_error(404)
            else:
                self.send_response(200 if check() else 503)
                self.send_header("Content-Length", "0")
                self.end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            """Probes would drown the log."""

    try:
        server = ThreadingHTTPServer((settings.status_host, settings.status_port), Handler)
    except OSError as error:
        raise TidingsError(f"cannot listen on port {settings.status_port} ({error}); change --status-port") from None
    (ready := Gauge("tidings_ready", "1 while /readyz answers 200.")).set_function(is_ready)
    with server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.2}, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            REGISTRY.unregister(ready)
