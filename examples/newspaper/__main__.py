"""`python -m examples.newspaper` with `serve`, `static` or `newsletter FILE`."""

from dataclasses import replace
from pathlib import Path
from socketserver import ThreadingMixIn
from subprocess import CalledProcessError
from wsgiref.simple_server import WSGIServer, make_server

import click

from examples.newspaper.newsletter import letters
from examples.newspaper.recommender import Recommender, TidingsDownError
from examples.newspaper.site import Site
from examples.newspaper.static import StaticSite
from examples.newspaper.stories import load_stories


class ThreadingServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True


@click.group()
def main() -> None:
    """The Harbour Post, a small news site whose pages Tidings fills."""


@main.command()
@click.option("--port", default=8080, show_default=True)
@click.option("--tidings", "url", default="http://127.0.0.1:8000", show_default=True, help="Where `tidings serve` is.")
@click.option("--key", envvar="TIDINGS_ADMIN_KEY", default="", show_envvar=True, help="If that server has keys.")
def serve(port: int, url: str, key: str) -> None:
    """Send Tidings the placements and stories, and serve the site."""
    stories, recommender = load_stories(), Recommender(url, key)
    with make_server("127.0.0.1", port, Site(stories, recommender), ThreadingServer) as server:
        site_url = f"http://127.0.0.1:{server.server_port}"
        try:
            replace(recommender, timeout=10).set_up(stories.values(), site_url)
        except TidingsDownError:
            click.echo("Tidings has not been sent the stories. Start this again once it is up.", err=True)
        click.echo(f"The Harbour Post is at {site_url}")
        server.serve_forever()


@main.command()
@click.option("--port", default=8080, show_default=True)
@click.option("--tidings", "url", default="http://127.0.0.1:8000", show_default=True, help="Where `tidings serve` is.")
@click.option("--key", envvar="TIDINGS_PUBLIC_KEY", required=True, show_envvar=True)
def static(port: int, url: str, key: str) -> None:
    """Serve the paper with only a feed, at /feed.xml, and the browser script."""
    with make_server("127.0.0.1", port, StaticSite(load_stories(), url, key), ThreadingServer) as server:
        click.echo(f"The Harbour Post is at http://127.0.0.1:{server.server_port}")
        server.serve_forever()


@main.command()
@click.argument("readers", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def newsletter(readers: Path) -> None:
    """Print a letter for each id in the file READERS."""
    try:
        for letter in letters(readers):
            click.echo(letter)
    except CalledProcessError:
        raise click.ClickException("`tidings batch` failed, so there are no letters") from None


if __name__ == "__main__":
    main()
