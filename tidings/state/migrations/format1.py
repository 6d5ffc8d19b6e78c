"""The arrays that format 1 stored without describing them, with today's names for their fields. Never edit these."""

from tidings.state.arrays import Schema

# The engine's record was this, then its entries, then its members. The members have not changed.
READER_HEADER: Schema = (("floor", "<u4", ()), ("model", "<u4", ()), ("entries", "<u2", ()))
READER_ENTRY: Schema = (("article", "<i8", ()), ("at", "<u4", ()), ("kinds", "|u1", ()))

COUNTER_DELTA: Schema = (
    ("article", "<i8", ()),
    ("at", "<f8", ()),
    ("previous", "<i8", (3,)),
    ("trust", "<f4", ()),
    *((name, "|u1", ()) for name in ("before", "after", "opens_visit")),
)

# A checkpoint held these two, end to end, with a row of each for every article.
CHECKPOINT_TABLES: dict[str, Schema] = {
    "counters": (
        ("key", "<i8", ()),
        *((name, "<f8", ()) for name in ("first_seen", "last_seen", "last_read")),
        ("decayed_reads", "<f8", (5,)),
        *((name, "<f8", ()) for name in ("decayed_openings", "decayed_shown", "decayed_clicked")),
        *((name, "<i8", ()) for name in ("reads", "authors", "dislikes", "shown", "clicked")),
    ),
    "read_next": (("at", "<f8", ()), ("rows", "<i4", (32,)), ("weights", "<f4", (32,))),
}
