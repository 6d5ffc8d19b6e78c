"""Writes the report. Below its first screen, the page draws itself from the JSON inside it."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec

from offline.evaluation.results import Report
from offline.report.glossary import COLUMNS, PROTOCOLS, row_meaning
from offline.report.opening import opening_html, standing

_ASSETS = files(__package__) / "assets"
_SCRIPTS = ("elements", "colours", "tables", "drawing", "charts", "ranking", "clustering", "map", "groups", "report")


def figures_path(page_path: Path) -> Path:
    return page_path.with_suffix(".json")


def write_report(report: Report, path: Path) -> None:
    figures_path(path).write_bytes(msgspec.json.encode(report) + b"\n")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    page = Template(_asset("page.html")).substitute(
        allowed_script=_digest(script),
        style=_asset("page.css"),
        opening=opening_html(report),
        figures=_embedded(report),
        wording=_embedded(_wording(report)),
        script=script,
    )
    path.write_bytes(page.encode())


def _wording(report: Report) -> dict[str, object]:
    """What the script must say just as the first screen does."""
    return {
        "protocols": PROTOCOLS,
        "columns": COLUMNS,
        "rows": {row.name: row_meaning(row.name) for table in report.tables for row in table.rows},
        "standings": {table.protocol: [standing(table, row) for row in table.rows] for table in report.tables},
    }


def _embedded(value: object) -> str:
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")  # no headline can end the element that holds it


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
