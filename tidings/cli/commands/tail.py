import contextlib
import itertools
import json
from datetime import UTC, datetime

import click
import msgspec

from tidings.brokers.settings import KafkaSettings, list_topic
from tidings.cli.options import with_settings
from tidings.events import RankedList
from tidings.terminal import printable


@click.command("tail")
@click.option("--reader", "readers", multiple=True, metavar="ID", help="Only this reader's lists. Can be repeated.")
@click.option("--placement", metavar="NAME", help="The lists of this streamed placement.")
@click.option("--from-beginning", is_flag=True, help="Start with the lists that Kafka retains, not with the next one.")
@click.option("--json", "as_json", is_flag=True, help="One JSON line a list, with a title added to each item.")
@click.option("-n", "--count", type=click.IntRange(min=1), help="Stop after this many.")
@with_settings(kafka=KafkaSettings)
def command(
    readers: tuple[str, ...],
    placement: str | None,
    from_beginning: bool,
    as_json: bool,
    count: int | None,
    kafka: KafkaSettings,
) -> None:
    """Show readers' lists as they are written, with titles."""
    from tidings.brokers.kafka.titles import Titles
    from tidings.client import Client, Erased
    from tidings.state.inputs import sources_in_kafka

    with contextlib.suppress(KeyboardInterrupt), Client(kafka) as client, contextlib.ExitStack() as stack:
        updates, titles = client.lists(readers or None, from_beginning, placement=placement), None
        click.echo(f"Following {kafka.topic(list_topic(placement))}. Ctrl-C stops.", err=True)
        for update in itertools.islice(updates, count):
            if isinstance(update, Erased):
                erasure = json.dumps({"user_id": update.user_id, "erased": True})
                click.echo(erasure if as_json else f"{printable(update.user_id)} was erased\n")
            else:
                # Only now is it certain that a worker has run, and has stored the sources.
                titles = titles or stack.enter_context(
                    contextlib.closing(Titles(kafka, sources=sources_in_kafka(kafka)))
                )
                show = _as_json if as_json else _as_text
                click.echo(show(update, titles.of([item.article_id for item in update.items])))


def _as_json(ranked: RankedList, titles: list[str | None]) -> str:
    fields = msgspec.to_builtins(ranked)
    for item, title in zip(fields["items"], titles, strict=True):
        item["title"] = title
    return json.dumps(fields)


def _as_text(ranked: RankedList, titles: list[str | None]) -> str:
    at = datetime.fromtimestamp(ranked.at, UTC)
    lines = [f"{click.style(printable(ranked.user_id), bold=True)}  {at:%F %T} UTC  model {printable(ranked.model)}"]
    for place, (item, title) in enumerate(zip(ranked.items, titles, strict=True), 1):
        article_id = click.style(f"[{printable(item.article_id)}]", dim=True)
        lines.append(f"{place:4}. {item.score:7.3f}  {printable(title or '(title unknown)')}  {article_id}")
    return "\n".join(lines) + "\n"
