"""`tidings batch`"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.events import MAX_LIST_LENGTH
from tidings.stores.settings import RedisSettings
from tidings.terminal import printable

if TYPE_CHECKING:
    from tidings.state.control import Control


@click.command("batch")
@click.option("--placement", metavar="NAME", help="The kind of list. By default, the plain one.")
@click.option(
    "--readers",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file with an id on each line, or a CSV file with a user_id column. By default, every reader in Redis.",
)
@click.option("--encoding", default="utf-8", show_default=True, help="Of that file.")
@click.option("-n", type=click.IntRange(1, MAX_LIST_LENGTH), help="Items in each list, in place of the placement's.")
@click.option(
    "--explore-share",
    type=click.FloatRange(0, 1),
    help="Kept for unread articles. By default the placement's, or else 0.",
)
@click.option("--details", is_flag=True, help="Give each item its `article`, with the title, URL and attributes.")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def command(
    placement: str | None,
    readers: Path | None,
    encoding: str,
    n: int | None,
    explore_share: float | None,
    details: bool,
    kafka: KafkaSettings,
    redis: RedisSettings,
) -> None:
    """Print one list for each reader as JSON Lines, as for a newsletter."""
    from tidings.codecs.lists import ranked_lists
    from tidings.engine import lookups, placing
    from tidings.engine.query import Query
    from tidings.engine.reach import reach_of_query
    from tidings.files.reader_ids import read_reader_ids
    from tidings.state.batch import readers_in_parts, whole_replica

    user_ids, skipped = read_reader_ids(readers, encoding) if readers else (None, 0)
    if skipped:
        click.echo(f"Passed over {skipped:,} rows without a reader.", err=True)

    async def write(control: "Control") -> None:
        replica = await whole_replica(control)
        engine, count, unread = replica.engine, 0, 0
        query = Query(n=n, explore_share=explore_share, placement=placement, explain=engine.settings.explain)
        placed = placing.placed(engine, query)
        query = replace(query, explore_share=placed.explore_share or 0)
        if warning := reach_of_query(engine, placed, replica.now()).warning:
            click.echo(printable(f"Warning: {warning}"), err=True)
        async for part in readers_in_parts(replica, user_ids):
            now, version = replica.now(), time.time_ns() // 1000
            rankings = placing.lists(engine, part, now, query)
            lists = ranked_lists(part.user_ids, rankings, engine.model.id, version, now)
            for ranked in lists if details else ():
                ranked.items = [*lookups.detailed(engine, ranked.items)]
            sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(lists))
            count, unread = count + len(lists), unread + int((part.history_lengths() == 0).sum())
        click.echo(f"Wrote {count:,} lists, {unread:,} of them for readers with no history.", err=True)

    with_control(write, kafka, redis)
