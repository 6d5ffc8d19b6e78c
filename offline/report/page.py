"""Writes the report. The page draws itself from the JSON inside it, so the two files cannot disagree."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec
from plotly.offline import get_plotlyjs

from offline.evaluation.results import Report

_ASSETS = files(__package__) / "assets"
_SCRIPTS = ("elements.js", "charts.js", "ranking.js", "content.js", "report.js")


def figures_path(page_path: Path) -> Path:
    return page_path.with_suffix(".json")


def write_report(report: Report, path: Path) -> None:
    figures = msgspec.json.encode(report)
    figures_path(path).write_bytes(figures + b"\n")
    plotly, script = get_plotlyjs(), "\n".join(map(_asset, _SCRIPTS))
    page = Template(_asset("page.html")).substitute(
        allowed_scripts=f"{_digest(plotly)} {_digest(script)}",
        style=_asset("page.css"),
        figures=figures.decode().replace("<", "\\u003c"),  # no headline can end the element that holds it
        plotly=plotly,
        script=script,
    )
    path.write_bytes(page.encode())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
