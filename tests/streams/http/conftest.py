"""`site` is a worker and a server as real processes on Kafka and Redis; `embedded` runs the same on a thread.

Every answer that a test gets through `Api` is also checked against the server's OpenAPI document.
"""

import asyncio
import contextlib
import os
import random
import re
import subprocess
import sys
import threading
import time
import uuid
from urllib.parse import quote

import httpx
import jsonschema
import pytest

from offline.settings import TrainSettings
from offline.training import train
from streams.demo.stage import running_stage
from streams.http.server import Server, bind, url_of
from streams.http.serving.metrics import RequestMetrics
from streams.http.settings import ServerSettings
from streams.http.state.service import Service
from streams.services import free_port
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import KafkaSettings
from tidings.events import Article
from tidings.state.settings import SharedSettings

SUBJECTS = {
    "sea": "ferry harbour sailor anchor tide captain vessel lighthouse cargo dock trawler coast",
    "ball": "striker goalkeeper penalty league referee stadium coach tackle trophy midfield derby winger",
    "cash": "inflation mortgage dividend banker budget pension shares deficit lender tariff bonds audit",
}


def stories(each):
    rng = random.Random(0)
    return [
        {"article_id": f"{name}{number}", "title": " ".join(rng.sample(words.split(), 5)), "section": name}
        | {"tags": ["odd" if number % 2 else "even"]}
        for number in range(each)
        for name, words in SUBJECTS.items()
    ]


def until(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Api(httpx.Client):
    until = staticmethod(until)

    def __init__(self, url):
        super().__init__(base_url=url, timeout=30, trust_env=False)
        self.url, self.document = url, None
        self.document = self.get("/openapi.json").json()

    def request(self, method, url, **options):
        response = super().request(method, url, **options)
        path = response.request.url.raw_path.decode().partition("?")[0]
        for template, operations in (self.document or {"paths": {}})["paths"].items():
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path) and method.lower() in operations:
                self._check(operations[method.lower()], response, options.get("json"))
        return response

    def _check(self, operation, response, sent):
        content = operation["responses"][str(response.status_code)].get("content", {})
        media_type = response.headers.get("content-type", "").partition(";")[0]
        assert media_type in content or "*/*" in content or not (content or response.content)
        if schema := content.get(media_type, {}).get("schema"):
            self.validator(schema).validate(response.json())
        if response.is_success and sent is not None:
            self.validator(operation["requestBody"]["content"]["application/json"]["schema"]).validate(sent)

    def validator(self, schema):
        return jsonschema.Draft202012Validator(schema | {"components": self.document["components"]})

    def ids(self, path, **params):
        return [item["article_id"] for item in self.get(path, params=params).raise_for_status().json()["items"]]

    def list_of(self, user_id, **params):
        return self.ids(f"/v1/users/{quote(user_id, safe='')}/recommendations", **params)

    def article(self, article_id):
        return self.get(f"/v1/articles/{quote(article_id, safe='')}")

    def publish(self, *articles):
        assert self.post("/v1/articles", json=list(articles)).json() == {"accepted": len(articles)}
        for article in articles:
            until(lambda: self.article(str(article["article_id"])).is_success)  # noqa: B023

    def interests(self, user_id):
        return self.get(f"/v1/users/{quote(user_id, safe='')}/interests").json()

    def read_as(self, user_id, *article_ids):
        self.post("/v1/interactions", json=[{"user_id": user_id, "article_id": each} for each in article_ids])
        until(lambda: self.interests(user_id)["reads"] >= len(article_ids))


@pytest.fixture(scope="session")
def model():
    articles = [Article(story["article_id"], story["title"], 1.7e9) for story in stories(30)]
    return train(articles, TrainSettings(encoder="ngrams", cluster_count=3))


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """`with running(env, "worker") as process`. Its stderr is in the file `process.log`."""

    @contextlib.contextmanager
    def run(env, *arguments):
        log = tmp_path_factory.mktemp("process") / "log"
        with log.open("w") as file:
            process = subprocess.Popen([sys.executable, "-m", "tidings", *map(str, arguments)], env=env, stderr=file)
        process.log = log
        with process:
            try:
                yield process
            finally:
                process.terminate()

    return run


@pytest.fixture(scope="session")
def serving(running):
    """`with serving(env, *flags) as api`: `tidings serve`, once it is ready."""

    @contextlib.contextmanager
    def serve(env, *flags):
        def is_ready():
            assert process.poll() is None, process.log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return httpx.get(f"{url}/readyz", trust_env=False).is_success

        url = f"http://127.0.0.1:{(port := free_port())}"
        with running(env, "serve", "--port", port, *flags) as process:
            until(is_ready, 180)
            with contextlib.closing(Api(url)) as api:
                api.process = process
                yield api

    return serve


@pytest.fixture(scope="package")
def site(kafka_address, redis_url, model, running, serving, tmp_path_factory):
    """Shared, with 30 articles on each subject. Tests keep to their own readers, and leave no rule behind."""
    kafka = KafkaSettings(kafka=kafka_address, namespace=f"test-{uuid.uuid4().hex[:12]}")
    env = os.environ | {"TIDINGS_KAFKA": kafka_address, "TIDINGS_REDIS": redis_url}
    env |= {"TIDINGS_NAMESPACE": kafka.namespace, "TIDINGS_PARTITIONS": "2"}
    model.save(folder := tmp_path_factory.mktemp("model") / "model")
    with running(env, "worker", "--model", folder), serving(env) as api:
        api.env, api.kafka = env, kafka
        api.publish(*stories(30))
        yield api
    with admin_client(kafka) as admin:
        admin.delete_topics([name for name in admin.list_topics() if name.startswith(kafka.namespace)])


@pytest.fixture
def embedded(model):
    """`embedded(**server_settings)` is an empty site of one's own. `api.call(coroutine)` runs on its loop."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def serve(server_settings, listener, started):
        async with running_stage(model) as stage:
            service = Service(stage.control, SharedSettings(), RequestMetrics())
            started.append((server := Server(service, server_settings), stage))
            await server.run_on(listener)

    def start(**settings):
        server_settings, started = ServerSettings(port=0, **settings), []
        listener = stack.enter_context(bind(server_settings))
        task = asyncio.run_coroutine_threadsafe(serve(server_settings, listener, started), loop)
        until(lambda: (started and started[0][0].started) or (task.done() and task.result()))
        ((server, stage),) = started
        stack.callback(task.result, 30)
        stack.callback(setattr, server, "should_exit", True)
        api = Api(url_of(listener))
        stack.callback(api.close)
        api.stage, api.stories = stage, stories
        api.call = lambda coroutine: asyncio.run_coroutine_threadsafe(coroutine, loop).result(30)
        return api

    with contextlib.ExitStack() as stack:
        stack.callback(loop.close)
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)
        yield start
