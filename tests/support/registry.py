"""Schema registries to test against, and Avro records for them."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
import httpx
import pytest


class MockRegistry(ThreadingHTTPServer):
    """The part of Confluent's API that the tests use. While `fault` is a status and a body, they are every answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.fault, self.schemas, self.requests = f"http://127.0.0.1:{self.server_port}", None, {}, []
        self.is_answering = threading.Event()
        self.is_answering.set()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        self.server.is_answering.wait()
        found = self.server.schemas.get(self.path)
        self._answer(*self.server.fault or ((200, found) if found else (404, {"error_code": 40403})))

    def do_POST(self):
        schemas, body = self.server.schemas, json.loads(self.rfile.read(int(self.headers["content-length"])))
        number = len(schemas) + 1
        schemas[f"/schemas/ids/{number}"] = schemas[f"{self.path}/1"] = body
        self._answer(200, {"id": number})

    def _answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock_registry():
    with MockRegistry() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_answering.set()
        server.shutdown()


def record_schema(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def register(url, subject, schema, **more):
    body = json.dumps({"schema": json.dumps(schema)} | more)
    headers = {"content-type": "application/vnd.schemaregistry.v1+json"}
    return (
        httpx.post(f"{url}/subjects/{subject}/versions", content=body, headers=headers).raise_for_status().json()["id"]
    )


def framed(schema_id, schema, value):
    fastavro.schemaless_writer(data := io.BytesIO(), schema, value)
    return b"\0" + schema_id.to_bytes(4) + data.getvalue()
