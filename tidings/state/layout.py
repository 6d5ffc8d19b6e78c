"""The store's tables and fields. docs/architecture.md says which edits call for a new FORMAT and a migration."""

import os
from collections.abc import Iterable
from typing import TypeVar

import msgspec

FORMAT = 2
T = TypeVar("T")

META = "meta"  # the four fields below
FORMAT_FIELD = b"format"
SERVING = b"model"  # the id of the model that ranks; absent before the first
CONTROL_OFFSET = b"control"  # AppliedOffset: how much of the control topic the store has
ARTICLES_TOKEN = b"articles"  # changes whenever an article does
GUARDED = (FORMAT_FIELD, SERVING, CONTROL_OFFSET)

OFFSETS = "positions"  # by partition: AppliedOffset
READERS = "readers"  # by reader key: see readers.py
LEDGERS = "ledgers"  # by reader key: a token, then Ledger
ARTICLES = "articles"  # by id: a token, then StoredArticle
RETIRED = "retired"  # the same, of the little that is kept of an article that has left the catalogue
CHANGELOG = "changelog"  # by topic: Bookmark
BODIES = "bodies"  # by id: as much of the body as an encoder reads
VECTORS = "vectors"  # by id: the site's own embedding, in single precision
EMBEDDINGS = "embeddings:"  # and a model's id; by article id: EMBEDDING
PREPARING = "preparing"  # a field for each process that is loading the next model
CHECKPOINT = "checkpoint"  # see checkpoints.py
LOSSES = "losses"  # by partition: how many records Kafka dropped before they were applied
LEASES = "leases"  # by job: the holder's token, then the store's time at which the lease lapses

# Copies of the control topic, whose keys are "table/field".
ERASED = "erased"  # by reader key in hex: Cutoff
RULES = "rules"
PLACEMENTS = "placements"
EVER_PLACED = "ever-placed"  # by name: whether it was ever streamed, as an erasure must then reach its topic
EXPERIMENTS = "experiments"
OUTCOMES = "outcomes"  # by a stopped experiment's run: its groups of readers, as they were then
DAYS = "days"  # the results of finished days
CHANGES = "changes"  # what editors and operators have changed over HTTP
SETTINGS = "settings"
MODELS = "models"
MODEL_PARTS = "model-parts"
WANTED = "wanted"  # "model": the id that should serve, after those that were wanted before it
DECISIONS = "decisions"
DEMOTIONS = "demotions"  # by model id: the weighting that it ranks with, since it fell behind trending
SEEDS = "seeds"  # by model id: when a worker first started with it
CLOCK = "time"  # see clock.py
UPGRADE = "upgrade"  # see upgrade.py
CONTROL_TABLES = (
    ERASED,
    RULES,
    PLACEMENTS,
    EVER_PLACED,
    EXPERIMENTS,
    OUTCOMES,
    DAYS,
    CHANGES,
    SETTINGS,
    MODELS,
    MODEL_PARTS,
    WANTED,
    DECISIONS,
    DEMOTIONS,
    SEEDS,
    CLOCK,
    UPGRADE,
)

TOKEN_BYTES = 8  # new with every write, so that a writer can tell that a value is still the one that it read

pack = msgspec.msgpack.encode


def unpack(value: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(value, type=kind)


def new_token() -> bytes:
    return os.urandom(TOKEN_BYTES)


def tokens_of(values: Iterable[bytes | None]) -> list[bytes | None]:
    return [value and value[:TOKEN_BYTES] for value in values]
