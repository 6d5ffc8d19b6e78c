"""The demo's words and tables."""

from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tidings.engine.engine import Engine
from tidings.engine.readers import Readers
from tidings.events import Item
from tidings.terminal import printable

SHOWN_ITEMS = 5
_SHOWN_INTERESTS = 2
_WIDEST = 130
_WIDTH_FOR_REASONS = 110
_BAR = 8


class Display:
    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._console.width = min(self._console.width, _WIDEST) if self._console.is_terminal else _WIDEST

    def heading(self, text: str) -> None:
        self._console.print()
        self._console.rule(Text(text, "bold"), align="left", style="dim")

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def reader(self, engine: Engine, reader: Readers, items: Sequence[Item], breaking: str = "") -> None:
        """Their interests and the top of their list, with the `breaking` article wherever it stands."""
        self._console.print()
        name = Text(printable(reader.user_ids[0]), "bold cyan")
        reads = len(reader.reads(0))
        self._console.print(Text.assemble(name, (f"  has read {reads:,} article{'' if reads == 1 else 's'}", "dim")))
        self._interests(engine, reader)
        has_reasons = not breaking and self._console.width >= _WIDTH_FOR_REASONS
        table = Table.grid(padding=(0, 1), expand=True)
        table.add_column(justify="right", width=2)
        table.add_column(ratio=2, no_wrap=True)
        if has_reasons:
            table.add_column(ratio=1, no_wrap=True, style="dim")
        for place, item in enumerate(items, 1):
            article, is_breaking = engine.catalogue.article(item.article_id), item.article_id == breaking
            if place <= SHOWN_ITEMS or is_breaking:
                title = printable(article.title or "" if article else "")
                cells = [Text(str(place), "dim"), Text(f"NEW {title}", "bold yellow") if is_breaking else Text(title)]
                reason = [Text(printable(item.reasons[0].text if item.reasons else ""))] if has_reasons else []
                table.add_row(*cells, *reason)
        self._console.print(Padding(table, (0, 0, 0, 1)))

    def _interests(self, engine: Engine, reader: Readers) -> None:
        strongest = sorted(reader.membership(0).items(), key=lambda member: -member[1])[:_SHOWN_INTERESTS]
        for cluster, membership in strongest:
            bar = "■" * max(1, round(_BAR * membership / strongest[0][1]))
            keywords = printable(", ".join(engine.model.keywords[cluster][:6]))
            self._console.print(Text.assemble("  ", (f"{bar:<{_BAR}}", "cyan"), f" {keywords}"), no_wrap=True)
