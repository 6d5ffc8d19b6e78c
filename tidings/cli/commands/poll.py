"""`tidings poll`"""

import contextlib
import functools
from collections.abc import Callable

import click

from streams.feeds.settings import Limits
from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import Command, with_settings


def _limit(name: str, most: float, text: str) -> Callable[[Command], Command]:
    default = getattr(Limits(), name.replace("-", "_"))
    kind = click.FloatRange(0, most, min_open=True)
    return click.option(f"--{name}", type=kind, default=default, metavar="N", help=f"{text} The default is {default}.")


@click.command("poll")
@click.argument("feed_urls", metavar="FEED_URL...", nargs=-1, required=True)
@click.option("--once", is_flag=True, help="Poll each feed once, and exit. The status is 1 if none could be read.")
@_limit("interval", 86_400, "Seconds between polls of a feed.")
@_limit("timeout", 3600, "Seconds that a feed's whole download may take.")
@_limit("max-megabytes", 100, "The largest feed to read, after decompression.")
@with_settings(kafka=KafkaSettings)
def command(
    feed_urls: tuple[str, ...], once: bool, interval: float, timeout: float, max_megabytes: float, kafka: KafkaSettings
) -> None:
    """Publish the new and changed entries of RSS and Atom feeds as articles."""
    import asyncio

    from streams.feeds.poller import Output, Poller

    urls, output = list(dict.fromkeys(feed_urls)), Output(click.echo, functools.partial(click.echo, err=True))
    with contextlib.closing(Poller(kafka, Limits(interval, timeout, max_megabytes), output)) as poller:
        if not once:
            with contextlib.suppress(KeyboardInterrupt):
                asyncio.run(poller.until_stopped(urls))
        elif not asyncio.run(poller.once(urls)):
            raise SystemExit(1)
