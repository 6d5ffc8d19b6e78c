"""What interactions and the passing of time do to readers' records."""

from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.counters import EARLIER_READS, LOOK_BACK, VISIT_GAP
from tidings.engine.catalogue.factors import mixed
from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, Record, inline, kernel, step
from tidings.engine.kinds import DISLIKE, IMPRESSION, IS_BOUNCE, READ
from tidings.engine.readers import (
    ENTRY,
    ENTRY_BYTES,
    HEADER_BYTES,
    LABEL,
    LABEL_BYTES,
    MEMBER,
    MEMBER_BYTES,
    MOST_SHOWN,
    SHOWN,
    SHOWN_BYTES,
    dropped_of,
    entries_of,
    header_of,
    labels_of,
    note_dropped,
    shown_of,
)
from tidings.engine.settings import DAY, HOUR, MINUTE
from tidings.events import MAX_CONTEXT_LABELS

HUMAN_READS_PER_HOUR = 30
HUMAN_TURNOVER = 10 * MINUTE  # nobody looks at more than MOST_SHOWN articles in less time
WAIT_FOR_ARTICLE = DAY
CO_READS = 20  # how far back a read is paired with earlier ones
_LEAST_FILTER_BYTES = 32


class Retention(NamedTuple):
    horizon: float
    max_entries: int


@kernel
def update_records(
    data: Array,
    starts: Array,
    deltas: Array,
    by_reader: Array,
    delta_starts: Array,
    retention: Retention,
    tables: Tables,
    cluster_count: int,
) -> tuple[Array, Array]:
    """Enter each delta in its reader's record and complete it; then trim each history and recount its membership."""
    most_entries, filter_bytes = len(data) // ENTRY_BYTES + len(deltas), max(retention.max_entries, _LEAST_FILTER_BYTES)
    new_filters = min(len(starts), most_entries // retention.max_entries) * filter_bytes
    most_bytes = (
        len(starts) * (HEADER_BYTES + MAX_CONTEXT_LABELS * LABEL_BYTES)
        + (most_entries + 1) * (ENTRY_BYTES + MEMBER_BYTES)
        + new_filters
    )
    out, out_starts = np.empty(most_bytes, np.uint8), np.zeros(len(starts), np.int64)
    history, shown = np.empty(most_entries + 1, ENTRY), np.empty(MOST_SHOWN, SHOWN)
    labels = np.empty(MAX_CONTEXT_LABELS, LABEL)
    members, cluster_counts = np.empty(cluster_count, MEMBER), np.zeros(cluster_count, np.int32)
    for reader in range(len(starts) - 1):
        old = data[starts[reader] : starts[reader + 1]]
        floor, count, shown_count = header_of(old)["floor"], len(entries_of(old)), len(shown_of(old))
        _copy(old[HEADER_BYTES:], history.view(np.uint8), count * ENTRY_BYTES)
        _copy(old[HEADER_BYTES + count * ENTRY_BYTES :], shown.view(np.uint8), shown_count * SHOWN_BYTES)
        label_count = len(labels_of(old))
        _copy(labels_of(old).view(np.uint8), labels.view(np.uint8), label_count * LABEL_BYTES)
        for position in by_reader[delta_starts[reader] : delta_starts[reader + 1]]:
            label_count = _share_context(labels, label_count, deltas[position])
            if deltas[position]["after"] & IMPRESSION:
                shown_count = _show(shown, shown_count, deltas[position], tables)
            else:
                count = _enter(history, count, deltas[position], _entry_time(deltas[position], retention, tables))

        first = _expire(history, count, retention.horizon, tables)
        dropped = dropped_of(old)[: header_of(old)["dropped"] if floor >= retention.horizon else 0]
        if count - first > retention.max_entries:
            dropped = dropped.copy() if len(dropped) else np.zeros(filter_bytes, np.uint8)
            for entry in history[first : count - retention.max_entries]:
                note_dropped(dropped, entry["article"])
                floor = max(floor, entry["at"], np.uint32(max(0.0, retention.horizon + WAIT_FOR_ARTICLE)))
            first = count - retention.max_entries
        kept = history[first:count]
        member_count = _recount(kept, tables, cluster_counts, members)

        header = header_of(out[out_starts[reader] :])
        header["floor"], header["entries"] = floor if len(dropped) else 0, len(kept)
        header["shown"], header["labels"], header["dropped"] = shown_count, label_count, len(dropped)
        end = out_starts[reader] + HEADER_BYTES
        end += _copy(kept.view(np.uint8), out[end:], len(kept) * ENTRY_BYTES)
        end += _copy(shown.view(np.uint8), out[end:], shown_count * SHOWN_BYTES)
        end += _copy(labels.view(np.uint8), out[end:], label_count * LABEL_BYTES)
        end += _copy(dropped, out[end:], len(dropped))
        out_starts[reader + 1] = end + _copy(members.view(np.uint8), out[end:], member_count * MEMBER_BYTES)
    return out[: out_starts[-1]], out_starts


@step
def _copy(source: Array, target: Array, count: int) -> int:
    for position in range(count):  # several times quicker than Numba's slice assignment
        target[position] = source[position]
    return count


@inline
def _published(key: int, tables: Tables) -> float:
    row = find(tables.keys, key)
    return 0.0 if row == MISSING else float(tables.listings[row]["published"])


@inline
def _entry_time(delta: Record, retention: Retention, tables: Tables) -> np.uint32:
    """A read that is past retention may only have a wrong date, so it waits a while if its article is unknown."""
    is_waiting = delta["at"] < retention.horizon and not _published(delta["article"], tables)
    return np.uint32(retention.horizon + WAIT_FOR_ARTICLE) if is_waiting else _whole_seconds(delta, tables)


@inline
def _refreshed(key: int, tables: Tables) -> float:
    row = find(tables.keys, key)
    return 0.0 if row == MISSING else float(tables.listings[row]["refreshed"])


@inline
def _whole_seconds(delta: Record, tables: Tables) -> np.uint32:
    """Rounded down, unless that would put it before the article's last refresh."""
    refreshed = _refreshed(delta["article"], tables)
    return np.uint32(max(delta["at"], np.ceil(refreshed)) if refreshed <= delta["at"] else delta["at"])


@step
def _expire(history: Array, count: int, horizon: float, tables: Tables) -> int:
    """Returns where the history now starts. Whatever its date, a read stays while its article can be recommended."""
    first = 0
    while first < count and history[first]["at"] < horizon:
        first += 1
    for place in range(first - 1, -1, -1):
        if _published(history[place]["article"], tables) > horizon:
            first -= 1
            history[first] = history[place]
    return first


@step
def _enter(history: Array, count: int, delta: Record, at: np.uint32) -> int:
    """Keep one entry per article, at the time of the reader's latest interaction with it."""
    place = count - 1
    while place >= 0 and history[place]["article"] != delta["article"]:
        place -= 1
    if place < 0:
        place, count = count, count + 1
    else:
        delta["before"], at = history[place]["kinds"], max(at, history[place]["at"])
        delta["after"] |= delta["before"]
    while place + 1 < count and history[place + 1]["at"] <= at:
        history[place] = history[place + 1]
        place += 1
    while place > 0 and history[place - 1]["at"] > at:
        history[place] = history[place - 1]
        place -= 1
    history[place]["article"], history[place]["at"], history[place]["kinds"] = delta["article"], at, delta["after"]

    for distance in range(min(LOOK_BACK, place)):
        earlier = history[place - 1 - distance]
        delta["previous"][distance] = earlier["article"] if earlier["kinds"] & READ else 0
    for draw in range(min(EARLIER_READS, place - LOOK_BACK)):
        reach = min(place, CO_READS) - LOOK_BACK
        earlier = history[place - 1 - LOOK_BACK - mixed(delta["article"], draw + int(at)) % reach]
        delta["earlier"][draw] = earlier["article"] if earlier["kinds"] & READ else 0
    delta["opens_visit"] = place == 0 or at > history[place - 1]["at"] + VISIT_GAP
    delta["trust"] = 1.0
    if place >= HUMAN_READS_PER_HOUR:
        # Whoever reads faster than a person can says less and less about what is popular.
        took = np.float64(at) - history[place - HUMAN_READS_PER_HOUR]["at"]
        delta["trust"] = min(1.0, (took + 1) / HOUR)
    return count


@step
def _show(shown: Array, count: int, delta: Record, tables: Tables) -> int:
    """Keep one row per article. Only its first impression counts, and none of a reader faster than a person."""
    place, times = count - 1, 0
    while place >= 0 and shown[place]["article"] != delta["article"]:
        place -= 1
    if place >= 0:
        is_refreshed = shown[place]["at"] < _refreshed(delta["article"], tables) <= delta["at"]
        times, delta["is_repeat"] = 0 if is_refreshed else shown[place]["times"], True
    elif count == MOST_SHOWN:
        place, delta["is_repeat"] = 0, abs(delta["at"] - shown[0]["at"]) < HUMAN_TURNOVER
    else:
        place, count = count, count + 1
    for later in range(place + 1, count):
        shown[later - 1] = shown[later]
    latest = shown[count - 1]
    latest["article"], latest["at"], latest["times"] = (
        delta["article"],
        _whole_seconds(delta, tables),
        min(times + 1, 255),
    )
    return count


@inline
def _share_context(labels: Array, count: int, delta: Record) -> int:
    """The interaction's context becomes the reader's. If it has none, it gets the reader's."""
    if not delta["context"][0]:
        for place in range(count):
            delta["context"][place] = labels[place]["hash"]
        return count
    count = 0
    for label in delta["context"]:
        if label:
            labels[count]["hash"], count = label, count + 1
    return count


@inline
def _shows_interest(kinds: int) -> bool:
    return bool(kinds & READ and not kinds & DISLIKE and not IS_BOUNCE[kinds])


@step
def _recount(entries: Array, tables: Tables, cluster_counts: Array, members: Array) -> int:
    """Counting afresh is what makes late articles, edited articles and a new model come out right."""
    member_count, clusters = 0, tables.clusters
    for entry in entries:
        row = find(tables.keys, entry["article"])
        if row != MISSING and _shows_interest(entry["kinds"]) and clusters[row] >= 0:
            if cluster_counts[clusters[row]] == 0:
                members[member_count]["cluster"] = clusters[row]
                member_count += 1
            cluster_counts[clusters[row]] += 1
    for member in members[:member_count]:
        member["count"], cluster_counts[member["cluster"]] = cluster_counts[member["cluster"]], 0
    return member_count
