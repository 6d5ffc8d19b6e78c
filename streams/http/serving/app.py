"""The ASGI application: Litestar routes a request, and `_handler` takes it through its endpoint."""

import logging
from time import perf_counter
from typing import Any

import msgspec
from litestar import Litestar, Request, Response
from litestar.exceptions import HTTPException, InternalServerException
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Receive, Scope, Send

from streams.http.api.routes import ENDPOINTS
from streams.http.serving.access import Access, Role
from streams.http.serving.endpoints import JSON, PROBLEM_JSON, Endpoint, Reply
from streams.http.serving.inputs import MAX_BODY_BYTES, MAX_PUBLIC_BYTES, body_as, path_id, query_as, records_in
from streams.http.serving.problems import ProblemError, invalid
from streams.http.state.service import Service
from tidings.errors import BadEventError, TidingsError

_ERROR_HEADERS = {401: [(b"www-authenticate", b"Bearer")], 429: [(b"retry-after", b"1")], 503: [(b"retry-after", b"1")]}
_ROUTING_CAUSES = {404: "there is nothing at this path; in an id, write / as %2F", 405: "this path takes other methods"}
log = logging.getLogger(__name__)


def make_app(service: Service, access: Access) -> ASGIApp:
    app = Litestar(
        [_handler(each, service, access) for each in ENDPOINTS],
        exception_handlers={HTTPException: _routing_problem},
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )

    async def routed_undecoded(scope: Scope, receive: Receive, send: Send) -> None:
        scope["path"] = scope["raw_path"].decode()  # or the %2F in an id would end it
        await app(scope, receive, send)

    return routed_undecoded


def _handler(endpoint: Endpoint, service: Service, access: Access) -> HTTPRouteHandler:
    function, role, status = endpoint.function, endpoint.role, endpoint.status
    query, body, takes_records = endpoint.types.get("query"), endpoint.types.get("body"), "records" in endpoint.types
    encode, record = msgspec.json.Encoder().encode, service.metrics.recorder(endpoint.name)

    async def handle(request: Request[Any, Any, Any]) -> ASGIApp:
        started, scope = perf_counter(), request.scope
        try:
            admitted = _admitted(scope, endpoint, access)
            arguments = admitted | {name: path_id(name, value) for name, value in scope["path_params"].items()}
            if query:
                arguments["query"] = query_as(query, scope["query_string"])
            elif body:
                arguments["body"] = body_as(body, await _body_of(request, role))
            elif takes_records:
                arguments["records"] = records_in(await _body_of(request, role))
            result = await function(service, **arguments)
            reply = result if type(result) is Reply else Reply(b"" if result is None else encode(result), JSON, status)
        except Exception as error:
            problem = _as_problem(error, endpoint).problem
            reply = Reply(encode(problem), PROBLEM_JSON, problem.status, _ERROR_HEADERS.get(problem.status, ()))
        if role is Role.PUBLIC:
            reply.headers = [*reply.headers, *access.public.cors_headers(dict(scope["headers"]).get(b"origin", b""))]
        record(reply.status, perf_counter() - started)
        return reply

    methods: Any = ["GET", "HEAD"] if endpoint.method == "GET" else [endpoint.method]
    return HTTPRouteHandler(endpoint.path.replace("}", ":str}"), http_method=methods, status_code=200)(handle)


def _admitted(scope: Scope, endpoint: Endpoint, access: Access) -> dict[str, Any]:
    """Refuses a request, or gives the arguments that say who is asking."""
    headers = dict(scope["headers"])
    if endpoint.role is not Role.PUBLIC:
        caller = access.check(headers, endpoint.role, endpoint.also)
        return {"caller": caller} if "caller" in endpoint.types else {}
    forwarded_for = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
    access.public.check(headers.get(b"origin", b""), scope["query_string"], (scope["client"] or [""])[0], forwarded_for)
    if not headers.get(b"content-length", b"").isdigit() or int(headers[b"content-length"]) > MAX_PUBLIC_BYTES:
        raise ProblemError(413, f"the body needs a Content-Length, of at most {MAX_PUBLIC_BYTES:,} bytes")
    return {"public": access.public}


async def _body_of(request: Request[Any, Any, Any], role: Role) -> bytes:
    if request.scope["query_string"] and role is not Role.PUBLIC:
        raise ProblemError(400, "this endpoint takes its options in the JSON body, and none in the query")
    if request.headers.get("content-encoding", "identity") != "identity":
        raise ProblemError(415, "the body must not be compressed")
    try:
        return await request.body()
    except InternalServerException:
        raise ProblemError(400, "the connection closed before the body ended") from None
    except HTTPException:
        raise ProblemError(413, f"the body is over {MAX_BODY_BYTES:,} bytes; send it in parts") from None


def _as_problem(error: Exception, endpoint: Endpoint) -> ProblemError:
    if isinstance(error, ProblemError):
        return error
    if isinstance(error, BadEventError):
        return invalid(error)
    if isinstance(error, TidingsError):
        return ProblemError(503, str(error))
    log.error("a request failed", exc_info=error, extra={"endpoint": endpoint.name})
    return ProblemError(500, "the server failed; its log has the cause")


def _routing_problem(_: Request[Any, Any, Any], error: HTTPException) -> Response[Any]:
    problem = ProblemError(error.status_code, _ROUTING_CAUSES.get(error.status_code, error.detail)).problem
    return Response(problem, media_type=PROBLEM_JSON.decode(), status_code=problem.status, headers=error.headers)
