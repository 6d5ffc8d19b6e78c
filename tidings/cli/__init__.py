"""The `tidings` command: the one place that joins the library, `offline` and `streams`."""

import importlib
import pkgutil
from typing import Any

import click

from tidings.cli import commands
from tidings.errors import TidingsError
from tidings.terminal import printable


class _Tidings(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (TidingsError, OSError) as error:
            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_Tidings, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="tidings")
def main() -> None:
    """Tidings, a streaming news recommender. Start with `tidings demo`."""


for module in pkgutil.iter_modules(commands.__path__):
    main.add_command(importlib.import_module(f"{commands.__name__}.{module.name}").command)
