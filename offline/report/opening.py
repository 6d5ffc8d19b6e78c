"""The report's first screen. It is plain HTML, because a phone's preview of an attachment may run no script."""

from datetime import UTC, datetime
from xml.etree.ElementTree import Element, tostring

from offline.evaluation.model_names import DEFAULT
from offline.evaluation.results import LogSize, ProtocolResult, Report, Row
from offline.report.glossary import COLUMNS, FEW_READERS, PROTOCOLS, row_meaning

_STANDINGS = {
    "ahead": "is ahead of the best baseline",
    "behind": "is behind the best baseline",
    "level": "is not clearly better or worse than the best baseline",
    "unknown": "was tested on too few readers to judge",
}
_HOW_TO_READ = (
    "Models are tested on past reads, beside baselines: simple rules such as “most read”. Higher scores are better."
)
_LIMITS = (
    "An interval shows how far a figure could move with other readers. "
    "Past reads were shaped by what the site showed then, so only a live test can tell how many clicks would be gained."
)


def opening_html(report: Report) -> str:
    tables = [table for protocol in PROTOCOLS for table in report.tables if table.protocol == protocol]
    header = _element("header", _element("h1", "Tidings evaluation"), _element("p", _extent(report.log)))
    if tables:
        cards = (_card(table, report.featured) for table in tables)
        header.extend([_element("p", _HOW_TO_READ), _element("div.columns", *cards), _element("p.small", _LIMITS)])
    header.extend(_element("p.note.small", note) for note in report.notes)
    if report.source:
        header.append(_element("details", _element("summary", "The files"), _element("p.source", report.source)))
    return tostring(header, encoding="unicode", method="html")


def standing(table: ProtocolResult, row: Row) -> str:
    if table.readers < FEW_READERS:
        return "unknown"
    return "ahead" if row.lead.low > 0 else "behind" if row.lead.high < 0 else "level"


def _card(table: ProtocolResult, featured: list[str]) -> Element:
    rows, protocol = {row.name: row for row in table.rows}, PROTOCOLS[table.protocol]
    models, baseline = [rows[name] for name in featured if name in rows], rows[table.best_baseline]
    card = _element(
        "div.card.verdict",
        _element("p.small", f"{protocol.title} · {_counted(table.readers, 'reader')}"),
        _element("h2", protocol.question),
        *(_finding(table, row) for row in models),
        *(_element("p", f"{_subject(name)} was left out of this test.") for name in featured if name not in rows),
        *_scores(table, [*models, baseline]),
        _element("p.small", f"Score ({table.headline}): {COLUMNS[table.headline]}"),
        _element("p.small", f"Best baseline ({baseline.name}): {row_meaning(baseline.name)}"),
    )
    best = next(row for row in table.rows if not row.is_baseline)
    if best.name not in featured:
        score = _fixed(best.metrics[table.headline].mean)
        card.append(_element("p.small", f"Of all the models tried, {best.name} scored highest here: {score}."))
    return card


def _finding(table: ProtocolResult, row: Row) -> Element:
    kind, lead = standing(table, row), row.lead
    figures = f"Lead {_fixed(lead.mean, '+')}"
    if kind != "unknown":
        figures += f" (95% interval {_fixed(lead.low, '+')} to {_fixed(lead.high, '+')})"
    sentence = _element(f"strong.{kind}", f"{_subject(row.name)} {_STANDINGS[kind]}.")
    return _element("p.finding", sentence, _element("span.small", figures))


def _scores(table: ProtocolResult, rows: list[Row]) -> list[Element]:
    means = [row.metrics[table.headline].mean for row in rows]
    lines = []
    for row, mean in zip(rows, means, strict=True):
        bar = _element("div.bar")
        bar.set("style", f"width: {mean / max(means) if mean > 0 else 0:.1%}")
        name = _element("span", f"{row.name} (default)" if row.name == DEFAULT else row.name)
        kind = "div.score.baseline" if row.is_baseline else "div.score"
        lines.append(_element(kind, name, _element("b", _fixed(mean)), bar))
    return lines


def _subject(name: str) -> str:
    return "The default model" if name == DEFAULT else f"“{name}”"


def _extent(log: LogSize) -> str:
    sizes = f"{_counted(log.articles, 'article')} and {_counted(log.reads, 'read')}"
    first, last = (f"{datetime.fromtimestamp(time, UTC):%d %b %Y}".lstrip("0") for time in (log.start, log.end))
    if log.start == log.end:  # as in a log without dates, which is put at a made-up time
        return sizes
    return f"{sizes}, {first}" if first == last else f"{sizes}, {first} to {last}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _fixed(value: float, sign: str = "") -> str:
    return f"{value:{sign}z.3f}".replace("-", "−")


def _element(tag_and_classes: str, *content: str | Element) -> Element:
    """Holds either a text, which is escaped when it is written, or other elements."""
    tag, *classes = tag_and_classes.split(".")
    node = Element(tag, {"class": " ".join(classes)} if classes else {})
    node.text = "".join(part for part in content if isinstance(part, str))
    node.extend(part for part in content if isinstance(part, Element))
    return node
