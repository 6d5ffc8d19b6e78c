"""What a release really stored, and what it answered from that: `python released.py FORMAT`.

It drives whichever `tidings` is on the PATH through commands and HTTP, and imports none of it. A released format's
fixture is never written again: it is what later releases must still open.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import msgspec
import pyzstd
import redis
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

THEN = 1_630_000_000
SETTINGS = {"retention_days": 36_500}  # the replay's clock goes on with the wall's, for as long as the fixture is used
READERS = ["ada", "eve", *(f"u{number}" for number in range(8))]
SUBJECTS = [
    "match goal league striker referee stadium keeper derby trophy coach",
    "senate ballot minister campaign coalition treaty veto cabinet mayor reform",
    "shares profit inflation merger bond dividend market lender revenue tariff",
    "galaxy vaccine genome telescope fossil enzyme climate neutron orbit microbe",
]
_TOPICS = ("article-published", "user-interaction", "control")
_PREFIX = "{tidings}:"


class Released(msgspec.Struct):
    hashes: dict[str, dict[bytes, bytes]]
    journal: list[tuple[bytes, dict[bytes, bytes]]]
    topic_ids: dict[str, str]
    records: dict[str, list[tuple[int, bytes | None, bytes | None]]]
    """By topic, which has one partition: timestamp, key and value."""
    answers: dict


def load(number):
    return msgspec.msgpack.decode(pyzstd.decompress(_path(number).read_bytes()), type=Released)


def history(start=THEN):
    """Sixty articles ten minutes apart, and readers who keep to one subject."""
    rng = random.Random(0)
    for number in range(60):
        at, words = start + 600 * number, SUBJECTS[number % 4].split()
        fields = {"title": " ".join(rng.sample(words, 5)), "body": " ".join(rng.sample(words, 8)), "tags": words[:1]}
        yield {"type": "article", "article_id": f"a{number}", "published_at": at, "section": f"s{number % 4}"} | fields
        for second in range(1, 31):
            read = rng.randrange(max(0, number - 16), number + 1)
            reader = f"u{4 * rng.randrange(60) + read % 4}"
            yield {"type": "interaction", "user_id": reader, "article_id": f"a{read}", "at": at + second}


def stock(run, http, folder, start=THEN):
    """A deployment's life so far. Its worker and its server are running."""
    end, log = start + 60 * 600, folder / "log.jsonl"
    log.write_text("".join(json.dumps(event) + "\n" for event in history(start)))
    for clusters in (3, 4):
        options = ("--encoder", "lda", "--topic-count", 4, "--cluster-count", clusters)
        run("train", log, "--out", folder / f"model{clusters}", *options)
        run("models", "publish", folder / f"model{clusters}", "--activate")
    run("replay", log)

    def post(path, *bodies):
        for body in bodies:
            http.post(f"/v1/{path}", json=body).raise_for_status()
        time.sleep(3)

    post("interactions", [{"user_id": name, "article_id": "a50", "at": end} for name in ("ada", "eve")])
    rules = [("block", "article_id", "a59"), ("pin", "article_id", "a40"), ("boost", "section", "s1")]
    post("rules", *({"action": action, target: name, "until": 4e9} for action, target, name in rules))
    run("forget", "eve")
    time.sleep(12)  # an erasure brings a checkpoint; what follows is in the journal alone
    post("articles", {"article_id": "a58", "withdrawn": True}, {"article_id": "a56", "expires_at": end - 1})
    producer = KafkaProducer(bootstrap_servers=run.kafka)
    producer.send(run.prefix + "article-published", None, key=b"a57").get(30)
    producer.close()
    kinds = {"like": "a51", "impression": "a52", "dislike": "a53"}
    post("interactions", [{"user_id": "ada", "article_id": kinds[kind], "kind": kind, "at": end + 9} for kind in kinds])


def answers(run, http):
    articles = [f"a{number}" for number in range(60)]
    return {
        "readers": list(map(json.loads, run("inspect", "reader", *READERS).splitlines())),
        "articles": list(map(json.loads, run("inspect", "article", *articles).splitlines())),
        "models": json.loads(run("models", "list", "--json")),
        "rules": http.get("/v1/rules").json()["rules"],
        "lists": [http.get(f"/v1/users/{name}/recommendations").json() for name in READERS],
    }


class Commands:
    def __init__(self, env, program=("tidings",), cwd=None):
        self.kafka, self._program, self._options = env["TIDINGS_KAFKA"], program, {"env": env, "cwd": cwd, "text": True}
        self.prefix = f"{env['TIDINGS_NAMESPACE']}." if env.get("TIDINGS_NAMESPACE") else ""

    def __call__(self, *arguments):
        return subprocess.check_output([*self._program, *map(str, arguments)], **self._options)

    def start(self, *arguments, **options):
        return subprocess.Popen([*self._program, *map(str, arguments)], **self._options, **options)


def wait_until_ready(port):
    for _ in range(600):
        try:
            return httpx.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.5)
    raise TimeoutError


def _path(number):
    return Path(__file__).with_name(f"format-{number}.msgpack.zst")


def _records(topic):
    with KafkaConsumer(bootstrap_servers=os.environ["TIDINGS_KAFKA"], auto_offset_reset="earliest") as consumer:
        consumer.assign([partition := TopicPartition(topic, 0)])
        end, records = consumer.end_offsets([partition])[partition], []
        while len(records) < end:
            records += consumer.poll(100).get(partition, [])
    return [(record.timestamp, record.key, record.value) for record in records]


def main(number):
    """Run it under `tidings services`."""
    variables = {f"TIDINGS_{name.upper()}": str(value) for name, value in (SETTINGS | {"partitions": 1}).items()}
    run = Commands(os.environ | variables)
    processes = [run.start("worker", "--status-port", 8701), run.start("serve", "--port", 8700)]
    try:
        wait_until_ready(8701), wait_until_ready(8700)
        with httpx.Client(base_url="http://127.0.0.1:8700", trust_env=False) as http:
            with tempfile.TemporaryDirectory() as folder:
                stock(run, http, Path(folder))
            answered = answers(run, http)
    finally:
        for process in processes:
            process.terminate()
            process.wait()
    client = redis.Redis.from_url(os.environ["TIDINGS_REDIS"])
    hashes = {key.decode().removeprefix(_PREFIX): client.hgetall(key) for key in client.scan_iter(_type="hash")}
    described = KafkaAdminClient(bootstrap_servers=run.kafka).describe_topics(list(_TOPICS))
    topic_ids = {topic["name"]: str(topic["topic_id"]) for topic in described}
    records = {topic: _records(topic) for topic in _TOPICS}
    released = Released(hashes, client.xrange(f"{_PREFIX}journal"), topic_ids, records, answered)
    _path(number).write_bytes(pyzstd.compress(msgspec.msgpack.encode(released), 19))


if __name__ == "__main__":
    main(sys.argv[1])
