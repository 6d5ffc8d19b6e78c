"""What is kept where in the store. Changing it, or the engine's records, calls for a new FORMAT and a migration."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import msgspec
import numpy as np
from msgspec import Struct
from xxhash import xxh3_64_digest, xxh3_128_digest

from tidings.brokers.broker import Partition
from tidings.engine.clock import Clock
from tidings.errors import TidingsError
from tidings.events import Article
from tidings.models import DIMENSIONS, Embeddings
from tidings.rules import Rule
from tidings.stores.store import Change, ConflictError, Store, get

FORMAT = b"1"
T = TypeVar("T")

META = "meta"  # the four fields below
FORMAT_FIELD = b"format"
SERVING = b"model"  # the id of the model that ranks; absent before the first
CONTROL_POSITION = b"control"
ARTICLES_TOKEN = b"articles"  # changes whenever an article does
GUARDED = (FORMAT_FIELD, SERVING, CONTROL_POSITION)

POSITIONS = "positions"  # by partition: Position
READERS = "readers"  # by reader key: a token, then the engine's record
ARTICLES = "articles"  # by id: a token, then StoredArticle
BODIES = "bodies"  # by id: as much of the body as an encoder reads
CHECKPOINT = "checkpoint"  # see checkpoints.py
LOSSES = "losses"  # by partition: how many records Kafka dropped before they were applied

# Copies of the control topic, whose keys are "table/field".
ERASED = "erased"  # by reader key in hex: Erasure
RULES = "rules"
MODELS = "models"
MODEL_PARTS = "model-parts"
WANTED = "wanted"  # "model": the id that should serve, and those before it
DECISIONS = "decisions"
CONTROL_TABLES = (ERASED, RULES, MODELS, MODEL_PARTS, WANTED, DECISIONS)

TOKEN_BYTES = 8  # new with every write, so that a writer can tell that a value is still the one that it read
EMBEDDING = np.dtype([("text", "V8"), ("cluster", "<i4"), ("centrality", "<f4"), ("vector", "<f4", DIMENSIONS)])


def embeddings_table(model_id: str) -> str:
    """By article id: EMBEDDING, with a digest of the text that it was made from."""
    return f"embeddings:{model_id}"


class Position(Struct, frozen=True, omit_defaults=True):
    """Records before `applied` are counted, and the lists for those before `sent` are confirmed."""

    topic_id: str
    applied: int
    sent: int
    refused: dict[int, str] = {}
    """By offset, the causes of dead letters that may be unsent, and that decoding the record again would not find."""


class StoredArticle(Struct, gc=False):
    article: Article
    text: bytes
    stamps: dict[str, int]
    """For each field, the timestamp of the record that set it."""


class Erasure(Struct):
    """The reader's records before these offsets, one for each interaction partition, are to be passed over."""

    topic_id: str
    ends: list[int]

    def covers(self, topic_id: str, partition: int, offset: int) -> bool:
        return topic_id == self.topic_id and partition < len(self.ends) and offset < self.ends[partition]


class Traffic(Struct, omit_defaults=True):
    """What one batch held, for dashboards."""

    articles: int = 0
    interactions: int = 0
    dead_letters: int = 0
    delay: float = 0
    """Seconds that its oldest record had waited."""
    lag: dict[str, int] = {}
    """Records still to read, by partition."""
    feedback: dict[str, tuple[int, int]] = {}
    """Impressions and reads that named a list, by the model that made it."""


class Entry(Struct, omit_defaults=True):
    """One step of the journal. The catalogue in every process is the last checkpoint plus the entries after it."""

    clock: Clock | None = None
    article_ids: list[str] = []
    deltas: bytes = msgspec.field(default=b"", name="tallies")
    user_ids: list[str] = []
    """The readers who are being sent a list for what they did."""
    pushed: list[str] = []
    """The readers who may be sent one for another reason."""
    sender: bytes = b""
    """The worker that sends these lists."""
    is_rebuild: bool = False
    """Whether it applies records that the store once had, and lost."""
    deleted: list[str] = []
    """Articles past retention that have left the store."""
    erased: list[bytes] = []
    control: list[str] = []
    """The control tables that changed, or META for its guarded fields."""
    traffic: Traffic | None = None


pack = msgspec.msgpack.encode


def unpack(value: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(value, type=kind)


def new_token() -> bytes:
    return os.urandom(TOKEN_BYTES)


def tokens_of(values: Iterable[bytes | None]) -> list[bytes | None]:
    return [value and value[:TOKEN_BYTES] for value in values]


def without_tokens(values: Iterable[bytes | None]) -> list[bytes | None]:
    return [value and value[TOKEN_BYTES:] for value in values]


def stored_article(value: bytes) -> StoredArticle:
    return unpack(value[TOKEN_BYTES:], StoredArticle)


def reader_keys(user_ids: Iterable[str]) -> list[bytes]:
    """Digests, so that a long id costs no more than a short one and an erasure need not keep the id."""
    return list(map(xxh3_128_digest, map(str.encode, user_ids)))


def unpack_erasures(fields: Mapping[bytes, bytes | None]) -> dict[bytes, Erasure]:
    return {
        bytes.fromhex(name.decode()): msgspec.json.decode(value, type=Erasure)
        for name, value in fields.items()
        if value
    }


def unpack_rules(values: Iterable[bytes]) -> list[Rule]:
    return [msgspec.json.decode(value, type=Rule) for value in values]


def partition_name(partition: Partition) -> str:
    return f"{partition.topic.value}/{partition.number}"


def text_digest(text: str) -> bytes:
    return xxh3_64_digest(text.encode())


def pack_embeddings(texts: Sequence[str], embeddings: Embeddings) -> list[bytes]:
    rows = np.zeros(len(texts), EMBEDDING)
    rows["text"] = np.frombuffer(b"".join(map(text_digest, texts)), "V8")
    rows["vector"], rows["cluster"], rows["centrality"] = embeddings
    return [row.tobytes() for row in rows]


def unpack_embeddings(values: Iterable[bytes | None]) -> Embeddings:
    (blank,) = pack_embeddings([""], Embeddings.blank(1))
    rows = np.frombuffer(b"".join(value or blank for value in values), EMBEDDING)
    return Embeddings(rows["vector"], rows["cluster"], rows["centrality"])


async def check_format(store: Store, create: bool = False) -> None:
    found = await get(store, META, FORMAT_FIELD)
    if found is None and create:
        try:
            entry = pack(Entry(control=[META]))
            await store.commit(Change({META: {FORMAT_FIELD: None}}, {META: {FORMAT_FIELD: FORMAT}}, entry=entry))
        except ConflictError:
            await check_format(store)
    elif found not in (None, FORMAT):
        raise TidingsError(
            f"Redis holds Tidings state of format {found.decode(errors='replace')}, and this release reads format "
            f"{FORMAT.decode()}; it was left untouched. Use the release that wrote it, or another --namespace"
        )
