"""Collects each measure's runs, and shows their medians."""

import json
import os
import platform
import sys
from pathlib import Path
from statistics import median

from rich.console import Console
from rich.table import Table


class Figures:
    def __init__(self) -> None:
        self.runs: dict[tuple[str, str], list[float]] = {}

    def add(self, measure: str, unit: str, value: float) -> None:
        self.runs.setdefault((measure, unit), []).append(float(value))
        print(f"{measure}: {_shown(value)} {unit}", file=sys.stderr)

    def ratio(self, measure: str, top: tuple[str, str], bottom: tuple[str, str]) -> None:
        if top in self.runs and bottom in self.runs:
            self.add(measure, "×", median(self.runs[top]) / median(self.runs[bottom]))

    def report(self, path: Path) -> None:
        table, rows = Table("Measure", "Median", "Unit", "Runs", box=None), []
        for (measure, unit), runs in self.runs.items():
            table.add_row(measure, _shown(median(runs)), unit, "  ".join(map(_shown, runs)) if len(runs) > 1 else "")
            rows.append({"measure": measure, "unit": unit, "median": median(runs), "runs": runs})
        Console(width=150).print(table)
        machine = {"cores": os.cpu_count(), "platform": platform.platform(), "python": platform.python_version()}
        path.write_text(json.dumps({"machine": machine, "figures": rows}, indent=1, ensure_ascii=False) + "\n")


def _shown(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
