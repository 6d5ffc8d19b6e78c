"""The console's files. They hold no data, so they need no key: the console asks for one when the API does."""

from importlib.resources import files
from pathlib import PurePath
from typing import Annotated

from streams.http.serving.access import Role
from streams.http.serving.endpoints import Reply, endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.service import Service

_MEDIA_TYPES = {".html": b"text/html", ".css": b"text/css", ".js": b"text/javascript", ".svg": b"image/svg+xml"}
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"referrer-policy", b"same-origin"),
]
_FILES = {
    file.name: Reply(file.read_bytes(), media_type + b"; charset=utf-8", 200, _HEADERS)
    for file in files("streams.http").joinpath("console").iterdir()
    if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
}


@endpoint("GET", "/", Role.ANYONE)
async def console(service: Service) -> Annotated[Reply, "text/html"]:
    """The console."""
    return _FILES["index.html"]


@endpoint("GET", "/console/{name}", Role.ANYONE, errors={404: "There is no such file."})
async def console_file(service: Service, name: str) -> Annotated[Reply, "*/*"]:
    """One of the console's scripts, styles and images."""
    if name not in _FILES:
        raise ProblemError(404, "the console has no such file")
    return _FILES[name]
